"""The actions of Anthropic's computer tool and toolset. Points are in the screenshot's pixels."""

from contextlib import suppress
from typing import Annotated

from pydantic import Field

from green_service.actions.dialects.vocabulary import (
    WHEEL_CLICK_PIXELS,
    Amount,
    Calls,
    Direction,
    Number,
    Pair,
    Vocabulary,
    own,
    pause,
    press,
    typing,
)
from green_service.actions.keys import read_combination
from webassay.errors import ActionError

_MAX_PRESSES = 100


class AnthropicActions(Vocabulary):
    """Has a method for each member of the toolset. With a click, `text` names the keys held."""

    tool_names = ("computer",)

    def left_click(self, coordinate: Pair | None = None, text: str = "") -> Calls:
        return self._click(coordinate, held=text)

    def right_click(self, coordinate: Pair | None = None, text: str = "") -> Calls:
        return self._click(coordinate, button="right", held=text)

    def middle_click(self, coordinate: Pair | None = None, text: str = "") -> Calls:
        return self._click(coordinate, button="middle", held=text)

    def double_click(self, coordinate: Pair | None = None, text: str = "") -> Calls:
        return self._click(coordinate, count=2, held=text)

    def triple_click(self, coordinate: Pair | None = None, text: str = "") -> Calls:
        return self._click(coordinate, count=3, held=text)

    def left_click_drag(
        self, coordinate: Pair, start_coordinate: Pair | None = None, text: str = ""
    ) -> Calls:
        return self._drag(start_coordinate, coordinate, held=text)

    def mouse_move(self, coordinate: Pair) -> Calls:
        return [own("mouse_move", **self._point(coordinate))]

    def left_mouse_down(self, coordinate: Pair | None = None) -> Calls:
        return [own("mouse_down", **self._point(coordinate))]

    def left_mouse_up(self, coordinate: Pair | None = None) -> Calls:
        return [own("mouse_up", **self._point(coordinate))]

    def scroll(
        self,
        scroll_direction: Direction,
        scroll_amount: Amount = 3,
        coordinate: Pair | None = None,
        text: str = "",
    ) -> Calls:
        return self._scroll(coordinate, scroll_direction, scroll_amount * WHEEL_CLICK_PIXELS, text)

    def type(self, text: str) -> Calls:
        return typing(text)

    def key(self, text: str, repeat: Annotated[int, Field(ge=1, le=_MAX_PRESSES)] = 1) -> Calls:
        presses = _presses(text)
        if len(presses) * repeat > _MAX_PRESSES:
            raise ActionError(f"One call may press at most {_MAX_PRESSES} keys.")
        return presses * repeat

    def hold_key(self, text: str, duration: Amount) -> Calls:
        return [own("keyboard_hold", key=read_combination(text), hold_ms=duration * 1000)]

    def wait(self, duration: Amount = 1) -> Calls:
        return pause(duration)

    def screenshot(self) -> Calls:
        return [own("screenshot")]

    def zoom(self, region: tuple[Number, Number, Number, Number]) -> Calls:
        left, top, right, bottom = region
        return [own("zoom", left=left, top=top, right=right, bottom=bottom)]

    def cursor_position(self) -> Calls:
        place = self._point(None)
        raise ActionError(
            f"This action is not offered. The mouse was last put at ({place['x']:g}, {place['y']:g})."
        )


def _presses(text: str) -> Calls:
    """Reads one combination, such as `ctrl+a` or `Page Down`, or else several, such as `Tab Tab`."""
    with suppress(ActionError):
        return [press(text)]
    return [press(word) for word in text.split() or [text]]
