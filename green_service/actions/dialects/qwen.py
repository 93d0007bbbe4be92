"""The `computer_use` tool of Qwen3-VL and later. Points are thousandths of the screen."""

from typing import Literal

from green_service.actions.dialects.vocabulary import (
    Amount,
    Calls,
    Keys,
    Number,
    Pair,
    Point,
    Vocabulary,
    own,
    pause,
    press,
    typing,
    visit,
)


class QwenActions(Vocabulary):
    """Has a method for each `action` of the tool. With a click, `text` names the keys held."""

    tool_names = ("computer_use", "computer")

    def _units(self) -> Point:
        return 1000, 1000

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

    def mouse_move(self, coordinate: Pair) -> Calls:
        return [own("mouse_move", **self._point(coordinate))]

    def left_click_drag(self, coordinate: Pair, start_coordinate: Pair | None = None) -> Calls:
        return self._drag(start_coordinate, coordinate)

    def scroll(self, pixels: Number, coordinate: Pair | None = None, text: str = "") -> Calls:
        """Positive `pixels` scrolls up."""
        return self._wheel(coordinate, 0, -pixels, text)

    def hscroll(self, pixels: Number, coordinate: Pair | None = None, text: str = "") -> Calls:
        """Positive `pixels` scrolls right."""
        return self._wheel(coordinate, pixels, 0, text)

    def key(self, keys: Keys | str) -> Calls:
        return [press(keys)]

    def type(
        self,
        text: str,
        coordinate: Pair | None = None,
        press_enter: bool = False,
        delete_existing_text: bool = False,
    ) -> Calls:
        click = self._click(coordinate) if coordinate else []
        return click + typing(text, replaces=delete_existing_text, submits=press_enter)

    def wait(self, time: Amount = 1) -> Calls:
        return pause(time)

    def screenshot(self) -> Calls:
        return [own("screenshot")]

    def visit_url(self, url: str) -> Calls:
        return visit(url)

    def history_back(self) -> Calls:
        return [own("go_back")]

    def answer(self, text: str) -> Calls:
        return [own("finish", text=text)]

    def terminate(self, status: Literal["success", "failure"] = "success", text: str = "") -> Calls:
        if status == "failure":
            return [own("report_infeasible", reason=text or "The agent gave up.")]
        return [own("finish", text=text)]
