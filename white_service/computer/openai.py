"""OpenAI's computer tool, on the Responses API. The provider keeps the conversation."""

from collections.abc import Sequence

from webassay.models.client import Json, ModelClient, objects_in
from webassay.models.responses import is_cut_off, text_in, thoughts_in
from webassay.pictures import data_url, size_of
from webassay.tools import Tool
from white_service.computer.conversation import (
    CallResult,
    Conversation,
    ModelTurn,
    Page,
    ToolCall,
    errors_in,
)
from white_service.model.asking import responses_tool


class OpenAiConversation(Conversation):
    """Sends only what is new, with the id of the response that it follows."""

    dialect = "openai"
    viewport = "1280x720"

    def __init__(self, model: ModelClient, instructions: str, tools: Sequence[Tool]) -> None:
        super().__init__(model, instructions, tools)
        self._previous_id: str | None = None
        self._unsent: list[Json] = []
        self._before_last_turn: tuple[str | None, list[Json]] = (None, [])
        self._size = (0, 0)

    def tell(self, text: str, page: Page | None = None, pictures: Sequence[bytes] = ()) -> None:
        if page:
            text = f"{text}\n\n{page.note}"
            self._size = size_of(page.screenshot)
            # Once the conversation has begun, the tool takes pictures only as its own output.
            if self._previous_id is None and not self._unsent:
                pictures = [*pictures, page.screenshot]
        content: list[Json] = [{"type": "input_text", "text": text}]
        content += [
            {"type": "input_image", "image_url": data_url(png), "detail": "auto"}
            for png in pictures
        ]
        self._unsent.append({"role": "user", "content": content})

    async def ask(self, seconds: float) -> ModelTurn:
        request = {
            "instructions": self.instructions,
            "tools": [self._computer_tool(), *map(responses_tool, self.tools)],
            "input": self._unsent,
            "previous_response_id": self._previous_id,
            "truncation": "auto",
        }
        exchange = await self.model.request(request, seconds)
        body = exchange.body
        self._before_last_turn = self._previous_id, self._unsent
        self._previous_id, self._unsent = body.get("id"), []
        items = objects_in(body["output"])
        checks = [check for item in items for check in _safety_checks(item)]
        return ModelTurn(
            text=text_in(body),
            thoughts=thoughts_in(body),
            calls=[ToolCall(actions, item) for item in items if (actions := _actions_in(item))],
            confirmations=[str(check.get("message") or check.get("code")) for check in checks],
            is_cut_off=is_cut_off(body),
            usage=exchange.usage,
            record=exchange.record,
        )

    def report(self, results: Sequence[CallResult], page: Page) -> None:
        for result in results:
            item = result.call.original
            output: Json = {"type": f"{item['type']}_output", "call_id": item.get("call_id")}
            if item["type"] == "function_call":
                output["output"] = result.error or "Done. Take a screenshot to see the page."
            else:
                picture = data_url(page.screenshot)
                output["output"] = {"type": "computer_screenshot", "image_url": picture}
                if checks := _safety_checks(item):
                    output["acknowledged_safety_checks"] = checks
            self._unsent.append(output)
        self.tell(errors_in(results) + page.note)

    def take_back(self) -> None:
        self._previous_id, self._unsent = self._before_last_turn

    def _computer_tool(self) -> Json:
        if "computer-use-preview" not in self.model.name:
            return {"type": "computer"}
        width, height = self._size
        return {
            "type": "computer_use_preview",
            "display_width": width,
            "display_height": height,
            "environment": "browser",
        }


def _actions_in(item: Json) -> list[Json]:
    if item.get("type") == "function_call":
        return [{"name": item.get("name"), "arguments": item.get("arguments")}]
    if item.get("type") != "computer_call":
        return []
    actions = objects_in(item.get("actions") or [item.get("action")])
    return actions or [{"type": "screenshot"}]  # Every call must be answered with one.


def _safety_checks(item: Json) -> list[Json]:
    return objects_in(item.get("pending_safety_checks"))
