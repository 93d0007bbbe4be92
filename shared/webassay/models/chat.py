"""Gets chat completions from any OpenAI-compatible endpoint."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from openai.types.chat import (
    ChatCompletion,
    ChatCompletionContentPartImageParam,
    ChatCompletionMessageParam,
    ChatCompletionMessageToolCallUnion,
    ChatCompletionToolParam,
)
from openai.types.chat.completion_create_params import ResponseFormat

from webassay.models.addresses import OPENAI_URL
from webassay.models.client import NEUTRAL_PNG, NEUTRAL_PROMPT, Json, ModelClient
from webassay.models.defaults import Role
from webassay.models.failures import Failure, FailureKind, read_chat_success
from webassay.pictures import data_url
from webassay.protocol import ModelCall, Usage

Message = ChatCompletionMessageParam


@dataclass(frozen=True)
class ChatAnswer:
    """A model's answer to one prompt, and what it cost."""

    text: str
    tool_calls: Sequence[ChatCompletionMessageToolCallUnion]
    cut_off: bool
    """The answer ran into the limit on output tokens."""
    usage: Usage
    record: ModelCall


def image_part(png: bytes) -> ChatCompletionContentPartImageParam:
    """Returns a PNG as a part of a chat message."""
    return {"type": "image_url", "image_url": {"url": data_url(png)}}


class ChatModel(ModelClient):
    """A client for one model's chat completions."""

    reasons_with_tools = True
    """False once the model has turned out to take tools only at `reasoning_effort: none`."""
    _refuses_old_limit_name = False

    async def check(self, tools: Sequence[ChatCompletionToolParam] | None = None) -> str:
        """Sends one small request, and returns the model that answered. Raises ModelUnusable."""
        messages = [{"role": "user", "content": NEUTRAL_PROMPT}]
        return await self._check({"messages": messages, "tools": tools})

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[ChatCompletionToolParam] | None = None,
        response_format: ResponseFormat | None = None,
        seconds: float | None = None,
    ) -> ChatAnswer:
        """Returns the model's answer. It waits and raises as `request` does."""
        request = {"messages": messages, "tools": tools, "response_format": response_format}
        exchange = await self.request(request, seconds)
        choice = ChatCompletion.construct(**exchange.body).choices[0]
        return ChatAnswer(
            text=_text_of(choice.message.content or choice.message.refusal),
            tool_calls=choice.message.tool_calls or (),
            cut_off=choice.finish_reason == "length",
            usage=exchange.usage,
            record=exchange.record,
        )

    @cached_property
    def _sdk(self) -> openai.AsyncOpenAI:
        return self._connection.openai_client()

    async def _post(self, request: Json) -> httpx2.Response:
        try:
            raw = await self._sdk.chat.completions.with_raw_response.create(**request)
        except openai.APIStatusError as error:
            return error.response
        except openai.APIError as error:
            raise self._connection.failure_for(error) from None
        return raw.http_response

    def _parameters(self, request: Json) -> Json:
        effort = self.settings.reasoning_effort
        if request.get("tools") and not self.reasons_with_tools:
            effort = "none"
        # Ollama silently ignores the new name, and OpenAI's reasoning models refuse the old one.
        is_openai = urlsplit(self.settings.base_url).hostname == urlsplit(OPENAI_URL).hostname
        has_new_name = is_openai or self._refuses_old_limit_name
        limit_name = "max_completion_tokens" if has_new_name else "max_tokens"
        return {
            "temperature": self.settings.temperature,
            "reasoning_effort": effort,
            limit_name: self.settings.max_output_tokens,
        }

    def _parameter_names(self, sent: Json) -> set[str]:
        return set(sent)

    def _learn_from(self, failure: Failure, refused_model: str) -> None:
        effort_is_ours = not self.settings.reasoning_effort
        if failure.kind is FailureKind.OLD_LIMIT_NAME:
            self._refuses_old_limit_name = True
        elif failure.kind is FailureKind.TOOLS_WITH_REASONING and effort_is_ours:
            # To turn an agent's reasoning off would silently change what is measured.
            self.reasons_with_tools = self.role is Role.AGENT
        elif failure.kind is FailureKind.REASONING_EFFORT and effort_is_ours:
            # The effort that it refused is the "none" that tools need.
            failure.kind = FailureKind.TOOLS
        else:
            super()._learn_from(failure, refused_model)

    def _read_success(self, body: Json) -> tuple[Any, bool]:
        return read_chat_success(body)

    def _tokens_in(self, body: Json) -> Any:
        return body.get("usage")

    def _neutral_request(self, request: Json) -> Json:
        contents = [message.get("content") for message in request["messages"]]
        parts = [part for content in contents if isinstance(content, list) for part in content]
        content: Any = NEUTRAL_PROMPT
        if any(part["type"] == "image_url" for part in parts):
            content = [image_part(NEUTRAL_PNG), {"type": "text", "text": NEUTRAL_PROMPT}]
        messages = [{"role": "user", "content": content}]
        if request["messages"][0]["role"] == "system":
            messages.insert(0, {"role": "system", "content": "Be brief."})
        return request | {"messages": messages}


def _text_of(content: object) -> str:
    if isinstance(content, list):  # some compatible servers answer in parts
        return "".join(part.get("text", "") for part in content if isinstance(part, dict))
    return str(content or "")
