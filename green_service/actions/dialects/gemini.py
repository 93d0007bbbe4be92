"""The functions of Gemini's computer use. Points and distances are thousandths of the screen."""

from green_service.actions.dialects.vocabulary import (
    Amount,
    Calls,
    Direction,
    Keys,
    Number,
    Point,
    Vocabulary,
    own,
    pause,
    press,
    typing,
    visit,
)
from green_service.actions.keys import read_key
from webassay.errors import ActionError

_USUAL_SCROLL = 800


class GeminiActions(Vocabulary):
    """Has a method for each predefined function, in both of the vocabularies that models use."""

    notes = ("intent", "safety_decision")

    def _units(self) -> Point:
        return 1000, 1000

    # Gemini 3.5 and later

    def click(self, x: Number, y: Number) -> Calls:
        return self._click((x, y))

    def double_click(self, x: Number, y: Number) -> Calls:
        return self._click((x, y), count=2)

    def triple_click(self, x: Number, y: Number) -> Calls:
        return self._click((x, y), count=3)

    def middle_click(self, x: Number, y: Number) -> Calls:
        return self._click((x, y), button="middle")

    def right_click(self, x: Number, y: Number) -> Calls:
        return self._click((x, y), button="right")

    def mouse_down(self, x: Number, y: Number) -> Calls:
        return [own("mouse_down", **self._point((x, y)))]

    def mouse_up(self, x: Number, y: Number) -> Calls:
        return [own("mouse_up", **self._point((x, y)))]

    def move(self, x: Number, y: Number) -> Calls:
        return [own("mouse_move", **self._point((x, y)))]

    def type(self, text: str, press_enter: bool = False) -> Calls:
        return typing(text, submits=press_enter)

    def scroll(
        self, x: Number, y: Number, direction: Direction, magnitude: Amount = _USUAL_SCROLL
    ) -> Calls:
        return self._scroll((x, y), direction, self._distance(direction, magnitude))

    def drag_and_drop(
        self, x: Number, y: Number, destination_x: Number, destination_y: Number
    ) -> Calls:
        return self._drag((x, y), (destination_x, destination_y))

    def press_key(self, key: str) -> Calls:
        return [press(key)]

    def key_down(self, key: str) -> Calls:
        return [own("keyboard_down", key=read_key(key))]

    def key_up(self, key: str) -> Calls:
        return [own("keyboard_up", key=read_key(key))]

    def hotkey(self, keys: Keys | str) -> Calls:
        return [press(keys)]

    def wait(self, seconds: Amount = 1) -> Calls:
        return pause(seconds)

    def take_screenshot(self) -> Calls:
        return [own("screenshot")]

    def navigate(self, url: str) -> Calls:
        return visit(url)

    # The earlier models. `go_back` and `go_forward` are the same as webassay's.

    click_at = click
    hover_at = move
    scroll_at = scroll
    key_combination = hotkey
    open_web_browser = take_screenshot

    def type_text_at(
        self,
        x: Number,
        y: Number,
        text: str,
        press_enter: bool = False,
        clear_before_typing: bool = True,
    ) -> Calls:
        return self._click((x, y)) + typing(text, replaces=clear_before_typing, submits=press_enter)

    def scroll_document(self, direction: Direction) -> Calls:
        return self._scroll(None, direction, self._distance(direction, _USUAL_SCROLL))

    def wait_5_seconds(self) -> Calls:
        return pause(5)

    def search(self) -> Calls:
        raise ActionError("This browser has no search engine. Use the page, or navigate.")

    def _distance(self, direction: Direction, thousandths: float) -> float:
        across, down = self._pixels_in_a_unit()
        return thousandths * (down if direction in ("up", "down") else across)
