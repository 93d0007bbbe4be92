"""Qwen's and UI-TARS's computer use. They write their calls as text, over chat completions."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from typing import cast

from webassay.models.chat import ChatModel, Message, image_part
from webassay.models.client import Json, ModelClient
from webassay.protocol import MAX_BATCH
from webassay.replies import read_reply
from webassay.tools import Tool
from white_service.computer.conversation import (
    GONE,
    CallResult,
    Conversation,
    ModelTurn,
    Page,
    ToolCall,
    errors_in,
)
from white_service.model.asking import chat_tool, with_calls_as_text

_QWEN_ACTIONS = """\
Operate a web browser with the mouse and the keyboard. The screen is 1000 by 1000, with (0, 0) at \
its top left. The actions:
left_click, right_click, middle_click, double_click, triple_click and mouse_move take coordinate.
left_click_drag drags from where the mouse is to coordinate.
type takes text. key takes keys, which are pressed together.
scroll takes pixels, where positive is up, and coordinate. hscroll does too, with positive right.
wait takes time, in seconds.
answer ends the task, with your answer as text. terminate ends it with a status."""
_QWEN_TOOL = Tool(
    "computer_use",
    _QWEN_ACTIONS,
    {
        "type": "object",
        "properties": {
            "action": {"type": "string"},
            "coordinate": {"type": "array", "items": {"type": "number"}},
            "text": {"type": "string"},
            "keys": {"type": "array", "items": {"type": "string"}},
            "pixels": {"type": "number"},
            "time": {"type": "number"},
            "status": {"type": "string", "enum": ["success", "failure"]},
        },
        "required": ["action"],
    },
)
_QWEN_FORMAT = """\
# Tools
These are the functions that you can call:
<tools>
{tools}
</tools>

Say in a sentence what you will do, and then write each call like this:
<tool_call>
{{"name": "computer_use", "arguments": {{"action": "left_click", "coordinate": [500, 300]}}}}
</tool_call>"""
_UI_TARS_FORMAT = """\
## Output Format
Thought: your plan, and then the next action in a sentence
Action: one of the calls below

## Action Space
click(point='<point>x y</point>')
left_double(point='<point>x y</point>')
right_single(point='<point>x y</point>')
drag(start_point='<point>x y</point>', end_point='<point>x y</point>')
hotkey(key='ctrl a')
type(content='text') # End the text with \\n to submit it.
scroll(point='<point>x y</point>', direction='down') # Or up, left or right.
wait()
finished(content='your answer') # This ends the task."""


class _TextConversation(Conversation):
    """Sends the whole conversation each time, and reads the calls out of the model's text."""

    # Servers for open models often take only five pictures in a request.
    most_screenshots = 5
    kept_screenshots = 2

    def __init__(self, model: ModelClient, instructions: str, tools: Sequence[Tool]) -> None:
        super().__init__(model, instructions, tools)
        system = f"{instructions}\n\n{self._how_to_call()}"
        self._messages: list[Json] = [{"role": "system", "content": system}]

    @abstractmethod
    def _how_to_call(self) -> str:
        """Returns the part of the system message that teaches the family's calls."""

    def tell(self, text: str, page: Page | None = None, pictures: Sequence[bytes] = ()) -> None:
        if page:
            text = f"{text}\n{page.note}".strip()
        content: list[object] = [{"type": "text", "text": text}, *map(image_part, pictures)]
        if page:
            screenshot = dict(image_part(page.screenshot))
            content.append(self._droppable(screenshot, {"type": "text", "text": GONE}))
        if self._messages[-1]["role"] == "user":  # Many chat templates demand that roles alternate.
            self._messages[-1]["content"] += content
        else:
            self._messages.append({"role": "user", "content": content})

    async def ask(self, seconds: float) -> ModelTurn:
        assert isinstance(self.model, ChatModel)
        answer = await self.model.complete(cast(list[Message], self._messages), seconds=seconds)
        text = with_calls_as_text(answer)
        self._messages.append({"role": "assistant", "content": text})
        reply = read_reply(text, MAX_BATCH)
        calls = [{"name": call.name, "arguments": call.kwargs or call.args} for call in reply.calls]
        problem = ""
        if not calls:
            problem = (
                "That held no call that could be read. Write one in the form that you were given."
            )
        elif any(call.args and call.kwargs for call in reply.calls):
            problem = "Give every argument by name."
        return ModelTurn(
            text=reply.reasoning,
            calls=[ToolCall([call]) for call in calls],
            problem=problem,
            is_cut_off=answer.cut_off,
            usage=answer.usage,
            record=answer.record,
        )

    def report(self, results: Sequence[CallResult], page: Page) -> None:
        self.tell(errors_in(results), page)

    def take_back(self) -> None:
        self._messages.pop()


class QwenConversation(_TextConversation):
    """For Qwen3-VL and later, whose encoder takes sides that are multiples of 32."""

    dialect = "qwen"
    viewport = "1280x800"

    def _how_to_call(self) -> str:
        # It counts in thousandths, so it would aim an action in pixels wrongly.
        tools = [
            _QWEN_TOOL,
            *(tool for tool in self.tools if "x" not in tool.parameters["properties"]),
        ]
        return _QWEN_FORMAT.format(tools="\n".join(json.dumps(chat_tool(tool)) for tool in tools))


class UiTarsConversation(_TextConversation):
    """For UI-TARS 1.5, whose encoder takes sides that are multiples of 28."""

    dialect = "ui-tars"
    viewport = "1288x728"

    def _how_to_call(self) -> str:
        if any(tool.name == "send_msg_to_user" for tool in self.tools):
            return f"{_UI_TARS_FORMAT}\ncall_user(content='your question')"
        return _UI_TARS_FORMAT
