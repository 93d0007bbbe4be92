"""What all dialects share: the screen, and the conversion of points, keys and scrolling."""

import inspect
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, validate_call

from green_service.actions.keys import read_combination, read_key
from webassay.calls import Call
from webassay.errors import ActionError, did_you_mean, validating

Number = Annotated[float, Field(allow_inf_nan=False, ge=-1_000_000, le=1_000_000)]
Amount = Annotated[Number, Field(ge=0)]
Pair = tuple[Number, Number]
Direction = Literal["up", "down", "left", "right"]
Keys = Annotated[list[str], Field(max_length=10)]
Point = tuple[float, float]
Calls = list[Call]

WHEEL_CLICK_PIXELS = 100
"""How far one click of a mouse's wheel scrolls."""


@dataclass(frozen=True)
class Screen:
    """The screenshot that a reply's coordinates refer to. Without one, it has no size."""

    width: int = 0
    height: int = 0
    pointer: Point | None = None
    """Where the agent last put the mouse, if it has."""

    def require_inside(self, x: float, y: float) -> None:
        """Raises ActionError if the point is known to be off the screen."""
        if self.width and not (0 <= x <= self.width and 0 <= y <= self.height):
            raise ActionError(
                f"The point ({x:g}, {y:g}) is off the screen, which is "
                f"{self.width}x{self.height} pixels."
            )


def own(name: str, **arguments: Any) -> Call:
    """Returns one of webassay's calls, without the optional arguments that change nothing."""
    usual = {"modifiers": [], "button": "left"}
    given = {key: value for key, value in arguments.items() if value != usual.get(key)}
    return Call(name, kwargs=given)


class Vocabulary:
    """One model family's actions.

    A subclass has a public method for each action, whose parameters are that action's arguments.
    So a call with an argument that has no parameter is refused, and none is ever dropped.
    """

    tool_names: tuple[str, ...] = ()
    """The names of a tool that takes the action's name as its argument `action`."""
    notes: tuple[str, ...] = ()
    """Arguments that any call may have, and that ask for nothing to be done."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen

    def has(self, call: Call) -> bool:
        """Returns whether the call has one of the family's names."""
        return call.name in self.tool_names or call.name in self._names()

    def fits(self, call: Call) -> bool:
        """Returns whether the call has one of the family's names, and that action's arguments."""
        with suppress(ActionError, TypeError):
            name, arguments = self._unwrapped(call)
            inspect.signature(getattr(self, name)).bind(**arguments)
            return True
        return False

    def translate(self, call: Call) -> Calls:
        """Returns the calls of webassay's that do the same. Raises ActionError."""
        name, arguments = self._unwrapped(call)
        with validating(f"The arguments of {name} are not valid. {{problems}}.", ActionError):
            calls: Calls = validate_call(getattr(self, name))(**arguments)
        return calls

    def _names(self) -> list[str]:
        members = vars(type(self)).items()
        return [name for name, member in members if callable(member) and not name.startswith("_")]

    def _unwrapped(self, call: Call) -> tuple[str, dict[str, Any]]:
        """Returns the action's name and its arguments."""
        given = call.kwargs.items()
        arguments = {key: value for key, value in given if not (value is None or key in self.notes)}
        name = str(arguments.pop("action", "")) if call.name in self.tool_names else call.name
        if name not in self._names():
            raise ActionError(
                f"There is no action named {name[:60]!r}.{did_you_mean(name, self._names())} "
                f"Use: {', '.join(self._names())}."
            )
        if call.args:
            raise ActionError(f"Give the arguments of {name} by name.")
        return name, arguments

    def _units(self) -> Point | None:
        """Returns the screen's width and height as the family counts them, unless in pixels."""
        return None

    def _pixels_in_a_unit(self) -> Point:
        units = self._units()
        if units is None:
            return 1, 1
        return self._screen.width / units[0], self._screen.height / units[1]

    def _point(self, point: Point | None) -> dict[str, float]:
        """Returns a point in the screenshot's pixels. None stands for where the mouse is."""
        screen = self._screen
        if point is None:
            if screen.pointer is None:
                raise ActionError("The mouse has not been anywhere yet. Give a coordinate.")
            return {"x": screen.pointer[0], "y": screen.pointer[1]}
        x, y = point
        units = self._units()
        if units is None:
            screen.require_inside(x, y)
            return {"x": x, "y": y}
        if not screen.width:
            raise ActionError("The page has no screenshot yet, so a point means nothing. Wait.")
        if not (0 <= x <= units[0] and 0 <= y <= units[1]):
            raise ActionError(
                f"The point ({x:g}, {y:g}) is off the screen, whose far corner is "
                f"({units[0]:g}, {units[1]:g})."
            )
        across, down = self._pixels_in_a_unit()
        return {
            "x": min(round(x * across), screen.width - 1),
            "y": min(round(y * down), screen.height - 1),
        }

    def _click(
        self, point: Point | None, *, count: int = 1, button: str = "left", held: str | Keys = ""
    ) -> Calls:
        name = {1: "mouse_click", 2: "mouse_dblclick", 3: "mouse_tripleclick"}[count]
        return [own(name, **self._point(point), button=button, modifiers=modifiers(held))]

    def _drag(self, *points: Point | None, held: str | Keys = "") -> Calls:
        path = [list(self._point(point).values()) for point in points]
        if len(path) > 2 or held:
            return [own("mouse_drag_path", path=path, modifiers=modifiers(held))]
        (from_x, from_y), (to_x, to_y) = path
        return [own("mouse_drag_and_drop", from_x=from_x, from_y=from_y, to_x=to_x, to_y=to_y)]

    def _wheel(self, point: Point | None, dx: float, dy: float, held: str | Keys = "") -> Calls:
        """Scrolls by so many pixels. Positive is right and down."""
        if point is None:
            return [own("scroll", delta_x=dx, delta_y=dy, modifiers=modifiers(held))]
        return [own("scroll_at", **self._point(point), dx=dx, dy=dy, modifiers=modifiers(held))]

    def _scroll(
        self, point: Point | None, direction: Direction, pixels: float, held: str | Keys = ""
    ) -> Calls:
        """Scrolls so as to show more of what lies in that direction."""
        across, down = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}[direction]
        return self._wheel(point, across * round(pixels), down * round(pixels), held)


def modifiers(held: str | Keys) -> list[str]:
    """Returns the keys that are held during a gesture, from `ctrl+shift` or `["CTRL", "SHIFT"]`."""
    names = held.split("+") if isinstance(held, str) else held
    keys = [read_key(name) for name in names if name.strip()]
    return [key.removesuffix("Left").removesuffix("Right") for key in keys]


def press(keys: str | Keys) -> Call:
    """Returns the call that presses keys together."""
    written = keys if isinstance(keys, str) else "+".join(keys)
    return own("keyboard_press", key=read_combination(written))


def typing(text: str, *, replaces: bool = False, submits: bool = False) -> Calls:
    """Returns the calls that type into the field that has the focus."""
    calls = []
    if replaces:
        calls.append(press("ControlOrMeta+a"))
    if text:
        calls.append(own("keyboard_type", text=text))
    elif replaces:
        calls.append(press("Delete"))
    if submits:
        calls.append(press("Enter"))
    return calls or pause(0)


def pause(seconds: float) -> Calls:
    """Returns the call that waits."""
    return [own("noop", wait_ms=seconds * 1000)]


def visit(url: str) -> Calls:
    """Returns the call that opens an address. One with no scheme is taken to be https."""
    return [own("goto", url=url if "://" in url else f"https://{url}")]
