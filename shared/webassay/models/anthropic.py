"""Calls Anthropic's Messages API. It needs the extra `anthropic`."""

from functools import cached_property
from typing import Any

import anthropic
import httpx2

from webassay.models.client import NEUTRAL_PROMPT, Json, ModelClient
from webassay.models.usage import count_at

_USUAL_OUTPUT_TOKENS = 16_000
"""The API demands a limit. This one leaves a model room to think."""


class AnthropicModel(ModelClient):
    """A client for one model's messages. A request with `betas` goes to the beta endpoint."""

    follows_redirects = False

    @cached_property
    def _sdk(self) -> anthropic.AsyncAnthropic:
        connection = self._connection
        return anthropic.AsyncAnthropic(
            base_url=connection.address.rstrip("/").removesuffix("/v1"),  # The SDK adds that.
            api_key=connection.key,
            default_query=connection.query,
            max_retries=0,
            timeout=connection.http.timeout,
            http_client=connection.http,
        )

    async def _post(self, request: Json) -> httpx2.Response:
        messages = self._sdk.beta.messages if "betas" in request else self._sdk.messages
        try:
            raw = await messages.with_raw_response.create(**request)
            await raw.http_response.aread()
        except anthropic.APIStatusError as error:
            return error.response
        except (anthropic.APIError, httpx2.HTTPError) as error:
            raise self._connection.failure_for(error) from None
        return raw.http_response

    def _parameters(self, request: Json) -> Json:
        effort, temperature = self.settings.reasoning_effort, self.settings.temperature
        return {
            "max_tokens": self.settings.max_output_tokens or _USUAL_OUTPUT_TOKENS,
            "output_config": {"effort": effort} if effort else None,
            # Only older models take a temperature, so the SDK has no argument for it.
            "extra_body": None if temperature is None else {"temperature": temperature},
        }

    def _read_success(self, body: Json) -> tuple[Any, bool]:
        match body.get("stop_reason"):
            case "refusal":
                return {"message": "stop_reason: refusal", "code": "content_filter"}, True
            case "model_context_window_exceeded":
                return {"message": "stop_reason: model_context_window_exceeded"}, True
        return body.get("error"), isinstance(body.get("content"), list)

    def _tokens_in(self, body: Json) -> Any:
        fresh = count_at(body, "usage", "input_tokens")
        read = count_at(body, "usage", "cache_read_input_tokens") or 0
        written = count_at(body, "usage", "cache_creation_input_tokens") or 0
        return {
            "prompt_tokens": None if fresh is None else fresh + read + written,
            "completion_tokens": count_at(body, "usage", "output_tokens"),
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
        }

    def _neutral_request(self, request: Json) -> Json:
        return request | {"system": None, "messages": [{"role": "user", "content": NEUTRAL_PROMPT}]}
