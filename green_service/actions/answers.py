"""A driving agent's one reply: its answer, as plain text or in the usual forms."""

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
    """The move that ends the episode, and why the agent says that it failed, if it does."""
    said, fields = "\n".join(parts).strip(), dict[str, Any]()
    with suppress(ValueError, IndexError):
        found = load_json(parts[-1])
        if isinstance(found, dict) and isinstance(found.get("action", found.get("answer")), str):
            fields = found
    reply = read_reply(text := fields.get("action", said if not fields else ""))
    call = Call("finish", [clip(str(fields.get("answer", text)), MAX_CHARACTERS)])
    with suppress(ActionError):
        if reply.call and bind(reply.call, _ENDINGS):
            call = reply.call
    name, arguments = bind(call, _ENDINGS)
    arguments = {key: clip(value, MAX_CHARACTERS) for key, value in arguments.items()}
    reasoning = fields.get("reasoning") or (reply.reasoning if call is reply.call else "")
    move = Move(
        reply=clip(text or said, MAX_RECORDED),
        reasoning=clip(str(reasoning), MAX_RECORDED),
        usage=plausible_usage(fields.get("usage")) or reply.usage,
        written=str(Call(name, list(arguments.values()))),
        action=Action(name=name, arguments=arguments),
    )
    return move, clip(str(fields.get("error") or ""), 1000)
