"""Reads the one reply of an agent that drives or uses MCP: its final answer, as plain text, a call or JSON."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from green_service.actions.moves import MAX_CHARACTERS, Move
from green_service.actions.replies import MAX_RECORDED, AgentReply
from green_service.records.worker_messages import Action
from webassay.actions import bind
from webassay.calls import Call
from webassay.errors import ActionError
from webassay.replies import read_reply, split_thinking
from webassay.replies.json_forms import plausible_usage
from webassay.text import clip, load_json

_ENDINGS = ("finish", "report_infeasible")


def read_answer(parts: Sequence[str]) -> tuple[AgentReply, Move, str]:
    """Returns the reply, the move that ends the episode, and the error that the agent reports, if any."""
    whole_reply = "\n".join(parts).strip()
    fields = _json_fields(parts)
    text = fields.get("action", "") if fields else whole_reply
    reply = read_reply(text)
    thinking, said = split_thinking(text)
    reasoning = fields.get("reasoning") or thinking
    # The whole text is the answer, unless it holds a valid call that ends an episode.
    name, arguments = "finish", {"text": str(fields.get("answer", said))}
    if reply.call:
        with suppress(ActionError):
            name, arguments = bind(reply.call, _ENDINGS)
            reasoning = reasoning or reply.reasoning
    arguments = {key: clip(value, MAX_CHARACTERS) for key, value in arguments.items()}
    recorded = AgentReply(
        text=clip(text or whole_reply, MAX_RECORDED),
        reasoning=clip(str(reasoning), MAX_RECORDED),
        usage=plausible_usage(fields.get("usage")) or reply.usage,
    )
    move = Move(
        written=str(Call(name, list(arguments.values()))),
        action=Action(name=name, arguments=arguments),
    )
    return recorded, move, clip(str(fields.get("error") or ""), 1000)


def _json_fields(parts: Sequence[str]) -> dict[str, Any]:
    """Returns the last part's fields, if it is a JSON object with an `action` or an `answer`."""
    with suppress(ValueError, IndexError):  # The part is no JSON, or there is none.
        found = load_json(parts[-1])
        if isinstance(found, dict) and isinstance(found.get("action", found.get("answer")), str):
            return found
    return {}
