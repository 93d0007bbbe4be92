"""The actions of OpenAI's computer tool. Points and scrolling are in the screenshot's pixels."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from green_service.actions.dialects.vocabulary import (
    Calls,
    Keys,
    Number,
    Vocabulary,
    modifiers,
    own,
    pause,
    press,
    typing,
)

_WAIT_SECONDS = 1


class _PathPoint(BaseModel, extra="forbid"):
    x: Number
    y: Number


class OpenAiActions(Vocabulary):
    """Has a method for each `type` of action in a `computer_call`."""

    def click(
        self,
        x: Number,
        y: Number,
        button: Literal["left", "right", "wheel", "middle", "back", "forward"] = "left",
        keys: Keys | None = None,
    ) -> Calls:
        if button in ("back", "forward"):
            return [own(f"go_{button}")]
        return self._click((x, y), button=button.replace("wheel", "middle"), held=keys or [])

    def double_click(self, x: Number, y: Number, keys: Keys | None = None) -> Calls:
        return self._click((x, y), count=2, held=keys or [])

    def move(self, x: Number, y: Number, keys: Keys | None = None) -> Calls:
        return [own("mouse_move", **self._point((x, y)), modifiers=modifiers(keys or []))]

    def drag(
        self, path: Annotated[list[_PathPoint], Field(min_length=2)], keys: Keys | None = None
    ) -> Calls:
        return self._drag(*((point.x, point.y) for point in path), held=keys or [])

    def scroll(
        self,
        x: Number,
        y: Number,
        scroll_x: Number = 0,
        scroll_y: Number = 0,
        keys: Keys | None = None,
    ) -> Calls:
        return self._wheel((x, y), scroll_x, scroll_y, keys or [])

    def keypress(self, keys: Keys) -> Calls:
        return [press(keys)]

    def type(self, text: str) -> Calls:
        return typing(text)

    def wait(self) -> Calls:
        return pause(_WAIT_SECONDS)

    def screenshot(self) -> Calls:
        return [own("screenshot")]
