"""Gemini's computer use tool."""

from collections.abc import Sequence

from webassay.models.client import Json, ModelClient, objects_in
from webassay.pictures import in_base64
from webassay.tools import Tool
from white_service.computer.conversation import (
    GONE,
    CallResult,
    Conversation,
    ModelTurn,
    Page,
    ToolCall,
)

_PREDEFINED_TOO = ("goto", "go_back", "go_forward")
"""Gemini has functions of its own for these."""
_IN_PIXELS = "mouse_upload_file"
"""Gemini counts in thousandths, so it would aim this wrongly."""


class GeminiConversation(Conversation):
    """Sends the whole conversation each time, with the model's turns exactly as they came."""

    dialect = "gemini"
    viewport = "1440x900"
    most_screenshots = 10

    def __init__(self, model: ModelClient, instructions: str, tools: Sequence[Tool]) -> None:
        offered = [tool for tool in tools if tool.name not in (*_PREDEFINED_TOO, _IN_PIXELS)]
        super().__init__(model, instructions, offered)
        self._contents: list[Json] = []

    def tell(self, text: str, page: Page | None = None, pictures: Sequence[bytes] = ()) -> None:
        parts = [{"text": text}, *map(_image, pictures)]
        if page:
            parts += [{"text": page.note}, self._droppable(_image(page.screenshot), {"text": GONE})]
        self._contents.append({"role": "user", "parts": parts})

    async def ask(self, seconds: float) -> ModelTurn:
        tools: list[Json] = [{"computerUse": {"environment": "ENVIRONMENT_BROWSER"}}]
        if self.tools:
            tools.append({"functionDeclarations": list(map(_declaration, self.tools))})
        request = {
            "systemInstruction": self.instructions,
            "tools": tools,
            "contents": self._contents,
        }
        exchange = await self.model.request(request, seconds)
        candidate = objects_in(exchange.body["candidates"])[0]
        parts = objects_in((candidate.get("content") or {}).get("parts"))
        self._contents.append({"role": "model", "parts": parts})
        calls = objects_in([part.get("functionCall") for part in parts])
        texts = [part for part in parts if part.get("text")]
        is_malformed = candidate.get("finishReason") == "MALFORMED_FUNCTION_CALL"
        return ModelTurn(
            text="\n".join(str(part["text"]) for part in texts if not part.get("thought")),
            thoughts="\n".join(str(part["text"]) for part in texts if part.get("thought")),
            calls=[ToolCall([{"name": c.get("name"), "args": c.get("args")}], c) for c in calls],
            confirmations=[reason for call in calls if (reason := _reason_to_confirm(call))],
            problem="That function call was malformed. Try again." if is_malformed else "",
            is_cut_off=candidate.get("finishReason") == "MAX_TOKENS",
            usage=exchange.usage,
            record=exchange.record,
        )

    def report(self, results: Sequence[CallResult], page: Page) -> None:
        parts = []
        for result in results:
            call = result.call.original
            response = {"url": page.url}
            if result is results[-1]:
                response["browser"] = page.note
            if result.error:
                response["error"] = result.error
            if _reason_to_confirm(call):
                response["safety_acknowledgement"] = "true"
            answer: Json = {key: call[key] for key in ("id", "name") if key in call}
            answer["response"] = response
            with_picture = answer | {"parts": [_image(page.screenshot)]}
            parts.append({"functionResponse": self._droppable(with_picture, answer)})
        self._contents.append({"role": "user", "parts": parts})

    def take_back(self) -> None:
        self._contents.pop()


def _reason_to_confirm(call: Json) -> str:
    match call:
        case {"args": {"safety_decision": {"decision": "require_confirmation"} as decision}}:
            return str(decision.get("explanation") or "The next action needs a confirmation.")
    return ""


def _declaration(tool: Tool) -> Json:
    return {
        "name": tool.name,
        "description": tool.description,
        "parametersJsonSchema": tool.parameters,
    }


def _image(png: bytes) -> Json:
    return {"inlineData": {"mimeType": "image/png", "data": in_base64(png)}}
