"""Builds each gesture out of BrowserGym's actions.

Both page engines can then carry a gesture out, and the checks see it as the click or the key that
it is.
"""

import re
from collections.abc import Sequence
from typing import Any

from green_service.actions.keys import read_combination
from green_service.records.worker_messages import Action
from webassay.actions import MODIFIERS
from webassay.errors import ActionError

MAX_HOLD_MS = 30_000
_HOLDS_ITS_OWN_KEYS = ("click", "dblclick")


def action(name: str, **arguments: Any) -> Action:
    """Returns one of BrowserGym's actions."""
    return Action(name=name, arguments=arguments)


def as_action(name: str, arguments: dict[str, Any]) -> Action:
    """Returns what the worker does for a call whose arguments have been checked."""
    arguments = dict(arguments)
    held = [] if name in _HOLDS_ITS_OWN_KEYS else arguments.pop("modifiers", [])
    if name == "mouse_tripleclick":
        main = Action(name="mouse_dblclick", arguments={"button": "left"} | arguments, triple=True)
    elif name == "mouse_drag_path":
        main = drag(arguments["path"])
    elif name == "keyboard_hold":
        main = _hold(arguments["key"], arguments.get("hold_ms", 1000))
    else:
        main = Action(name=name, arguments=arguments)
    return holding(held, main)


def holding(keys: Sequence[str], main: Action) -> Action:
    """Returns the action with these keys held down around it."""
    before = [action("keyboard_down", key=key) for key in keys]
    after = [action("keyboard_up", key=key) for key in reversed(keys)]
    return main.model_copy(update={"before": before + main.before, "after": main.after + after})


def drag(path: Sequence[Sequence[float]]) -> Action:
    """Returns the action that presses at the first point, and releases at the last."""
    first, *rest = ({"x": x, "y": y} for x, y in path)
    pressing = action("mouse_down", **first)
    pressing.after = [action("mouse_move", **point) for point in rest]
    pressing.after.append(action("mouse_up", **rest[-1]))
    return pressing


def _hold(keys: str, milliseconds: float) -> Action:
    if not 0 <= milliseconds <= MAX_HOLD_MS:
        raise ActionError(f"A key can be held for 0 to {MAX_HOLD_MS // 1000} seconds.")
    *held, last = re.split(r"\+(?=.)", read_combination(keys))
    if not all(key.startswith(MODIFIERS) for key in held):  # The record names only the last.
        raise ActionError("Only modifiers can be held with another key, as in Shift+ArrowLeft.")
    pressing = action("keyboard_down", key=last)
    pressing.after = [action("noop", wait_ms=milliseconds), action("keyboard_up", key=last)]
    return holding(held, pressing)
