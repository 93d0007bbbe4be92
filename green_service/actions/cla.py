"""HUD's CLA action objects, translated into BrowserGym's actions."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field, FiniteFloat

from green_service.records.worker_messages import Action
from webassay.errors import ActionError, validating

_KEYS = {
    **{
        name.lower(): name
        for name in (
            "Enter",
            "Tab",
            "Backspace",
            "Delete",
            "Insert",
            "Escape",
            "Space",
            "Home",
            "End",
            "PageUp",
            "PageDown",
            "CapsLock",
        )
    },
    **{
        f"{prefix}{way}": f"Arrow{way.title()}"
        for way in ("up", "down", "left", "right")
        for prefix in ("", "arrow")
    },
    **{
        f"{name}{side}": key + side.title()
        for name, key in {
            "ctrl": "Control",
            "control": "Control",
            "shift": "Shift",
            "alt": "Alt",
            "option": "Alt",
            "win": "Meta",
            "command": "Meta",
            "cmd": "Meta",
            "meta": "Meta",
        }.items()
        for side in ("", "left", "right")
    },
    **{f"f{number}": f"F{number}" for number in range(1, 25)},
    **{f"num{digit}": str(digit) for digit in range(10)},
    "esc": "Escape",
    "return": "Enter",
    "del": "Delete",
    "pgup": "PageUp",
    "pgdn": "PageDown",
}


class _Point(BaseModel):
    x: FiniteFloat = 0
    y: FiniteFloat = 0


class _Cla(BaseModel):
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


FIELDS = frozenset(_Cla.model_fields)


def _do(name: str, **arguments: Any) -> Action:
    return Action(name=name, arguments=arguments)


def _keys(names: Sequence[str]) -> list[str]:
    return [_KEYS.get(name.lower(), name) for name in names]


def translate(fields: dict[str, Any], allowed: Sequence[str]) -> Action:
    """One main action, with any others that must go before or after it. None is vetted yet."""
    with validating("The CLA action is not valid. {problems}", ActionError):
        cla = _Cla.model_validate(fields)
    action, held = _main_action(cla, allowed), _keys(cla.hold_keys)
    action.before[:0] = [_do("keyboard_down", key=key) for key in held]
    action.after += [_do("keyboard_up", key=key) for key in reversed(held)]
    return action


def _main_action(cla: _Cla, allowed: Sequence[str]) -> Action:
    match cla.type:
        case "click" if cla.button in ("back", "forward"):
            return _do(f"go_{cla.button}")
        case "click":
            button = cla.button.replace("wheel", "middle")
            names = ("dblclick", "mouse_dblclick") if cla.pattern else ("click", "mouse_click")
            action = _aimed(cla, *names, button=button)
            action.triple = len(cla.pattern) > 1 and not cla.selector
            return action
        case "move":
            return _aimed(cla, "hover", "mouse_move")
        case "scroll" if cla.point and "scroll_at" in allowed:
            return _do("scroll_at", **dict(cla.point), dx=cla.scroll.x, dy=cla.scroll.y)
        case "scroll":
            action = _do("scroll", delta_x=cla.scroll.x, delta_y=cla.scroll.y)
            action.before = [_do("mouse_move", **dict(cla.point))] if cla.point else []
            return action
        case "drag" if len(cla.path) > 1:
            action = _do("mouse_down", **dict(cla.path[0]))
            action.after = [_do("mouse_move", **dict(point)) for point in cla.path[1:]]
            action.after.append(_do("mouse_up", **dict(cla.path[-1])))
            return action
        case "type" if cla.text is not None:
            action = (
                _do("fill", bid="0", value=cla.text)
                if cla.selector
                else _do("keyboard_type", text=cla.text)
            )
            action.selector = cla.selector
            action.after = [_do("keyboard_press", key="Enter")] * cla.enter_after
            return action
        case "press" if cla.keys:
            return _do("keyboard_press", key="+".join(_keys(cla.keys)))
        case "keydown" | "keyup" if cla.keys:
            action, *rest = (_do(f"keyboard_{cla.type[3:]}", key=key) for key in _keys(cla.keys))
            action.after = rest
            return action
        case "response" if cla.text is not None:
            return _do("finish", text=cla.text)
        case "wait" | "screenshot" | "position":
            return _do("noop", wait_ms=cla.time)
    needed = {"drag": "a path of two points or more", "type": "text", "response": "text"}
    raise ActionError(f"A CLA {cla.type} action needs {needed.get(cla.type, 'keys')}.")


def _aimed(cla: _Cla, on_element: str, at_point: str, **more: Any) -> Action:
    if cla.selector:  # The worker finds the element, and puts its id in place of this one.
        return Action(name=on_element, arguments={"bid": "0", **more}, selector=cla.selector)
    return Action(
        name=at_point, arguments={**dict(cla.point or cla.offset), **more}, relative=not cla.point
    )
