"""The actions of UI-TARS 1.5. Points are in the pixels of the image as its encoder resizes it."""

import math
import re

from green_service.actions.dialects.vocabulary import (
    WHEEL_CLICK_PIXELS,
    Calls,
    Direction,
    Point,
    Vocabulary,
    own,
    pause,
    press,
    typing,
)
from webassay.errors import ActionError

_PATCH = 28
_LEAST_PIXELS = 100 * _PATCH**2
_MOST_PIXELS = 16384 * _PATCH**2
_SCROLL_PIXELS = 5 * WHEEL_CLICK_PIXELS
_WAIT_SECONDS = 5


class UiTarsActions(Vocabulary):
    """Has a method for each action. The models write a place as `point` or as `start_box`."""

    def _units(self) -> Point:
        return resized(self._screen.width or _PATCH, self._screen.height or _PATCH)

    def click(self, point: str = "", start_box: str = "") -> Calls:
        return self._click(_place(point, start_box))

    left_single = click

    def left_double(self, point: str = "", start_box: str = "") -> Calls:
        return self._click(_place(point, start_box), count=2)

    def right_single(self, point: str = "", start_box: str = "") -> Calls:
        return self._click(_place(point, start_box), button="right")

    def hover(self, point: str = "", start_box: str = "") -> Calls:
        return [own("mouse_move", **self._point(_place(point, start_box)))]

    def drag(
        self, start_point: str = "", end_point: str = "", start_box: str = "", end_box: str = ""
    ) -> Calls:
        return self._drag(_place(start_point, start_box), _place(end_point, end_box))

    def scroll(self, direction: Direction, point: str = "", start_box: str = "") -> Calls:
        place = _place(point, start_box) if point or start_box else None
        return self._scroll(place, direction, _SCROLL_PIXELS)

    def hotkey(self, key: str) -> Calls:
        return [press(key)]

    def type(self, content: str) -> Calls:
        return typing(content.removesuffix("\n"), submits=content.endswith("\n"))

    def wait(self) -> Calls:
        return pause(_WAIT_SECONDS)

    def call_user(self, content: str = "I need your help. How should I go on?") -> Calls:
        return [own("send_msg_to_user", text=content)]

    def finished(self, content: str = "") -> Calls:
        return [own("finish", text=content)]


def resized(width: int, height: int) -> tuple[int, int]:
    """Returns the size at which the model sees an image: whole patches, within an area's bounds."""
    sides = [max(1, round(side / _PATCH)) * _PATCH for side in (width, height)]
    if math.prod(sides) > _MOST_PIXELS:
        scale = math.sqrt(_MOST_PIXELS / (width * height))
        sides = [math.floor(side * scale / _PATCH) * _PATCH for side in (width, height)]
    elif math.prod(sides) < _LEAST_PIXELS:
        scale = math.sqrt(_LEAST_PIXELS / (width * height))
        sides = [math.ceil(side * scale / _PATCH) * _PATCH for side in (width, height)]
    return sides[0], sides[1]


def _place(point: str, box: str) -> Point:
    """Reads `<point>80 120</point>` or `(80,120)`. Of a box's four numbers, it takes the middle."""
    numbers = re.findall(r"-?[0-9]{1,9}(?:\.[0-9]{1,9})?", f"{point} {box}"[:200])
    if (point and box) or len(numbers) not in (2, 4):
        raise ActionError("Give one place, as in point='<point>80 120</point>'.")
    lengths = list(map(float, numbers))
    return (lengths[0] + lengths[-2]) / 2, (lengths[1] + lengths[-1]) / 2
