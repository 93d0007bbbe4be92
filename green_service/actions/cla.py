"""Translates CLA actions into BrowserGym's.

CLA is the JSON format in which agents written for HUD, another evaluation harness, give actions.
"""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field, FiniteFloat

from green_service.actions.keys import read_combination, read_key
from green_service.records.worker_messages import Action
from webassay.errors import ActionError, validating


class _Point(BaseModel):
    x: FiniteFloat = 0
    y: FiniteFloat = 0


class _ClaAction(BaseModel):
    """Holds the fields of every type of CLA object. Each type uses a few of them."""

    type: Literal[
        "click",
        "move",
        "scroll",
        "drag",
        "type",
        "press",
        "keydown",
        "keyup",
        "wait",
        "response",
        "screenshot",
        "position",
    ]
    point: _Point | None = None
    selector: str | None = Field(None, max_length=1000)
    button: Literal["left", "right", "middle", "wheel", "back", "forward"] = "left"
    pattern: list[float] = Field([], max_length=100)
    hold_keys: list[str] = Field([], max_length=10)
    offset: _Point = _Point()
    scroll: _Point = _Point()
    path: list[_Point] = Field([], max_length=100)
    text: str | None = None
    enter_after: bool = False
    keys: list[str] = Field([], max_length=10)
    time: FiniteFloat = 0


FIELDS = frozenset(_ClaAction.model_fields)


def _action(name: str, **arguments: Any) -> Action:
    return Action(name=name, arguments=arguments)


def _keys(names: Sequence[str]) -> list[str]:
    return [read_key(name) for name in names]


def translate(fields: dict[str, Any], allowed: Sequence[str]) -> Action:
    """Returns the main action, with any others that must go before or after it.

    None of them is vetted yet. Raises ActionError.
    """
    with validating("The CLA action is not valid. {problems}", ActionError):
        cla = _ClaAction.model_validate(fields)
    action = _main_action(cla, allowed)
    held = _keys(cla.hold_keys)
    action.before[:0] = [_action("keyboard_down", key=key) for key in held]
    action.after += [_action("keyboard_up", key=key) for key in reversed(held)]
    return action


def _main_action(cla: _ClaAction, allowed: Sequence[str]) -> Action:
    match cla.type:
        case "click" if cla.button in ("back", "forward"):
            return _action(f"go_{cla.button}")
        case "click":
            button = cla.button.replace("wheel", "middle")
            names = ("dblclick", "mouse_dblclick") if cla.pattern else ("click", "mouse_click")
            action = _pointer_action(cla, *names, button=button)
            action.triple = len(cla.pattern) > 1 and not cla.selector
            return action
        case "move":
            return _pointer_action(cla, "hover", "mouse_move")
        case "scroll" if cla.point and "scroll_at" in allowed:
            return _action("scroll_at", **dict(cla.point), dx=cla.scroll.x, dy=cla.scroll.y)
        case "scroll":
            action = _action("scroll", delta_x=cla.scroll.x, delta_y=cla.scroll.y)
            action.before = [_action("mouse_move", **dict(cla.point))] if cla.point else []
            return action
        case "drag" if len(cla.path) > 1:
            action = _action("mouse_down", **dict(cla.path[0]))
            action.after = [_action("mouse_move", **dict(point)) for point in cla.path[1:]]
            action.after.append(_action("mouse_up", **dict(cla.path[-1])))
            return action
        case "type" if cla.text is not None:
            if cla.selector:  # The worker puts the element's id in place of this one.
                action = _action("fill", bid="0", value=cla.text)
            else:
                action = _action("keyboard_type", text=cla.text)
            action.selector = cla.selector
            if cla.enter_after:
                action.after = [_action("keyboard_press", key="Enter")]
            return action
        case "press" if cla.keys:
            return _action("keyboard_press", key=read_combination("+".join(cla.keys)))
        case "keydown" | "keyup" if cla.keys:
            name = "keyboard_down" if cla.type == "keydown" else "keyboard_up"
            action, *rest = (_action(name, key=key) for key in _keys(cla.keys))
            action.after = rest
            return action
        case "response" if cla.text is not None:
            return _action("finish", text=cla.text)
        case "wait" | "screenshot" | "position":
            return _action("noop", wait_ms=cla.time)
    needed = {"drag": "a path of two points or more", "type": "text", "response": "text"}
    raise ActionError(f"A CLA {cla.type} action needs {needed.get(cla.type, 'keys')}.")


def _pointer_action(cla: _ClaAction, on_element: str, at_point: str, **more: Any) -> Action:
    """Returns the action `on_element` if the object has a selector, and otherwise `at_point`."""
    if cla.selector:  # The worker finds the element, and puts its id in place of this one.
        return Action(name=on_element, arguments={"bid": "0", **more}, selector=cla.selector)
    return Action(
        name=at_point, arguments={**dict(cla.point or cla.offset), **more}, relative=not cla.point
    )
