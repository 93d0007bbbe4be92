"""Reads the calls in a JSON reply, in each shape that providers and agent frameworks give them."""

from collections.abc import Callable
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
_ARGUMENTS = ("arguments", "params", "parameters", "input", "args", "action_input", "tool_input")
_REASONING = ("reasoning", "thought", "thinking")
_NOTES = frozenset(
    [
        *_REASONING,
        *("usage", "explanation", "rationale", "confidence", "logs"),
        *("call_id", "caller", "toolset_name", "thoughtSignature", "thought_signature"),
    ]
)
"""Fields that say something about a call, and are none of its arguments."""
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
    return isinstance(item, dict) and item.get("type") in _PROSE_TYPES


def _calls_in_object(fields: Fields, read_text: ReadText) -> list[Call]:
    kind = fields.get("type")
    if kind == "custom":
        raise NoAction("The CLA action is not valid. A custom action is code, and is never run.")
    if inner := _wrapped(fields):
        return calls_in(inner, read_text)
    name_key = next((key for key in _NAMES if isinstance(fields.get(key), str)), None)
    is_typed = isinstance(kind, str) and kind not in _TOOL_CALL_TYPES
    if is_typed and (name_key is None or kind == "read_download"):
        return [Call(str(kind), kwargs=_others(fields, "type"), shape=Shape.TYPED)]
    if name_key is None:
        return _named_by_key(fields)
    name = fields[name_key]
    envelope = [name_key, "type", "id"] if kind in _TOOL_CALL_TYPES else [name_key]
    beside = _others(fields, *envelope)
    if not name.isidentifier():
        *earlier, last = read_text(name)
        return [*earlier, _with_arguments_beside(last, beside)]
    call = _with_arguments(name, beside)
    if kind == "tool_use" and fields.get("toolset_name") != "browser":
        call = replace(call, shape=Shape.TOOL_USE)
    return [call]


def _wrapped(fields: Fields) -> Any:
    """Returns the call or the list of calls that the object only passes on, if it does."""
    for key in ("action", *_WRAPPERS):
        if fields.get(key) and isinstance(fields[key], dict | list):
            return fields[key]
    return fields.get("content") if fields.get("role") == "assistant" else None


def _others(fields: Fields, *used: str) -> Fields:
    return {key: value for key, value in fields.items() if key not in used and key not in _NOTES}


def _named_by_key(fields: Fields) -> list[Call]:
    """Reads the form `{"click": {"bid": "12"}}`."""
    match list(_others(fields).items()):
        case [(name, dict() as arguments)] if name in SIGNATURES:
            return [Call(name, kwargs=arguments)]
    raise NoAction(_NEEDS_ACTION)


def _with_arguments(name: str, beside: Fields) -> Call:
    """Returns the call, whose arguments stand either under one key or beside its name."""
    keys = [key for key in _ARGUMENTS if key in beside]
    if not keys:
        if name != "report_infeasible":
            beside.pop("reason", None)
        return Call(name, kwargs=beside)
    keys = [key for key in keys if beside[key] not in ({}, [], "")] or keys[:1]
    if len(keys) > 1:
        raise NoAction(f'Give the arguments once, and not under both "{keys[0]}" and "{keys[1]}".')
    arguments = beside[keys[0]]
    if arguments == "":
        arguments = {}
    if isinstance(arguments, str):  # as OpenAI's tool calls write them
        try:
            arguments = load_json(arguments)
        except ValueError:
            arguments = None
    if isinstance(arguments, list):
        return _with_arguments_beside(Call(name, args=arguments), beside)
    if isinstance(arguments, dict):
        return _with_arguments_beside(Call(name, kwargs=arguments), beside)
    raise NoAction(f'"{keys[0]}" must be an object, as in {{"bid": "12"}}.')


def _with_arguments_beside(call: Call, beside: Fields) -> Call:
    """Adds arguments that stand outside the call, as `text` does beside `"action": "finish()"`.

    A field that repeats an argument which the call already has is only a note.
    """
    signature = SIGNATURES.get(ALIASES.get(call.name, call.name))
    if signature is None:
        return call
    if signature.name == "finish" and "answer" in beside:
        beside = {"text": beside["answer"]} | beside
    missing = signature.parameters[len(call.args) :]
    added = {name: beside[name] for name in missing if name in beside}
    return replace(call, kwargs=added | call.kwargs)
