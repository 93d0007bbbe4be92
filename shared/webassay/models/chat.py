"""Gets chat completions from any OpenAI-compatible endpoint, with their cost and clear errors."""

import asyncio
import base64
import random
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

from openai.types.chat import (
    ChatCompletion,
    ChatCompletionContentPartImageParam,
    ChatCompletionMessageParam,
    ChatCompletionMessageToolCallUnion,
    ChatCompletionToolParam,
)
from openai.types.chat.completion_create_params import ResponseFormat
from pydantic import Field, field_validator

from webassay.clock import Stopwatch, running_timeout
from webassay.errors import WebassayError, validating
from webassay.models.addresses import OPENAI_URL
from webassay.models.advice import advice
from webassay.models.connection import ModelConnection
from webassay.models.defaults import Role, default_model, later_defaults, replacement_notice
from webassay.models.failures import (
    ContextOverflow,
    Failure,
    FailureKind,
    ModelError,
    ModelUnusable,
)
from webassay.models.options import ModelOptions
from webassay.models.usage import read_usage
from webassay.protocol import Usage

Message = ChatCompletionMessageParam

NEUTRAL_PROMPT = "Reply with the word OK."
"""No filter objects to this, so an endpoint that refuses it refuses everything."""
_NEUTRAL_PNG = base64.b64decode(  # a white square, 64 pixels wide
    "iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAAAAACPAi4CAAAAK0lEQVR42u3MMREAAAgEoNf+nTWEmwcB"
    "qMlNRyAQCAQCgUAgEAgEAsHzYAFQLQF/OJ8+2wAAAABJRU5ErkJggg=="
)
_FIRST_CONTACT_SECONDS = 5
_MAX_FAILURES_IN_A_ROW = 3
_EARLIER_ERRORS = (
    "The two requests before it failed in the same way. `webassay rerun` plays any episodes that "
    "they cost again, and finishes the run too."
)
_NEUTRAL_SHARE = 0.05
"""Once a call's time is up, the neutral prompt gets this share more, which fits in green's step."""

_WORTH_REPEATING = (FailureKind.OUTAGE, FailureKind.UNREACHABLE, FailureKind.PROXY)
_UNCLEAR = (FailureKind.UNKNOWN, FailureKind.DENIED, FailureKind.TIMEOUT)
_SERVER_FAULTS = (FailureKind.OUTAGE, FailureKind.NOT_A_COMPLETION)
"""These usually affect every prompt for a while, but one prompt can also cause them every time."""


class ModelSettings(ModelOptions, frozen=True):
    """Says which model to call, where, and with which parameters."""

    model_name: str = Field(default=default_model(Role.AGENT), min_length=1, max_length=200)
    base_url: str = Field(default=OPENAI_URL, repr=False)
    timeout: float = Field(default=110, gt=0, allow_inf_nan=False)
    """Seconds for one answer, retries included. The default fits green's step deadline."""

    @field_validator("base_url")
    @classmethod
    def _is_whole_address(cls, url: str) -> str:
        with suppress(ValueError):  # A malformed address gets the message below.
            address = urlsplit(url)
            is_http = address.scheme in ("http", "https") and url.isprintable()
            if is_http and address.hostname and address.port != 0:
                return url
        raise ValueError("must be a whole address, such as http://127.0.0.1:11434/v1")


@dataclass(frozen=True)
class ChatAnswer:
    """A model's answer to one prompt, and what it cost."""

    text: str
    tool_calls: Sequence[ChatCompletionMessageToolCallUnion]
    cut_off: bool
    """The answer ran into the limit on output tokens."""
    usage: Usage


def image_part(png: bytes) -> ChatCompletionContentPartImageParam:
    """Returns a PNG as a part of a chat message."""
    url = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


class ChatModel:
    """A client for one model at one endpoint. Calls may overlap, within one event loop.

    `role` decides which flags its errors name. `environ` is read for proxies only.
    If `is_default`, the user did not name the model, and the role's next default takes its place
    when the endpoint does not serve it. That never happens once the model has answered.
    """

    def __init__(
        self,
        settings: ModelSettings,
        api_key: str | None,
        *,
        role: Role = Role.AGENT,
        is_default: bool = False,
        environ: Mapping[str, str] | None = None,
    ) -> None:
        self.settings = settings
        self.role = role
        self.is_default = is_default
        self.reasons_with_tools = True
        """False once the model has turned out to take tools only at `reasoning_effort: none`."""
        self._connection = ModelConnection(settings.base_url, api_key, environ or {})
        # Ollama silently ignores the new name, and OpenAI's reasoning models refuse the old one.
        is_openai = urlsplit(settings.base_url).hostname == urlsplit(OPENAI_URL).hostname
        self._limit_name = "max_completion_tokens" if is_openai else "max_tokens"
        self._unserved: list[str] = []
        self._has_answered = False
        self._failures_in_a_row: list[str] = []

    @classmethod
    def for_role(
        cls,
        role: Role,
        model_name: str | None = None,
        *,
        base_url: str,
        api_key: str | None,
        environ: Mapping[str, str],
        **settings: Any,
    ) -> Self:
        """Makes a client for the model that the user named, or else for the role's defaults.

        `settings` are further fields of ModelSettings. Raises InputError.
        """
        name = model_name or default_model(role)
        with validating(f"Bad {role} setting. {{problems}}."):
            checked = ModelSettings(model_name=name, base_url=base_url, **settings)
        return cls(checked, api_key, role=role, is_default=not model_name, environ=environ)

    @property
    def name(self) -> str:
        """The model in use. After an answer, it is the one that gave it."""
        return self.settings.model_name

    @property
    def notice(self) -> str | None:
        """What to tell the user if a later default has taken the first one's place."""
        if self.is_default and self._has_answered:
            return replacement_notice(self.role, self.name)
        return None

    async def check(self, tools: Sequence[ChatCompletionToolParam] | None = None) -> str:
        """Sends one small request, and returns the model that answered. Raises ModelUnusable."""
        request = {"messages": [{"role": "user", "content": NEUTRAL_PROMPT}], "tools": tools}
        try:
            await self._send_within(request, self.settings.timeout)
        except Failure as failure:
            raise self._unusable(failure) from None
        return self.name

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[ChatCompletionToolParam] | None = None,
        response_format: ResponseFormat | None = None,
        seconds: float | None = None,
    ) -> ChatAnswer:
        """Returns the model's answer, within `seconds` (by default the settings' timeout).

        Raises ModelUnusable, a StopRun, if no later call can succeed either, and otherwise
        ModelError. Both carry their `kind`.
        """
        request = {"messages": messages, "tools": tools, "response_format": response_format}
        seconds = self.settings.timeout if seconds is None else seconds
        try:
            with Stopwatch() as watch:
                body = await self._send_within(request, seconds)
        except Failure as failure:
            seconds_left = max(seconds - watch.seconds, self.settings.timeout * _NEUTRAL_SHARE)
            body = await self._recover(failure, request, seconds_left)
        self._failures_in_a_row.clear()
        choice = ChatCompletion.construct(**body).choices[0]
        return ChatAnswer(
            text=_text_of(choice.message.content or choice.message.refusal),
            tool_calls=choice.message.tool_calls or (),
            cut_off=choice.finish_reason == "length",
            usage=read_usage(body.get("usage"), self.name, self.settings.base_url),
        )

    async def aclose(self) -> None:
        await self._connection.close()

    async def _send_within(self, request: dict[str, Any], seconds: float) -> dict[str, Any]:
        """Repeats a request for as long as that may help. Raises Failure."""
        pause = 0.5
        # If time runs out during a retry, the cause is the failure that led to the retry.
        last_failure = Failure(FailureKind.TIMEOUT)
        with suppress(TimeoutError), Stopwatch() as watch:
            async with running_timeout(seconds):
                while True:
                    try:
                        return await self._send(request)
                    except Failure as failure:
                        last_failure = failure
                    wait = max(pause * random.uniform(1, 1.5), last_failure.retry_after)
                    retry_seconds = min(seconds, self._retry_seconds(last_failure.kind))
                    if watch.seconds + wait >= retry_seconds:
                        break
                    await asyncio.sleep(wait)
                    pause = min(pause * 2, 8)
        raise last_failure

    def _retry_seconds(self, kind: FailureKind) -> float:
        """Returns for how many seconds a call that fails in this way is worth repeating."""
        if kind is FailureKind.RATE_LIMIT:
            return self.settings.timeout
        if self._has_answered and kind in (*_WORTH_REPEATING, FailureKind.NOT_A_COMPLETION):
            return self.settings.timeout
        # An endpoint that has never answered is more likely mistyped than restarting.
        return _FIRST_CONTACT_SECONDS if kind in _WORTH_REPEATING else 0

    async def _send(self, request: dict[str, Any]) -> dict[str, Any]:
        """Sends a request, and again at once if a refusal shows how to change it."""
        sent = self._with_settings(request)
        while True:
            try:
                body = await self._connection.send(sent)
            except Failure as failure:
                self._learn_from(failure, sent["model"])
                # Another call in flight may have learnt the same, so compare the requests.
                changed = self._with_settings(request)
                if changed == sent:
                    raise
                sent = changed
            else:
                self._has_answered = True
                return body

    def _with_settings(self, request: dict[str, Any]) -> dict[str, Any]:
        effort = self.settings.reasoning_effort
        if request.get("tools") and not self.reasons_with_tools:
            effort = "none"
        settings = {
            "model": self.name,
            "temperature": self.settings.temperature,
            "reasoning_effort": effort,
            self._limit_name: self.settings.max_output_tokens,
        }
        return {name: value for name, value in (request | settings).items() if value is not None}

    def _learn_from(self, failure: Failure, refused_model: str) -> None:
        """Changes how later requests are sent, if the refusal shows a way that would work."""
        if failure.kind is FailureKind.OLD_LIMIT_NAME:
            self._limit_name = "max_completion_tokens"
        elif (
            failure.kind is FailureKind.TOOLS_WITH_REASONING and not self.settings.reasoning_effort
        ):
            self.reasons_with_tools = False
        elif failure.kind is FailureKind.REASONING_EFFORT and not self.settings.reasoning_effort:
            # The effort that it refused is the "none" that tools need.
            failure.kind = FailureKind.TOOLS
        elif failure.kind is FailureKind.NO_SUCH_MODEL and refused_model == self.name:
            successors = later_defaults(self.role, self.name)
            if self.is_default and successors and not self._has_answered:
                self._unserved.append(self.name)
                self.settings = self.settings.model_copy(update={"model_name": successors[0]})

    async def _recover(
        self, failure: Failure, request: dict[str, Any], seconds: float
    ) -> dict[str, Any]:
        """Raises the error that a failure stands for, unless it was an outage that has just ended."""
        with Stopwatch() as watch:
            error = await self._error_for(failure, request, seconds)
        if failure.kind in _SERVER_FAULTS and isinstance(error, ModelError):
            # The neutral prompt was answered. One more try shows whether this prompt is to blame.
            with suppress(Failure, TimeoutError):
                async with running_timeout(seconds - watch.seconds):
                    return await self._send(request)
        raise error from None

    async def _error_for(
        self, failure: Failure, request: dict[str, Any], seconds: float
    ) -> WebassayError:
        """Decides whether a failure costs only this prompt, or stops the run."""
        if failure.kind is FailureKind.OVERFLOW:
            return ContextOverflow(self._explain(failure), failure.kind)
        if failure.kind is FailureKind.PROMPT_REFUSED:
            return ModelError(self._explain(failure), failure.kind)
        if failure.kind not in (*_UNCLEAR, *_SERVER_FAULTS):
            return self._unusable(failure)

        try:
            await self._send_within(_neutral_request(request), seconds)
        except Failure as second:
            return self._unusable(failure if second.kind in _UNCLEAR else second)
        # An account that is nearly empty may still pay for a tiny prompt.
        if self._keeps_happening(failure):
            return ModelUnusable(f"{self._explain(failure)} {_EARLIER_ERRORS}", failure.kind)
        if failure.kind is FailureKind.TIMEOUT:
            problem = f"{self.name!r} gave no answer in {self.settings.timeout:g} s."
        elif failure.kind in _SERVER_FAULTS:
            problem = f"{self._connection.where} fails on this prompt with HTTP {failure.status}."
        else:
            problem = f"{self._connection.where} refused this prompt with HTTP {failure.status}."
        return ModelError(problem + self._quote(failure), failure.kind)

    def _keeps_happening(self, failure: Failure) -> bool:
        """Counts the failure, and returns whether the last few prompts all failed like this."""
        # Request ids, amounts and times differ from one refusal to the next.
        words = [word for word in failure.message.split() if not re.search(r"\d", word)]
        wording = f"{failure.status} {' '.join(words)}"
        if wording not in self._failures_in_a_row:
            self._failures_in_a_row.clear()
        self._failures_in_a_row.append(wording)
        if len(self._failures_in_a_row) < _MAX_FAILURES_IN_A_ROW:
            return False
        # The count starts again, so that a resumed run gets further even with the same server.
        self._failures_in_a_row.clear()
        return True

    def _unusable(self, failure: Failure) -> ModelUnusable:
        return ModelUnusable(self._explain(failure), failure.kind)

    def _explain(self, failure: Failure) -> str:
        models = [self.name]
        if failure.kind is FailureKind.NO_SUCH_MODEL:
            models = [*self._unserved, self.name]
        cause_and_cure = advice(
            failure.kind,
            self.role,
            where=self._connection.where,
            model=" or ".join(map(repr, models)),
            status=failure.status,
        )
        return cause_and_cure + self._quote(failure)

    def _quote(self, failure: Failure) -> str:
        # A 401 often repeats both ends of the key, in pieces too short to be recognised.
        if not failure.message or failure.status == 401:
            return ""
        return f" It said: {self._connection.quote(failure.message)}"


def _neutral_request(request: dict[str, Any]) -> dict[str, Any]:
    """Returns a tiny request that uses the same features, but holds nothing from a task or page."""
    contents = [message.get("content") for message in request["messages"]]
    parts = [part for content in contents if isinstance(content, list) for part in content]
    content: Any = NEUTRAL_PROMPT
    if any(part["type"] == "image_url" for part in parts):
        content = [image_part(_NEUTRAL_PNG), {"type": "text", "text": NEUTRAL_PROMPT}]
    messages = [{"role": "user", "content": content}]
    if request["messages"][0]["role"] == "system":
        messages.insert(0, {"role": "system", "content": "Be brief."})
    return request | {"messages": messages}


def _text_of(content: object) -> str:
    if isinstance(content, list):  # some compatible servers answer in parts
        return "".join(part.get("text", "") for part in content if isinstance(part, dict))
    return str(content or "")
