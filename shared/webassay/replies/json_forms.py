"""Reads the calls in a JSON reply, in each shape that providers and agent frameworks give them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from webassay.actions import ALIASES, SIGNATURES
from webassay.calls import Call, Shape
from webassay.errors import NoAction
from webassay.protocol import USAGE_AMOUNTS, Usage
from webassay.text import load_json

Fields = dict[str, Any]
ReadText = Callable[[str], list[Call]]
"""Returns the calls in a text that stands inside the JSON. Raises NoAction."""

_MAX_USAGE = 10**10
_NEEDS_ACTION = 'The JSON needs an "action", as in {"action": "click(\'12\')"}.'

_WRAPPERS = ("actions", "tool_calls", "tool_call", "function", "function_call", "functionCall")
_NAMES = ("action", "name", "tool", "tool_name", "function")
_CONTAINERS = ("arguments", "params", "parameters", "input", "args", "action_input", "tool_input")
_REASONING = ("reasoning", "thought", "thinking")
_NOTES = frozenset(
    [
        *_REASONING,
        *("usage", "explanation", "rationale", "confidence", "description", "comment", "logs"),
        *("id", "step", "timestamp", "role", "memory", "plan", "observation"),
        *("call_id", "caller", "toolset_name", "thoughtSignature", "thought_signature"),
    ]
)
"""Fields that say something about a call, and are none of its arguments."""
_ANSWERS = ("answer", "final_answer")
_MAYBE_ANSWERS = (
    "result",
    "message",
    "output",
    "response",
    "content",
    "reason",
    "value",
    "description",
    "comment",
)
_ARGUMENT_NAMES = frozenset(
    [parameter for action in SIGNATURES.values() for parameter in action.parameters]
) | {"coordinate", "start_coordinate", "point", "keys", "pixels", "direction", "selector"}
"""Wherever one of these stands, it was meant for the call."""
_TOOL_CALL_TYPES = ("function", "function_call", "tool_call", "tool_use", "computer_call")
_PROSE_TYPES = ("text", "thinking", "redacted_thinking", "reasoning", "message")


def calls_in(value: Any, read_text: ReadText) -> list[Call]:
    """Returns the calls that a JSON value holds, in order. Raises NoAction if it holds none."""
    if isinstance(value, str):
        return read_text(value)
    if isinstance(value, dict):
        return _calls_in_object({k: v for k, v in value.items() if v is not None}, read_text)
    if isinstance(value, list) and (items := [item for item in value if not _is_prose(item)]):
        return [call for item in items for call in calls_in(item, read_text)]
    raise NoAction(_NEEDS_ACTION)


def notes_in(value: Any) -> tuple[str, Usage | None]:
    """Returns the reasoning and the usage that a JSON reply reports."""
    if not isinstance(value, dict):
        return "", None
    texts = [value.get(key) for key in _REASONING]
    reasoning = next((text for text in texts if text and isinstance(text, str)), "")
    return reasoning, plausible_usage(value.get("usage"))


def names_an_action(json_text: str) -> bool:
    """Returns whether JSON, which may be broken, begins like a call."""
    return any(f'"{key}"' in json_text[:300] for key in ("action", "arguments", "tool_calls"))


def plausible_usage(reported: Any) -> Usage | None:
    """Returns the usage that an agent reported, less any amount too large for one step."""
    if reported is None:
        return None
    usage = Usage.model_validate(reported)
    for name in USAGE_AMOUNTS:
        if (getattr(usage, name) or 0) > _MAX_USAGE:
            setattr(usage, name, None)
            usage.dropped = [*usage.dropped, name]
    return usage


def _is_prose(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    is_geminis_text = _others(item).keys() == {"text"}
    return is_geminis_text or item.get("type") in _PROSE_TYPES


def _calls_in_object(fields: Fields, read_text: ReadText) -> list[Call]:
    kind = fields.get("type")
    if kind == "custom":
        raise NoAction("The CLA action is not valid. A custom action is code, and is never run.")
    name_key = next((key for key in _NAMES if isinstance(fields.get(key), str)), None)
    if inner := _wrapped(fields, has_a_name=name_key is not None):
        return calls_in(inner, read_text)
    is_typed = isinstance(kind, str) and kind not in _TOOL_CALL_TYPES
    if is_typed and (name_key is None or kind == "read_download"):
        return [Call(str(kind), kwargs=_others(fields, "type", "status"), shape=Shape.TYPED)]
    if name_key is None:
        return _named_by_key(fields)
    name = fields[name_key]
    envelope = [name_key, "type", "status"] if kind in _TOOL_CALL_TYPES else [name_key, "type"]
    beside = _others(fields, *envelope)
    if ALIASES.get(name, name) == "finish":  # Its answer may stand under a note's name.
        beside |= {key: fields[key] for key in ("description", "comment") if key in fields}
    if not name.isidentifier():
        *earlier, last = read_text(name)
        return [*earlier, _completed(last, beside, is_flat=False)]
    call = _completed(Call(name), beside, is_flat=beside.keys().isdisjoint(_CONTAINERS))
    if kind == "tool_use" and fields.get("toolset_name") != "browser":
        call = replace(call, shape=Shape.TOOL_USE)
    return [call]


def _wrapped(fields: Fields, *, has_a_name: bool) -> Any:
    """Returns the call or the list of calls that the object only passes on, if it does."""
    for key in ["action"] if has_a_name else ["action", *_WRAPPERS]:
        inner = fields.get(key)
        if inner and isinstance(inner, list):
            return inner
        if inner and isinstance(inner, dict):
            is_for_it = {*_ARGUMENT_NAMES, *_CONTAINERS, *_ANSWERS} - {"name", "reason", "index"}
            return {name: fields[name] for name in fields.keys() & is_for_it} | inner
    is_a_message = fields.get("role") in ("assistant", "model") and not has_a_name
    return fields.get("content", fields.get("parts")) if is_a_message else None


def _others(fields: Fields, *used: str) -> Fields:
    return {key: value for key, value in fields.items() if key not in used and key not in _NOTES}


def _named_by_key(fields: Fields) -> list[Call]:
    """Reads the form `{"click": {"bid": "12"}}`."""
    match list(_others(fields).items()):
        case [(name, dict() as arguments)] if name in SIGNATURES:
            return [Call(name, kwargs=arguments)]
    raise NoAction(_NEEDS_ACTION)


def _completed(call: Call, beside: Fields, *, is_flat: bool) -> Call:
    """Returns the call with the arguments that stand beside it, or under a key such as `input`.

    A field that may be an argument is passed on even if the action lacks it, so that the call is
    refused and nothing is dropped. In the flat form, that is any field.
    """
    contained = _contained_arguments(beside)
    if isinstance(contained, list):
        call = replace(call, args=call.args or contained)
    else:
        call = replace(call, kwargs=contained | call.kwargs)
    signature = SIGNATURES.get(ALIASES.get(call.name, call.name))
    added = {key: value for key, value in beside.items() if key not in _CONTAINERS}
    if signature is None:  # It is a model family's own call.
        return replace(call, kwargs=added | call.kwargs)
    given = {*signature.parameters[: len(call.args)], *call.kwargs}
    may_matter = _ARGUMENT_NAMES - {"reason", "name", "url"} | set(signature.parameters)
    if signature.name == "finish" and "text" not in given:
        for key in beside.keys() & _ANSWERS:
            added.setdefault("text", added.pop(key))
        if "text" not in added:
            may_matter |= set(_MAYBE_ANSWERS)
    if is_flat and signature.required:
        may_matter |= added.keys() - {"reason"}
    added = {key: value for key, value in added.items() if key in may_matter - given}
    return replace(call, kwargs=added | call.kwargs)


def _contained_arguments(beside: Fields) -> Fields | list[Any]:
    keys = [key for key in _CONTAINERS if beside.get(key) not in (None, {}, [], "")]
    if len(keys) > 1:
        raise NoAction(f'Give the arguments once, and not under both "{keys[0]}" and "{keys[1]}".')
    arguments = beside[keys[0]] if keys else {}
    if isinstance(arguments, str):  # as OpenAI's tool calls write them
        with suppress(ValueError):
            arguments = load_json(arguments)
    if isinstance(arguments, list | dict):
        return arguments
    raise NoAction(f'"{keys[0]}" must be an object, as in {{"bid": "12"}}.')
