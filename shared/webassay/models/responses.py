"""Calls OpenAI's Responses API."""

from functools import cached_property
from typing import Any

import httpx2
import openai

from webassay.models.client import NEUTRAL_PROMPT, Json, ModelClient, objects_in
from webassay.models.usage import count_at


class ResponsesModel(ModelClient):
    """A client for one model's responses."""

    @cached_property
    def _sdk(self) -> openai.AsyncOpenAI:
        return self._connection.openai_client()

    async def _post(self, request: Json) -> httpx2.Response:
        try:
            raw = await self._sdk.responses.with_raw_response.create(**request)
        except openai.APIStatusError as error:
            return error.response
        except openai.APIError as error:
            raise self._connection.failure_for(error) from None
        return raw.http_response

    def _parameters(self, request: Json) -> Json:
        effort = self.settings.reasoning_effort
        return {
            "temperature": self.settings.temperature,
            "reasoning": {"effort": effort} if effort else None,
            "max_output_tokens": self.settings.max_output_tokens,
        }

    def _read_success(self, body: Json) -> tuple[Any, bool]:
        match body:
            case {"incomplete_details": {"reason": "content_filter"}}:
                return {"message": "incomplete_details: content_filter"}, True
        return body.get("error"), isinstance(body.get("output"), list)

    def _tokens_in(self, body: Json) -> Any:
        return {
            "prompt_tokens": count_at(body, "usage", "input_tokens"),
            "completion_tokens": count_at(body, "usage", "output_tokens"),
            "cache_read_input_tokens": count_at(
                body, "usage", "input_tokens_details", "cached_tokens"
            ),
            "cache_creation_input_tokens": count_at(
                body, "usage", "input_tokens_details", "cache_write_tokens"
            ),
        }

    def _neutral_request(self, request: Json) -> Json:
        return request | {
            "instructions": None,
            "previous_response_id": None,
            "input": NEUTRAL_PROMPT,
        }


def text_in(body: Json) -> str:
    """Returns what a response says to the user."""
    messages = [item for item in objects_in(body["output"]) if item.get("type") == "message"]
    parts = [part for message in messages for part in objects_in(message.get("content"))]
    return "\n".join(str(part.get("text") or part.get("refusal") or "") for part in parts)


def thoughts_in(body: Json) -> str:
    """Returns the summary that a response gives of its reasoning, if it gives one."""
    parts = [
        part for item in objects_in(body["output"]) for part in objects_in(item.get("summary"))
    ]
    return "\n".join(str(part.get("text", "")) for part in parts)


def is_cut_off(body: Json) -> bool:
    """Returns whether a response ran into the limit on output tokens."""
    return bool(body.get("incomplete_details") == {"reason": "max_output_tokens"})
