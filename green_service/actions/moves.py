"""Turns each call of an agent's reply into moves, vetted against the task's rules and our limits."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from green_service.actions import cla, gestures, keys
from green_service.actions.dialects import Screen, dialect_advice, translate
from green_service.net import addresses
from green_service.records.task import Engine, Task
from green_service.records.worker_messages import Action
from webassay.actions import ALSO_TAKE_MODIFIERS, SIGNATURES, bind
from webassay.calls import Call
from webassay.errors import ActionError
from webassay.protocol import Dialect, Dialog
from webassay.text import clip, encodable

MAX_WAIT_MS = 5000
_MAX_LIST = 1000
_MAX_PIXELS = 1_000_000
MAX_CHARACTERS = 50_000
# Each typed character is three browser events, so that text has a lower limit.
_CHARACTER_LIMITS = {
    "keyboard_type": 2000,
    "keyboard_press": 100,
    "keyboard_hold": 100,
    "press": 100,
    "goto": 8000,
}
_CLICKS_AT_A_POINT = ("mouse_click", "mouse_dblclick", "mouse_down")


@dataclass(frozen=True)
class Move:
    """One vetted action, or the reason why a call or a reply gave none."""

    written: str = ""
    """The call as it was understood. Empty when the reply held none."""
    action: Action | None = None
    """None when there is nothing to carry out, and then `error` says why."""
    error: str = ""
    cla: dict[str, Any] | None = None


@dataclass(frozen=True)
class Vetter:
    """Reads and vets calls, by the rules that hold at one moment of an episode."""

    task: Task
    allowed: Sequence[str]
    engine: Engine = "native"
    """The `browsergym` engine takes the names of keys as they are written, as BrowserGym does."""
    is_published: bool = False
    """If so, the browser may try any web address, and any point.

    Its gateway refuses the addresses that the task does not allow, and the benchmark's own
    evaluator then sees that the agent left its sites.
    """
    dialect: Dialect | None = None
    screen: Screen = Screen()  # noqa: RUF009  (it is frozen)
    dialog: Dialog | None = None
    has_new_ids: bool = False
    """Whether an earlier action of the same reply has led to a page that the agent has not seen."""

    def moves(self, call: Call) -> list[Move]:
        """Returns the moves that a call stands for. If any part is refused, all of it is."""
        if cla.is_cla(call, self.dialect):
            return [self._cla_move(call)]
        try:
            translated = translate(call, self.dialect, self.screen)
            if translated is None:
                return [self._own_move(call)]
            return [self._move(fit) for part in translated for fit in self._fitted(part)]
        except ActionError as error:
            return [Move(written=clip(str(call), 1000), error=clip(str(error), 1000))]

    def _own_move(self, call: Call) -> Move:
        try:
            return self._move(call)
        except ActionError as error:
            raise ActionError(f"{error}{dialect_advice(call, self.dialect)}") from None

    def _move(self, call: Call) -> Move:
        name, arguments = self._bound(call)
        if self.engine == "native":
            _respell_keys(name, arguments)
        action = gestures.as_action(name, arguments)
        if action.before and "keyboard_down" not in self.allowed and name in ALSO_TAKE_MODIFIERS:
            raise ActionError(f"In this task, {name} takes no modifiers.")
        self._check_points(action)
        return Move(written=_as_call_text(name, arguments), action=action)

    def _fitted(self, call: Call) -> list[Call]:
        """Returns what does a translated call's job with the actions that are allowed now."""
        given = call.kwargs
        if self.dialog and call.name not in self.allowed:
            return [_dialog_answer(call, self.dialog)]
        if call.name == "screenshot" and call.name not in self.allowed:
            return [Call("noop", [0])]
        if call.name == "scroll_at" and call.name not in self.allowed:
            wheel = Call("scroll", [given["dx"], given["dy"], given.get("modifiers")])
            point = Call("mouse_move", [given["x"], given["y"]])
            return [point, wheel] if point.name in self.allowed else [call]
        if call.name == "report_infeasible" and call.name not in self.allowed:
            return [Call("finish", [given.get("reason", "")])]
        return [call]

    def _cla_move(self, call: Call) -> Move:
        def vetted(part: Action) -> Action:
            _, arguments = self._bound(Call(part.name, [], part.arguments), part.selector)
            return part.model_copy(update={"arguments": arguments})

        fields = {"type": call.name} | call.kwargs
        written = encodable(json.dumps(fields, ensure_ascii=False))
        try:
            action = vetted(cla.translate(fields, self.allowed))
            action.before = [vetted(part) for part in action.before]
            action.after = [vetted(part) for part in action.after]
            self._check_points(action)
        except ActionError as error:
            return Move(written=clip(written, 1000), error=clip(str(error), 1000))
        return Move(written=written, action=action, cla=json.loads(written))

    def _bound(self, call: Call, selector: str | None = None) -> tuple[str, dict[str, Any]]:
        """Returns the action's name and its vetted arguments. Raises ActionError."""
        if self.dialog and call.name in SIGNATURES and call.name not in self.allowed:
            raise ActionError(
                f"{call.name!r} is not allowed here: a dialog is open. Use: {', '.join(self.allowed)}."
            )
        name, arguments = bind(call, self.allowed)
        if self.has_new_ids and not selector and arguments.keys() & {"bid", "from_bid"}:
            raise ActionError(
                "An earlier action of this reply led to another page, where ids mean other elements."
            )
        if "wait_ms" in arguments:
            arguments["wait_ms"] = min(max(arguments["wait_ms"], 0), MAX_WAIT_MS)
        _check_sizes(name, arguments)
        if "file" in arguments:
            self._check_upload(arguments["file"])
        if "url" in arguments:
            self._check_address(arguments["url"])
        if name == "zoom":
            self._check_region(**arguments)
        return name, arguments

    def _check_points(self, action: Action) -> None:
        """Refuses a click off the screen, which BrowserGym's functions would let hit nothing."""
        is_click = action.name in _CLICKS_AT_A_POINT and not action.relative
        if is_click and self.engine == "browsergym" and not self.is_published:
            self.screen.require_inside(action.arguments["x"], action.arguments["y"])

    def _check_region(self, left: float, top: float, right: float, bottom: float) -> None:
        if not self.screen.width:
            raise ActionError("There is no screenshot to enlarge.")
        self.screen.require_inside(left, top)
        self.screen.require_inside(right, bottom)
        if right - left < 1 or bottom - top < 1:
            raise ActionError("Give the region's top left corner, and then its bottom right one.")

    def _check_address(self, url: str) -> None:
        reach = self.task.reach
        try:
            place = addresses.host_port(url)
        except ValueError as problem:
            raise ActionError(f"That address was refused: {problem}.") from None
        if not (
            self.is_published or addresses.may_reach(reach, place, addresses.literal(place[0]))
        ):
            raise ActionError(
                f"That address was refused. This task allows {addresses.describe(reach)}."
            )

    def _check_upload(self, files: str | list[str]) -> None:
        if not set([files] if isinstance(files, str) else files) <= set(self.task.uploadable):
            offered = ", ".join(self.task.uploadable) or "it has none"
            raise ActionError(f"Only the task's attachments can be uploaded, by name ({offered}).")


def _dialog_answer(call: Call, dialog: Dialog) -> Call:
    """Returns the answer to a dialog that a key stands for. No model family has a call for that."""
    if call.name == "keyboard_type" and dialog.type == "prompt":
        return Call("accept_dialog", [call.kwargs["text"]])
    answers = {"Enter": "accept_dialog", "Escape": "dismiss_dialog"}
    if call.name == "keyboard_press" and call.kwargs["key"] in answers:
        return Call(answers[call.kwargs["key"]])
    raise ActionError("A dialog is open. Press Enter to accept it, or Escape to dismiss it.")


def _as_call_text(name: str, arguments: dict[str, Any]) -> str:
    leading = SIGNATURES[name].required or SIGNATURES[name].parameters
    args = [value for parameter, value in arguments.items() if parameter in leading]
    kwargs = {
        parameter: value for parameter, value in arguments.items() if parameter not in leading
    }
    return str(Call(name, args, kwargs))


def _check_sizes(name: str, arguments: dict[str, Any]) -> None:
    """Raises ActionError for an argument that is beyond a limit."""
    limit = _CHARACTER_LIMITS.get(name, MAX_CHARACTERS)
    for parameter, value in arguments.items():
        if parameter == "path":
            value = max(abs(length) for point in value for length in point)
        if isinstance(value, list) and len(value) > _MAX_LIST:
            raise ActionError(f"{parameter} has over {_MAX_LIST} items.")
        if isinstance(value, str | list) and len("".join(value)) > limit:
            raise ActionError(f"{parameter} is over {limit} characters long.")
        if isinstance(value, int | float) and abs(value) > _MAX_PIXELS:
            raise ActionError(f"{parameter} is beyond {_MAX_PIXELS}.")


def _respell_keys(name: str, arguments: dict[str, Any]) -> None:
    """Gives keys the browser's names, so that policies too see `ENTER` as Enter."""
    is_held = name in ("keyboard_down", "keyboard_up")
    read = keys.read_key if is_held else keys.read_combination
    for parameter in arguments.keys() & {"key", "key_comb"}:
        arguments[parameter] = read(arguments[parameter])
