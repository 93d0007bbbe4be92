"""Reads a driving agent's one reply: its final answer, as plain text, a call or JSON."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from green_service.actions.moves import MAX_CHARACTERS, MAX_RECORDED, Move
from green_service.records.worker_messages import Action
from webassay.actions import bind
from webassay.calls import Call
from webassay.errors import ActionError
from webassay.replies import plausible_usage, read_reply
from webassay.text import clip, load_json

_ENDINGS = ("finish", "report_infeasible")


def read_answer(parts: Sequence[str]) -> tuple[Move, str]:
    """Returns the move that ends the episode, and the error that the agent reports, if any."""
    whole_reply = "\n".join(parts).strip()
    fields = _json_fields(parts)
    text = fields.get("action", "") if fields else whole_reply
    reply = read_reply(text)
    reasoning = fields.get("reasoning") or ""
    # The whole text is the answer, unless it holds a valid call that ends an episode.
    name, arguments = "finish", {"text": str(fields.get("answer", text))}
    if reply.call:
        with suppress(ActionError):
            name, arguments = bind(reply.call, _ENDINGS)
            reasoning = reasoning or reply.reasoning
    arguments = {key: clip(value, MAX_CHARACTERS) for key, value in arguments.items()}
    move = Move(
        reply=clip(text or whole_reply, MAX_RECORDED),
        reasoning=clip(str(reasoning), MAX_RECORDED),
        usage=plausible_usage(fields.get("usage")) or reply.usage,
        written=str(Call(name, list(arguments.values()))),
        action=Action(name=name, arguments=arguments),
    )
    return move, clip(str(fields.get("error") or ""), 1000)


def _json_fields(parts: Sequence[str]) -> dict[str, Any]:
    """Returns the last part's fields, if it is a JSON object with an `action` or an `answer`."""
    with suppress(ValueError, IndexError):  # The part is no JSON, or there is none.
        found = load_json(parts[-1])
        if isinstance(found, dict) and isinstance(found.get("action", found.get("answer")), str):
            return found
    return {}
