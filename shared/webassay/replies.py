"""Finds the one action in an agent's reply."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from webassay.actions import ALIASES, SIGNATURES
from webassay.calls import Call, read_call
from webassay.errors import NoAction
from webassay.protocol import USAGE_AMOUNTS, Usage
from webassay.text import load_json, nests_too_deep

MAX_REPLY_CHARACTERS = 200_000
_MAX_FALSE_STARTS = 100
_MAX_USAGE = 10**10
_HOW_TO_REPLY = "End your reply with one call in a fence, such as ```click('12')```."

# An action opens a line, a fence or a tag, and is the last thing before one closes.
_OPENER = re.compile(
    r"(?:```(?:[\w+-]{1,20}+(?=[ \t]))?|<action>|<json>|^[ \t]*+`?)[ \t]*+(?=[A-Za-z_]\w*+\(|\{)",
    re.MULTILINE,
)
_CLOSER = re.compile(r";?(?:[ \t]*+#[^\n`]*+)?\s*+(?:```|</action>|</json>|`?\s*+\Z)")
_BETWEEN_CALLS = re.compile(r"[;,]?(?:\s++|#[^\n]*+)*+")
_CALL_HEAD = re.compile(r"([A-Za-z_]\w*+)\(")
_MARKUP = re.compile(r"```[\w+-]*+\s*+\Z|</?(?:action|json|think)>")


@dataclass(frozen=True)
class ParsedReply:
    """The parts of an agent's reply. Without a call, `problem` tells the agent what was wrong."""

    call: Call | None = None
    problem: str = ""
    reasoning: str = ""
    usage: Usage | None = None
    cla: dict[str, Any] | None = None
    """The reply, if it is a JSON object with a `type` (docs/protocol.md, CLA actions)."""
    has_several_calls: bool = False


def read_reply(text: str) -> ParsedReply:
    """Parses a reply in any of the protocol's forms. It never raises."""
    if len(text) > MAX_REPLY_CHARACTERS:
        return ParsedReply(problem=f"The reply is over {MAX_REPLY_CHARACTERS} characters long.")
    found: list[tuple[int, ParsedReply]] = []
    problem = "The reply holds no action."
    position = false_starts = 0
    while false_starts < _MAX_FALSE_STARTS and (opener := _OPENER.search(text, position)):
        try:
            reply, position = _read_at(text, opener.end())
        except NoAction as error:
            position = opener.end() + 1
            false_starts += 1
            problem = f"The action could not be read. {error}"
            continue
        if reply:
            found.append((opener.start(), reply))
    if not found:
        return ParsedReply(problem=f"{problem} {_HOW_TO_REPLY}", reasoning=text.strip())
    # Reasoning may quote code or earlier actions, so the last real action is the one meant.
    real = [(start, reply) for start, reply in found if _is_real_action(reply)]
    start, reply = (real or found)[-1]
    return replace(reply, reasoning=reply.reasoning or _MARKUP.sub("", text[:start]).strip())


def _is_action(name: str) -> bool:
    return name in SIGNATURES or name in ALIASES


def _is_real_action(reply: ParsedReply) -> bool:
    if reply.call:
        return _is_action(reply.call.name)
    return bool(reply.cla) or reply.has_several_calls


def _read_at(text: str, start: int) -> tuple[ParsedReply | None, int]:
    """Returns the action that begins at `start`, or None if it is part of a sentence, and its end."""
    if text[start] == "{":
        try:
            fields, end = json.JSONDecoder(strict=False).raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise NoAction(f"Its JSON is broken: {error}.") from None
        if nests_too_deep(text[start:end]):
            raise NoAction("Its JSON nests too deep.")
        return (_from_json(fields) if _CLOSER.match(text, end) else None), end
    call, end = read_call(text, start)
    calls = 1
    while (gap := _BETWEEN_CALLS.match(text, end)) and (head := _CALL_HEAD.match(text, gap.end())):
        if not _is_action(head[1]):
            break
        _, end = read_call(text, gap.end())
        calls += 1
    if not _CLOSER.match(text, end):
        return None, end
    if calls > 1:
        problem = f"Send one action a step; this reply has {calls}."
        return ParsedReply(problem=problem, has_several_calls=True), end
    return ParsedReply(call), end


def _from_json(fields: dict[str, Any]) -> ParsedReply:
    try:
        reply = _json_action(fields)
    except NoAction as error:
        reply = ParsedReply(problem=str(error))
    reasoning = fields.get("reasoning") or fields.get("thought")
    if isinstance(reasoning, str):
        reply = replace(reply, reasoning=reasoning)
    return replace(reply, usage=plausible_usage(fields.get("usage")))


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


def _json_action(fields: dict[str, Any]) -> ParsedReply:
    """Reads the action in a JSON reply: a call as text, a tool call or a CLA object."""
    action = fields.get("action", fields.get("name", fields.get("tool")))
    if isinstance(action, dict) and fields.get("type") != "custom":
        return _json_action(action)
    if isinstance(fields.get("type"), str) and (action is None or fields["type"] == "custom"):
        return ParsedReply(cla=fields, problem=_HOW_TO_REPLY)
    if not isinstance(action, str):
        raise NoAction('The JSON needs an "action", as in {"action": "click(\'12\')"}.')
    if not action.isidentifier():
        return read_reply(action)
    arguments = fields.get("arguments", fields.get("params")) or {}
    if isinstance(arguments, str):  # as OpenAI's tool calls write them
        try:
            arguments = load_json(arguments)
        except ValueError:
            arguments = None
    if isinstance(arguments, list):
        return ParsedReply(Call(action, args=arguments))
    if isinstance(arguments, dict):
        return ParsedReply(Call(action, kwargs=arguments))
    raise NoAction('"arguments" must be an object, as in {"bid": "12"}.')
