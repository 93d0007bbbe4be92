"""HUD's CLA actions, under its names. A dict with the same fields does as well."""

from typing import Literal

from pydantic import BaseModel


class Point(BaseModel):
    """In the screenshot's pixels."""

    x: float
    y: float


class _Action(BaseModel, extra="forbid"):
    reasoning: str | None = None


class ClickAction(_Action):
    type: Literal["click"] = "click"
    point: Point | None = None
    selector: str | None = None
    button: Literal["left", "right", "middle", "wheel", "back", "forward"] = "left"
    pattern: list[float] | None = None
    """The gaps between clicks: one for a double click, two for a triple."""
    hold_keys: list[str] | None = None


class MoveAction(_Action):
    type: Literal["move"] = "move"
    point: Point | None = None
    selector: str | None = None
    offset: Point | None = None


class ScrollAction(_Action):
    type: Literal["scroll"] = "scroll"
    point: Point | None = None
    scroll: Point | None = None
    hold_keys: list[str] | None = None


class DragAction(_Action):
    type: Literal["drag"] = "drag"
    path: list[Point]
    pattern: list[float] | None = None
    hold_keys: list[str] | None = None


class TypeAction(_Action):
    type: Literal["type"] = "type"
    text: str
    selector: str | None = None
    enter_after: bool = False


class PressAction(_Action):
    type: Literal["press"] = "press"
    keys: list[str]


class WaitAction(_Action):
    type: Literal["wait"] = "wait"
    time: float
    """Milliseconds."""


class ResponseAction(_Action):
    """Ends the episode with a final answer."""

    type: Literal["response"] = "response"
    text: str
