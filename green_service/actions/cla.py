"""Translates CLA actions into BrowserGym's.

CLA is the JSON format in which agents written for HUD, another evaluation harness, give actions.
"""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field, FiniteFloat

from green_service.actions import gestures
from green_service.actions.keys import read_combination, read_key
from green_service.records.worker_messages import Action
from webassay.calls import Call, Shape
from webassay.errors import ActionError, validating
from webassay.protocol import Dialect

_USED_FIELDS = {
    "click": {"point", "selector", "button", "pattern", "hold_keys", "offset"},
    "move": {"point", "selector", "offset", "hold_keys"},
    "scroll": {"point", "scroll", "hold_keys"},
    "drag": {"path", "pattern", "hold_keys"},
    "type": {"text", "selector", "enter_after", "hold_keys"},
    "press": {"keys", "hold_keys"},
    "keydown": {"keys"},
    "keyup": {"keys"},
    "wait": {"time"},
    "response": {"text"},
    "screenshot": set(),
    "position": set(),
}
"""The fields that mean something to each type of action."""
_NOT_CLA = {"x", "y", "bid", "scroll_x", "scroll_y", "delta_x", "delta_y"}
"""These show that an object with one of CLA's types is OpenAI's, or one of webassay's own calls."""


class _Point(BaseModel, extra="forbid"):
    x: FiniteFloat
    y: FiniteFloat


class _Offset(BaseModel, extra="forbid"):
    x: FiniteFloat = 0
    y: FiniteFloat = 0


class _ClaAction(BaseModel, extra="forbid"):
    """Holds the fields of every type of CLA object. Each type uses a few of them."""

    type: str
    point: _Point | None = None
    selector: str | None = Field(None, max_length=1000)
    button: Literal["left", "right", "middle", "wheel", "back", "forward"] = "left"
    pattern: list[float] = Field([], max_length=100)
    hold_keys: list[str] = Field([], max_length=10)
    offset: _Offset = _Offset()
    scroll: _Offset = _Offset()
    path: list[_Point] = Field([], max_length=100)
    text: str | None = None
    enter_after: bool = False
    keys: list[str] = Field([], max_length=10)
    time: FiniteFloat = 0


def is_cla(call: Call, dialect: Dialect | None) -> bool:
    """Returns whether a call is a CLA object. OpenAI's actions have some of the same types."""
    if call.shape is not Shape.TYPED or call.name not in _USED_FIELDS:
        return False
    if dialect == "openai":
        return call.name == "response" or bool(call.kwargs.keys() & {"point", "selector"})
    is_drag_with_keys = call.name == "drag" and "keys" in call.kwargs
    return _NOT_CLA.isdisjoint(call.kwargs) and not is_drag_with_keys


def _keys(names: Sequence[str]) -> list[str]:
    return [read_key(name) for name in names]


def translate(fields: dict[str, Any], allowed: Sequence[str]) -> Action:
    """Returns the main action, with any others that must go before or after it.

    None of them is vetted yet. Raises ActionError.
    """
    with validating("The CLA action is not valid. {problems}", ActionError):
        cla = _ClaAction.model_validate(fields)
    given = cla.model_dump(exclude_defaults=True).keys() - {"type"}
    if unused := given - _USED_FIELDS[cla.type]:
        raise ActionError(f"A CLA {cla.type} action has no use for {min(unused)!r}.")
    return gestures.holding(_keys(cla.hold_keys), _main_action(cla, allowed))


def _main_action(cla: _ClaAction, allowed: Sequence[str]) -> Action:
    match cla.type:
        case "click" if cla.button in ("back", "forward"):
            return gestures.action(f"go_{cla.button}")
        case "click":
            button = cla.button.replace("wheel", "middle")
            names = ("dblclick", "mouse_dblclick") if cla.pattern else ("click", "mouse_click")
            action = _pointer_action(cla, *names, button=button)
            action.triple = len(cla.pattern) > 1 and not cla.selector
            return action
        case "move":
            return _pointer_action(cla, "hover", "mouse_move")
        case "scroll" if cla.point and "scroll_at" in allowed:
            return gestures.action("scroll_at", **dict(cla.point), dx=cla.scroll.x, dy=cla.scroll.y)
        case "scroll":
            action = gestures.action("scroll", delta_x=cla.scroll.x, delta_y=cla.scroll.y)
            action.before = [gestures.action("mouse_move", **dict(cla.point))] if cla.point else []
            return action
        case "drag" if len(cla.path) > 1:
            return gestures.drag([(point.x, point.y) for point in cla.path])
        case "type" if cla.text is not None:
            if cla.selector:  # The worker puts the element's id in place of this one.
                action = gestures.action("fill", bid="0", value=cla.text)
            else:
                action = gestures.action("keyboard_type", text=cla.text)
            action.selector = cla.selector
            if cla.enter_after:
                action.after = [gestures.action("keyboard_press", key="Enter")]
            return action
        case "press" if cla.keys:
            return gestures.action("keyboard_press", key=read_combination("+".join(cla.keys)))
        case "keydown" | "keyup" if cla.keys:
            name = "keyboard_down" if cla.type == "keydown" else "keyboard_up"
            action, *rest = (gestures.action(name, key=key) for key in _keys(cla.keys))
            action.after = rest
            return action
        case "response" if cla.text is not None:
            return gestures.action("finish", text=cla.text)
        case "wait" | "screenshot" | "position":
            return gestures.action("noop", wait_ms=cla.time)
    needed = {"drag": "a path of two points or more", "type": "text", "response": "text"}
    raise ActionError(f"A CLA {cla.type} action needs {needed.get(cla.type, 'keys')}.")


def _pointer_action(cla: _ClaAction, on_element: str, at_point: str, **more: Any) -> Action:
    """Returns the action `on_element` if the object has a selector, and otherwise `at_point`."""
    if cla.selector:  # The worker finds the element, and puts its id in place of this one.
        return Action(name=on_element, arguments={"bid": "0", **more}, selector=cla.selector)
    return Action(
        name=at_point, arguments={**dict(cla.point or cla.offset), **more}, relative=not cla.point
    )
