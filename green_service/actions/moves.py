"""Reads the action in an agent's reply, and vets it against the task's rules and our limits."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from green_service.actions import cla, keys
from green_service.net import addresses
from green_service.records.task import Engine, Task
from green_service.records.worker_messages import Action
from webassay.actions import SIGNATURES, bind
from webassay.calls import Call
from webassay.errors import ActionError
from webassay.protocol import Usage
from webassay.replies import ParsedReply, read_reply
from webassay.text import clip, encodable

MAX_WAIT_MS = 5000
_MAX_LIST = 1000
_MAX_PIXELS = 1_000_000
MAX_CHARACTERS = 50_000
# Each typed character is three browser events, so that text has a lower limit.
_CHARACTER_LIMITS = {"keyboard_type": 2000, "keyboard_press": 100, "press": 100, "goto": 8000}
MAX_RECORDED = 100_000
_MAX_PARTS = 20


@dataclass(frozen=True)
class Move:
    """An agent's reply to one step, with the vetted action in it or the reason why it has none."""

    reply: str
    reasoning: str = ""
    usage: Usage | None = None
    written: str = ""
    """The call as it was understood. Empty when the reply held none."""
    action: Action | None = None
    """None when there is nothing to carry out, and then `error` says why."""
    error: str = ""
    cla: dict[str, Any] | None = None


def read_move(
    parts: Sequence[str],
    allowed: Sequence[str],
    task: Task,
    *,
    may_leave: bool = False,
    engine: Engine = "native",
) -> Move:
    """Reads and vets the move in a reply's parts.

    With `may_leave`, the browser may try any web address. Its gateway refuses those that the task
    does not allow, and the benchmark's own evaluator then sees that the agent left its sites.
    The `browsergym` engine takes the names of keys as they are written, as BrowserGym does.
    """
    reply = _read_parts(parts)
    move = Move(
        reply=clip("\n".join(parts), MAX_RECORDED),
        reasoning=clip(reply.reasoning, MAX_RECORDED),
        usage=reply.usage,
    )
    if reply.cla:
        return _cla_move(move, reply.cla, allowed, task)
    if reply.call is None:
        return replace(move, error=clip(reply.problem, 1000))
    try:
        action = _vetted_call(reply.call, allowed, task)
        if engine == "native":
            _respell_keys(action)
        if "url" in action.arguments:
            _check_address(action.arguments["url"], task, may_leave=may_leave)
    except ActionError as error:
        return replace(move, written=clip(str(reply.call), 1000), error=clip(str(error), 1000))
    return replace(move, written=_as_call_text(action), action=action)


def _cla_move(move: Move, fields: dict[str, Any], allowed: Sequence[str], task: Task) -> Move:
    def vetted(part: Action) -> Action:
        call = Call(part.name, [], part.arguments)
        return part.model_copy(update={"arguments": _vetted_call(call, allowed, task).arguments})

    kept = {key: value for key, value in fields.items() if key in cla.FIELDS and value is not None}
    written = encodable(json.dumps(kept, ensure_ascii=False))
    try:
        action = vetted(cla.translate(kept, allowed))
        action.before = [vetted(part) for part in action.before]
        action.after = [vetted(part) for part in action.after]
    except ActionError as error:
        return replace(move, written=clip(written, 1000), error=clip(str(error), 1000))
    return replace(move, written=written, action=action, cla=json.loads(written))


def _vetted_call(call: Call, allowed: Sequence[str], task: Task) -> Action:
    name, arguments = bind(call, allowed)
    return Action(name=name, arguments=_vetted_arguments(name, arguments, task))


def _read_parts(parts: Sequence[str]) -> ParsedReply:
    """Returns the last part that holds an action, with the others' reasoning and usage."""
    readings = [read_reply(part) for part in parts[-_MAX_PARTS:]]
    chosen = next((reading for reading in reversed(readings) if reading.call or reading.cla), None)
    if chosen is None:  # A streamed artifact can split its text anywhere.
        return readings[0] if len(parts) == 1 else read_reply("".join(parts))
    return replace(
        chosen,
        reasoning=chosen.reasoning or "\n".join(r.reasoning for r in readings if r.reasoning),
        usage=chosen.usage or next((r.usage for r in readings if r.usage), None),
    )


def _as_call_text(action: Action) -> str:
    leading = SIGNATURES[action.name].required or SIGNATURES[action.name].parameters
    args = [value for name, value in action.arguments.items() if name in leading]
    kwargs = {name: value for name, value in action.arguments.items() if name not in leading}
    return str(Call(action.name, args, kwargs))


def _vetted_arguments(name: str, arguments: dict[str, Any], task: Task) -> dict[str, Any]:
    """Returns the arguments, with any wait capped. Raises ActionError for one beyond a limit."""
    if "wait_ms" in arguments:
        return {"wait_ms": min(max(arguments["wait_ms"], 0), MAX_WAIT_MS)}
    limit = _CHARACTER_LIMITS.get(name, MAX_CHARACTERS)
    for parameter, value in arguments.items():
        if isinstance(value, list) and len(value) > _MAX_LIST:
            raise ActionError(f"{parameter} has over {_MAX_LIST} items.")
        if isinstance(value, str | list) and len("".join(value)) > limit:
            raise ActionError(f"{parameter} is over {limit} characters long.")
        if isinstance(value, int | float) and abs(value) > _MAX_PIXELS:
            raise ActionError(f"{parameter} is beyond {_MAX_PIXELS}.")
    if "file" in arguments:
        _check_upload(arguments["file"], task)
    return arguments


def _respell_keys(action: Action) -> None:
    """Gives keys the browser's names, so that policies too see `ENTER` as Enter."""
    is_held = action.name in ("keyboard_down", "keyboard_up")
    read = keys.read_key if is_held else keys.read_combination
    for parameter in action.arguments.keys() & {"key", "key_comb"}:
        action.arguments[parameter] = read(action.arguments[parameter])


def _check_address(url: str, task: Task, *, may_leave: bool) -> None:
    try:
        place = addresses.host_port(url)
    except ValueError as problem:
        raise ActionError(f"That address was refused: {problem}.") from None
    if not (may_leave or addresses.may_reach(task.reach, place, addresses.literal(place[0]))):
        raise ActionError(
            f"That address was refused. This task allows {addresses.describe(task.reach)}."
        )


def _check_upload(files: str | list[str], task: Task) -> None:
    if not set([files] if isinstance(files, str) else files) <= set(task.uploadable):
        offered = ", ".join(task.uploadable) or "it has none"
        raise ActionError(f"Only the task's attachments can be uploaded, by name ({offered}).")
