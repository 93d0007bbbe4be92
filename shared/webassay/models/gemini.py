"""Calls the Gemini API's generateContent. It needs the extra `gemini`."""

from functools import cached_property
from typing import Any

import httpx2
from google import genai
from google.genai import errors, types

from webassay.models.client import NEUTRAL_PROMPT, Json, ModelClient, objects_in
from webassay.models.failures import Failure, FailureKind
from webassay.models.usage import count_at

_FILTERED = ("SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "RECITATION", "IMAGE_SAFETY")


class GeminiModel(ModelClient):
    """A client for one model's content. Requests and answers are in the API's own JSON."""

    follows_redirects = False

    @cached_property
    def _sdk(self) -> genai.Client:
        connection = self._connection
        options = types.HttpOptions(
            base_url=connection.address.rstrip("/").removesuffix("/v1beta"),  # The SDK adds that.
            httpx_async_client=connection.http,
            retry_options=types.HttpRetryOptions(attempts=1),
        )
        return genai.Client(vertexai=False, api_key=connection.key, http_options=options)

    async def _post(self, request: Json) -> httpx2.Response:
        settings = {
            key: value for key, value in request.items() if key not in ("model", "contents")
        }
        config = types.GenerateContentConfig(
            **settings,
            should_return_http_response=True,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        try:
            answer = await self._sdk.aio.models.generate_content(
                model=request["model"],
                contents=[types.Content.model_validate(turn) for turn in request["contents"]],
                config=config,
            )
        except errors.APIError as error:
            assert isinstance(error.response, httpx2.Response)
            return error.response
        except errors.UnknownApiResponseError:
            raise Failure(FailureKind.NOT_A_COMPLETION, 200) from None
        except httpx2.HTTPError as error:
            raise self._connection.failure_for(error) from None
        assert answer.sdk_http_response
        return httpx2.Response(200, text=answer.sdk_http_response.body)

    def _parameters(self, request: Json) -> Json:
        thinking: Json = {"includeThoughts": True}
        if self.settings.reasoning_effort:
            thinking["thinkingLevel"] = self.settings.reasoning_effort.upper()
        return {
            "temperature": self.settings.temperature,
            "maxOutputTokens": self.settings.max_output_tokens,
            "thinkingConfig": thinking,
        }

    def _read_success(self, body: Json) -> tuple[Any, bool]:
        match body:
            case {"promptFeedback": {"blockReason": reason}}:
                return {"message": f"blockReason: {reason}", "code": "content_filter"}, True
            case {"candidates": [{"finishReason": reason}, *_]} if reason in _FILTERED:
                return {"message": f"finishReason: {reason}", "code": "content_filter"}, True
        return body.get("error"), bool(objects_in(body.get("candidates")))

    def _tokens_in(self, body: Json) -> Any:
        reported = body.get("usageMetadata")
        written = count_at(reported, "candidatesTokenCount") or 0
        return {
            "prompt_tokens": count_at(reported, "promptTokenCount"),
            "completion_tokens": written + (count_at(reported, "thoughtsTokenCount") or 0),
            "cache_read_input_tokens": count_at(reported, "cachedContentTokenCount"),
        }

    def _neutral_request(self, request: Json) -> Json:
        contents = [{"role": "user", "parts": [{"text": NEUTRAL_PROMPT}]}]
        return request | {"systemInstruction": None, "contents": contents}
