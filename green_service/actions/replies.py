"""Puts an agent's reply together from the parts of its message."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from webassay.calls import Call
from webassay.protocol import MODEL_CALLS_KEY, Usage
from webassay.replies import THINK_TAG, ParsedReply, read_reply
from webassay.text import clip, load_json

MAX_RECORDED = 100_000
MAX_MODEL_CALLS_CHARACTERS = 4_000_000
_MAX_PARTS = 20


@dataclass(frozen=True)
class AgentReply:
    """What an agent answered to one message."""

    text: str = ""
    reasoning: str = ""
    usage: Usage | None = None
    model_calls: str = ""
    """The agent's own account, in JSON, of what its model was sent and said."""
    calls: tuple[Call, ...] = ()
    problem: str = ""
    """Why it has no calls."""


def read_parts(parts: Sequence[str], max_batch: int = 1) -> AgentReply:
    """Reads the reply in a message's parts. Its calls are not vetted yet."""
    accounts = [part for part in parts if _is_account(part)]
    parts = [part for part in parts if part not in accounts]
    parsed = _parse(parts, max_batch)
    return AgentReply(
        text=clip("\n".join(parts), MAX_RECORDED),
        reasoning=clip(parsed.reasoning, MAX_RECORDED),
        usage=parsed.usage,
        model_calls=clip("".join(accounts[-1:]), MAX_MODEL_CALLS_CHARACTERS),
        calls=parsed.calls,
        problem=clip(parsed.problem, 1000),
    )


def _is_account(part: str) -> bool:
    if f'"{MODEL_CALLS_KEY}"' not in part[:50]:
        return False
    try:
        return list(json.loads(part)) == [MODEL_CALLS_KEY]
    except (ValueError, TypeError, RecursionError):
        return False


def _parse(parts: Sequence[str], max_batch: int) -> ParsedReply:
    """Returns the last part that holds an action, with the others' reasoning and usage."""
    whole = "".join(parts)  # A streamed artifact can split its text anywhere.
    if len(parts) == 1 or _may_think_across(parts):
        return read_reply(whole, max_batch)
    readings = [read_reply(part, max_batch) for part in parts[-_MAX_PARTS:]]
    acting = [reading for reading in readings if reading.calls]
    if not acting:
        return read_reply(whole, max_batch)
    calls = [_as_tool_call(part) for part in parts[-len(acting) :]]
    # An agent may send one call twice, as text and as data.
    if all(calls) and any(call != calls[0] for call in calls):
        chosen = read_reply("\n".join(parts[-len(acting) :]), max_batch)
    else:
        chosen = acting[-1]
    return replace(
        chosen,
        reasoning=chosen.reasoning or "\n".join(r.reasoning for r in readings if r.reasoning),
        usage=chosen.usage or next((r.usage for r in readings if r.usage), None),
    )


def _may_think_across(parts: Sequence[str]) -> bool:
    """Returns whether a think tag may open in one part and close in another."""
    tags = [bool(tag["ends_thinking"]) for tag in THINK_TAG.finditer("".join(parts))]
    in_each = [[bool(tag["ends_thinking"]) for tag in THINK_TAG.finditer(part)] for part in parts]
    is_split = len(tags) != sum(map(len, in_each))
    return is_split or any(ends and (ends[0] or not ends[-1]) for ends in in_each)


def _as_tool_call(part: str) -> object:
    """Returns a part's fields if it is one tool call. Several of those in a row are all meant."""
    try:
        fields = load_json(part)
    except ValueError:
        return None
    return fields if isinstance(fields, dict) and fields.keys() & {"name", "type"} else None
