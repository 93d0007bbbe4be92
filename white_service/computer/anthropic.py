"""Anthropic's computer toolset, or the older computer tool for the models that take that."""

import math
import re
from collections.abc import Sequence

from webassay.errors import StopRun
from webassay.models.client import Json, ModelClient, objects_in
from webassay.pictures import in_base64, size_of
from webassay.tools import Tool
from white_service.computer.conversation import (
    GONE,
    CallResult,
    Conversation,
    ModelTurn,
    Page,
    ToolCall,
)

_BETAS = {
    "computer_20250124": "computer-use-2025-01-24",
    "computer_20251124": "computer-use-2025-11-24",
}
_TOOLSET = "computer_toolset_20260801"
_TILE = 28
_MOST_TILES = _LONGEST_EDGE = 1568
_LONGEST_EDGE_FROM_4_7 = 2000


class AnthropicConversation(Conversation):
    """Sends the whole conversation each time, and asks for it to be cached."""

    dialect = "anthropic"
    viewport = "1280x800"

    def __init__(self, model: ModelClient, instructions: str, tools: Sequence[Tool]) -> None:
        super().__init__(model, instructions, tools)
        self._messages: list[Json] = []
        self._size = (0, 0)

    def tell(self, text: str, page: Page | None = None, pictures: Sequence[bytes] = ()) -> None:
        content = [_text(text), *map(_image, pictures)]
        if page:
            content += [_text(page.note), self._screenshot(page.screenshot)]
        self._messages.append({"role": "user", "content": content})

    async def ask(self, seconds: float) -> ModelTurn:
        computer = self._computer_tool()
        functions = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in self.tools
        ]
        request = {
            "system": self.instructions,
            "tools": [computer, *functions],
            "messages": self._messages,
            "cache_control": {"type": "ephemeral"},
            "betas": [_BETAS[computer["type"]]] if computer["type"] in _BETAS else None,
        }
        exchange = await self.model.request(request, seconds)
        blocks = objects_in(exchange.body["content"])
        self._messages.append({"role": "assistant", "content": blocks})
        uses = [block for block in blocks if block.get("type") == "tool_use"]
        return ModelTurn(
            text="\n".join(str(block["text"]) for block in blocks if block.get("text")),
            thoughts="\n".join(str(block["thinking"]) for block in blocks if block.get("thinking")),
            calls=[ToolCall([use], use) for use in uses],
            is_cut_off=exchange.body.get("stop_reason") == "max_tokens",
            usage=exchange.usage,
            record=exchange.record,
        )

    def report(self, results: Sequence[CallResult], page: Page) -> None:
        content = [self._tool_result(result) for result in results]
        screenshot = self._screenshot(page.screenshot)
        # The API takes only text in the result of a call that failed.
        if results[-1].error or results[-1].zoom:
            content.append(screenshot)
        else:
            content[-1]["content"] = [screenshot]
        self._messages.append({"role": "user", "content": [*content, _text(page.note)]})

    def take_back(self) -> None:
        self._messages.pop()

    def _tool_result(self, result: CallResult) -> Json:
        use = result.call.original
        block: Json = {"type": "tool_result", "tool_use_id": use.get("id")}
        if use.get("toolset_name"):
            block["toolset_name"] = use["toolset_name"]
        if result.error:
            return block | {"is_error": True, "content": [_text(result.error)]}
        if result.zoom:
            return block | {"content": [self._droppable(_image(result.zoom), _text(GONE))]}
        return block | {
            "content": [_text("Done. The last screenshot shows the page after this turn.")]
        }

    def _screenshot(self, png: bytes) -> Json:
        self._size = size_of(png)
        if not _is_seen_unscaled(self._size, self.model.name):
            raise StopRun(
                f"Anthropic would shrink a screenshot of {self._size[0]}x{self._size[1]} for "
                f"{self.model.name}, and its clicks would then miss. Start a run with "
                f"--viewport {self.viewport}."
            )
        return self._droppable(_image(png), _text(GONE))

    def _computer_tool(self) -> Json:
        kind = _tool_type(self.model.name)
        if kind == _TOOLSET:
            return {"type": kind, "configs": {"cursor_position": {"enabled": False}}}
        width, height = self._size
        tool: Json = {"type": kind, "name": "computer"}
        tool |= {"display_width_px": width, "display_height_px": height}
        if kind == "computer_20251124":
            tool["enable_zoom"] = True
        return tool


def _version(model: str) -> tuple[int, int]:
    """Returns the version in a model's name. A name without one is taken to be a recent model's."""
    found = re.search(r"claude-(?:[a-z]+-)?([0-9])(?:[-.]([0-9])(?![0-9]))?", model)
    return (int(found[1]), int(found[2] or 0)) if found else (9, 0)


def _tool_type(model: str) -> str:
    version = _version(model)
    if version >= (4, 8):
        return _TOOLSET
    if version > (4, 5) or (version == (4, 5) and "opus" in model):
        return "computer_20251124"
    return "computer_20250124"


def _is_seen_unscaled(size: tuple[int, int], model: str) -> bool:
    if _version(model) >= (4, 7):
        return max(size) <= _LONGEST_EDGE_FROM_4_7
    tiles = math.prod(math.ceil(side / _TILE) for side in size)
    return max(size) <= _LONGEST_EDGE and tiles <= _MOST_TILES


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _image(png: bytes) -> Json:
    source = {"type": "base64", "media_type": "image/png", "data": in_base64(png)}
    return {"type": "image", "source": source}
