"""Sends a step's prompt and its functions to a model, over chat completions or the Responses API."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from openai.types.chat import ChatCompletionToolParam

from webassay.models.chat import ChatAnswer, ChatModel, Message, image_part
from webassay.models.client import Json, ModelClient, objects_in
from webassay.models.responses import is_cut_off, text_in, thoughts_in
from webassay.pictures import data_url
from webassay.protocol import ModelCall, Usage
from webassay.replies import split_thinking
from webassay.tools import Tool
from white_service.model.prompt import Prompt


@dataclass(frozen=True)
class Answer:
    """What the model said, with its function calls written out so that they read as a reply."""

    text: str
    words: str
    """Its message alone, without its calls and its thinking."""
    has_calls: bool
    cut_off: bool
    usage: Usage
    record: ModelCall


async def ask(model: ModelClient, prompt: Prompt, correction: list[str], seconds: float) -> Answer:
    """Returns the model's answer to a step's prompt.

    `correction` is empty, or holds an unusable answer and what was wrong with it.
    """
    later = [
        {"role": role, "content": text}
        for role, text in zip(("assistant", "user"), correction, strict=False)
    ]
    if isinstance(model, ChatModel):
        return await _ask_chat(model, prompt, later, seconds)
    return await _ask_responses(model, prompt, later, seconds)


async def _ask_chat(model: ChatModel, prompt: Prompt, later: list[Json], seconds: float) -> Answer:
    messages: list[Message] = [{"role": "system", "content": prompt.system}]
    if prompt.images:
        parts = list(map(image_part, prompt.images))
        messages.append(
            {"role": "user", "content": [*parts, {"type": "text", "text": prompt.user}]}
        )
    else:
        messages.append({"role": "user", "content": prompt.user})
    messages += cast(list[Message], later)
    tools = list(map(chat_tool, prompt.tools)) or None
    answer = await model.complete(messages, tools=tools, seconds=seconds)
    text = with_calls_as_text(answer)
    _, words = split_thinking(answer.text)
    return Answer(text, words, bool(answer.tool_calls), answer.cut_off, answer.usage, answer.record)


async def _ask_responses(
    model: ModelClient, prompt: Prompt, later: list[Json], seconds: float
) -> Answer:
    content = [
        {"type": "input_image", "image_url": data_url(png), "detail": "auto"}
        for png in prompt.images
    ]
    content.append({"type": "input_text", "text": prompt.user})
    request = {
        "instructions": prompt.system,
        "input": [{"role": "user", "content": content}, *later],
        "tools": list(map(responses_tool, prompt.tools)),
        "store": False,
    }
    exchange = await model.request(request, seconds)
    body = exchange.body
    calls = [item for item in objects_in(body["output"]) if item.get("type") == "function_call"]
    said = "\n".join(filter(None, [thoughts_in(body), text_in(body)]))
    text = _with_calls(said, calls)
    return Answer(
        text, text_in(body), bool(calls), is_cut_off(body), exchange.usage, exchange.record
    )


def chat_tool(tool: Tool) -> ChatCompletionToolParam:
    """Returns a tool as chat completions take it."""
    return {
        "type": "function",
        "function": {
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
        },
    }


def responses_tool(tool: Tool) -> Json:
    """Returns a tool as the Responses API takes it. A strict one could have no optional argument."""
    return {"type": "function", **chat_tool(tool)["function"], "strict": False}


def with_calls_as_text(answer: ChatAnswer) -> str:
    """Returns a chat answer's text, followed by its function calls."""
    calls = [call.to_dict(warnings=False).get("function") for call in answer.tool_calls]
    return _with_calls(answer.text, objects_in(calls))


def _with_calls(text: str, calls: Sequence[Json]) -> str:
    written = [{"name": call.get("name"), "arguments": call.get("arguments")} for call in calls]
    tagged = [f"<tool_call>{json.dumps(call, ensure_ascii=False)}</tool_call>" for call in written]
    return "\n".join(filter(None, [text, *tagged]))
