"""The actions that `env.step` takes as objects, such as `ClickAction`.

They have the names and fields of the CLA actions in hud-python, another agent harness, so that
code written for it runs here. A dict with the same fields does as well.
"""

from typing import Literal

from pydantic import BaseModel


class Point(BaseModel):
    """A position or a distance, in the screenshot's pixels."""

    x: float
    y: float


class _Action(BaseModel, extra="forbid"):
    reasoning: str | None = None


class ClickAction(_Action):
    """Clicks a point, or the element that a CSS selector matches."""

    type: Literal["click"] = "click"
    point: Point | None = None
    selector: str | None = None
    button: Literal["left", "right", "middle", "wheel", "back", "forward"] = "left"
    pattern: list[float] | None = None
    """The gaps between clicks: one for a double click, two for a triple."""
    hold_keys: list[str] | None = None


class MoveAction(_Action):
    """Moves the pointer to a point or an element, or by an offset."""

    type: Literal["move"] = "move"
    point: Point | None = None
    selector: str | None = None
    offset: Point | None = None


class ScrollAction(_Action):
    """Scrolls by the distance in `scroll`, with the pointer at `point`."""

    type: Literal["scroll"] = "scroll"
    point: Point | None = None
    scroll: Point | None = None
    hold_keys: list[str] | None = None


class DragAction(_Action):
    """Drags the pointer along a path."""

    type: Literal["drag"] = "drag"
    path: list[Point]
    pattern: list[float] | None = None
    hold_keys: list[str] | None = None


class TypeAction(_Action):
    """Types a text, into the element that has the focus or that a selector matches."""

    type: Literal["type"] = "type"
    text: str
    selector: str | None = None
    enter_after: bool = False


class PressAction(_Action):
    """Presses several keys together."""

    type: Literal["press"] = "press"
    keys: list[str]


class WaitAction(_Action):
    """Does nothing for a while."""

    type: Literal["wait"] = "wait"
    time: float
    """Milliseconds."""


class ResponseAction(_Action):
    """Ends the episode with a final answer."""

    type: Literal["response"] = "response"
    text: str
