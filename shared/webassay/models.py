"""Chat completions from any OpenAI-compatible endpoint, with cost and errors fit for a user."""

import asyncio
import base64
import random
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import genai_prices
import openai
from openai.types.chat import (
    ChatCompletion,
    ChatCompletionContentPartImageParam,
    ChatCompletionMessageParam,
    ChatCompletionMessageToolCallUnion,
    ChatCompletionToolParam,
)
from openai.types.chat.completion_create_params import ResponseFormat
from pydantic import BaseModel, Field, field_validator

from webassay.errors import InputError, StopRun, WebassayError
from webassay.protocol import Usage
from webassay.text import clip

Message = ChatCompletionMessageParam

OPENAI_URL = "https://api.openai.com/v1"
_CONNECT_SECONDS = 10
_FIRST_CONTACT_SECONDS = 5
_MAX_TIMEOUTS_IN_A_ROW = 3

_OVERFLOW = re.compile(
    r"context.(length|size|window)|(prompt|input) is too long|request too large"
    r"|maximum number of tokens allowed|string_above_max_length",
    re.IGNORECASE,
)
_NO_QUOTA = re.compile(r"insufficient.quota|credit balance|billing.hard.limit", re.IGNORECASE)
_FILTERED = re.compile(r"content.(filter|policy)|invalid_prompt", re.IGNORECASE)
_SETTING_WORDS = {
    "temperature": "temperature",
    "reasoning_effort": "reasoning|thinking",
    "max_output_tokens": r"max_\w*tokens",
}


class ModelError(WebassayError):
    """This call failed, but another may succeed."""


class ContextOverflow(ModelError):
    """The prompt is too long for the model."""


class ModelSettings(BaseModel, frozen=True, hide_input_in_errors=True):
    """A setting left as None is not sent: many models refuse the ones that they lack."""

    model_name: str = Field(default="gpt-4o-mini", min_length=1, max_length=200)
    base_url: str = Field(default=OPENAI_URL, repr=False)
    temperature: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    reasoning_effort: str | None = None
    max_output_tokens: int | None = Field(default=None, ge=1)
    timeout: float = Field(default=110, gt=0, allow_inf_nan=False)
    """Seconds for one answer, retries included. The default fits green's step deadline."""

    @field_validator("base_url")
    @classmethod
    def _is_whole_address(cls, url: str) -> str:
        with suppress(ValueError):
            address = urlsplit(url)
            is_http = address.scheme in ("http", "https") and url.isprintable()
            if is_http and address.hostname and address.port != 0:
                return url
        raise ValueError("must be a whole address, such as http://127.0.0.1:11434/v1")


@dataclass(frozen=True)
class Completion:
    text: str
    tool_calls: Sequence[ChatCompletionMessageToolCallUnion]
    cut_off: bool
    """The answer ran into the limit on output tokens."""
    usage: Usage


def image_part(png: bytes) -> ChatCompletionContentPartImageParam:
    url = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def cost_usd(
    settings: ModelSettings, input_tokens: int, output_tokens: int, cached_tokens: int = 0
) -> float | None:
    """The list price at the endpoint's provider, else at OpenAI; None if neither is known."""
    usage = genai_prices.Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cache_read_tokens=min(cached_tokens, input_tokens),
    )
    for url in (settings.base_url, OPENAI_URL):
        with suppress(LookupError):
            price = genai_prices.calc_price(usage, settings.model_name, provider_api_url=url)
            return float(price.total_price)
    return None


class ChatModel:
    """One model at one endpoint. Calls may overlap, within one event loop."""

    def __init__(self, settings: ModelSettings, api_key: str | None) -> None:
        if api_key and not re.fullmatch(r"[!-~]+", api_key):
            raise InputError("The API key holds a space or a non-ASCII character. Copy it again.")
        self.settings = settings
        address = urlsplit(settings.base_url)
        self._origin = f"{address.scheme}://{address.netloc.rpartition('@')[2]}"
        in_url = [address.username, address.password, *dict(parse_qsl(address.query)).values()]
        self._secrets = [unquote(secret) for secret in (api_key, *in_url) if secret]
        # The client's own retries know no overall deadline, and repeat a call that lacks quota.
        self._client = openai.AsyncOpenAI(
            base_url=settings.base_url,
            api_key=api_key or "none",
            max_retries=0,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
        )
        # Ollama silently ignores the new name, and OpenAI's reasoning models refuse the old one.
        is_openai = address.hostname == urlsplit(OPENAI_URL).hostname
        self._limit_name = "max_completion_tokens" if is_openai else "max_tokens"
        self._has_answered = False
        self._timeouts_in_a_row = 0

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[ChatCompletionToolParam] | None = None,
        response_format: ResponseFormat | None = None,
        seconds: float | None = None,
    ) -> Completion:
        """The model's answer, within `seconds` (by default the settings' timeout).

        Raises StopRun if no later call can succeed either, and otherwise ModelError.
        """
        request = {"messages": messages, "tools": tools, "response_format": response_format}
        seconds = self.settings.timeout if seconds is None else seconds
        try:
            async with asyncio.timeout(seconds):
                response = await self._send_patiently(request, seconds)
        except TimeoutError:
            raise self._too_slow() from None
        self._has_answered, self._timeouts_in_a_row = True, 0
        choice = response.choices[0]
        return Completion(
            text=_text_of(choice.message.content or choice.message.refusal),
            tool_calls=choice.message.tool_calls or (),
            cut_off=choice.finish_reason == "length",
            usage=self._usage(response),
        )

    async def _send_patiently(self, request: dict[str, Any], seconds: float) -> ChatCompletion:
        started, pause = time.monotonic(), 0.5
        while True:
            try:
                return await self._send(request)
            except openai.APIError as error:
                wait = max(pause * random.uniform(1, 1.5), _retry_after(error))
                if time.monotonic() - started + wait >= min(seconds, self._patience(error)):
                    raise self._explain(error) from None
            await asyncio.sleep(wait)
            pause = min(pause * 2, 8)

    async def _send(self, request: dict[str, Any]) -> ChatCompletion:
        limit_name = self._limit_name
        optional = {
            "temperature": self.settings.temperature,
            "reasoning_effort": self.settings.reasoning_effort,
            limit_name: self.settings.max_output_tokens,
        }
        given: dict[str, Any] = {k: v for k, v in (request | optional).items() if v is not None}
        response: object = None
        try:
            with suppress(ValueError):  # a body that is not JSON
                create = self._client.chat.completions.create
                response = await create(model=self.settings.model_name, **given)
        except openai.BadRequestError as error:
            wants_new_name = "max_completion_tokens" in str(error.body) and not _overflowed(error)
            if limit_name != "max_tokens" or not wants_new_name:
                raise
            self._limit_name = "max_completion_tokens"
            return await self._send(request)
        if (
            isinstance(response, ChatCompletion)
            and response.choices
            and response.choices[0].message
        ):
            return response
        problem = f"The answer from {self._origin} is not a chat completion."
        if self._has_answered:
            raise ModelError(problem)
        raise StopRun(f"{problem} Check the base URL, which usually ends in /v1.")

    def _patience(self, error: openai.APIError) -> float:
        """For how many seconds a call that fails in this way is worth repeating."""
        status = getattr(error, "status_code", None)
        if status == 429:
            hopeless = _NO_QUOTA.search(str(error.body)) or _overflowed(error)
            return 0 if hopeless else self.settings.timeout
        if status is None or status in (408, 409) or status >= 500:
            # An endpoint that has never answered is more likely mistyped than restarting.
            return self.settings.timeout if self._has_answered else _FIRST_CONTACT_SECONDS
        return 0

    def _explain(self, error: openai.APIError) -> WebassayError:
        where, model = self._origin, repr(self.settings.model_name)
        if not isinstance(error, openai.APIStatusError):
            return StopRun(f"Cannot reach {where}. Check the base URL, and that its server runs.")
        status, said = error.status_code, f"It said: {self._quote(error)}"
        if status == 401:
            return StopRun(f"{where} refused the API key. Set OPENAI_API_KEY to a valid one.")
        if status == 402 or _NO_QUOTA.search(str(error.body)):
            return StopRun(f"The account at {where} has no quota left. Add credit. {said}")
        if _overflowed(error):
            return ContextOverflow(f"The prompt is too long for {model}. {said}")
        if _FILTERED.search(str(error.body)):
            return ModelError(f"{where} refused this prompt. {said}")
        if status == 403:
            return StopRun(f"{where} denies access to {model}. Check the key's rights. {said}")
        if status == 404 or error.code == "model_not_found":
            cure = "Check --model-name, and the base URL, which usually ends in /v1."
            return StopRun(f"{where} has no model {model}. {cure} {said}")
        if status == 429:
            return StopRun(f"The rate limit at {where} does not lift. Lower --concurrency. {said}")
        if self._patience(error):
            return StopRun(f"{where} keeps failing with HTTP {status}. Try again later. {said}")
        for name, words in _SETTING_WORDS.items():
            if getattr(self.settings, name) is not None and re.search(words, str(error.body), re.I):
                flag = f"--{name.replace('_', '-')}"
                return StopRun(f"{model} refuses {flag}. Change it or leave it out. {said}")
        if self._has_answered:
            return ModelError(f"{where} refused this request with HTTP {status}. {said}")
        return StopRun(f"{where} refuses requests for {model}. Check the settings. {said}")

    def _too_slow(self) -> WebassayError:
        self._timeouts_in_a_row += 1
        problem = f"{self.settings.model_name!r} gave no answer in {self.settings.timeout:g} s"
        if self._has_answered and self._timeouts_in_a_row < _MAX_TIMEOUTS_IN_A_ROW:
            return ModelError(f"{problem}.")
        return StopRun(
            f"{problem}, and seems to be down or overloaded. Lower --concurrency, "
            "or raise both WEBASSAY_MODEL_TIMEOUT and --step-timeout."
        )

    def _quote(self, error: openai.APIStatusError) -> str:
        """The provider's words, less any that could be a piece of a secret."""
        body = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        pieces = ["***"]
        for secret in self._secrets:
            pieces += [
                secret[:5],
                secret[-4:],
                *(secret[n : n + 6] for n in range(len(secret) - 5)),
            ]
        words = str(body or "nothing")[:2000].split()
        return clip(" ".join("[hidden]" if any(p in w for p in pieces) else w for w in words), 400)

    def _usage(self, response: ChatCompletion) -> Usage:
        used = response.usage
        if not used or used.prompt_tokens is None or used.completion_tokens is None:
            return Usage(model=self.settings.model_name)
        cached = used.prompt_tokens_details.cached_tokens if used.prompt_tokens_details else 0
        return Usage(
            model=self.settings.model_name,
            input_tokens=used.prompt_tokens,
            output_tokens=used.completion_tokens,
            cost_usd=cost_usd(
                self.settings, used.prompt_tokens, used.completion_tokens, cached or 0
            ),
        )


def _text_of(content: object) -> str:
    if isinstance(content, list):  # some compatible servers answer in parts
        return "".join(part.get("text", "") for part in content if isinstance(part, dict))
    return str(content or "")


def _overflowed(error: openai.APIError) -> bool:
    return getattr(error, "status_code", None) == 413 or bool(_OVERFLOW.search(str(error.body)))


def _retry_after(error: openai.APIError) -> float:
    if isinstance(error, openai.APIStatusError):
        with suppress(ValueError):
            return float(error.response.headers.get("retry-after", ""))
    return 0
