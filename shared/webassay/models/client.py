"""Calls a model over any API, with retries, the cost of each answer, and clear errors."""

import asyncio
import base64
import random
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Self
from urllib.parse import urlsplit

import httpx2
from pydantic import Field, field_validator

from webassay.clock import Stopwatch, running_timeout
from webassay.errors import WebassayError, validating
from webassay.models.addresses import OPENAI_URL
from webassay.models.advice import advice
from webassay.models.apis import api_needed_by
from webassay.models.connection import ModelConnection
from webassay.models.defaults import Role, default_model, later_defaults, replacement_notice
from webassay.models.failures import (
    ContextOverflow,
    Failure,
    FailureKind,
    ModelError,
    ModelUnusable,
    find_failure,
)
from webassay.models.options import ModelOptions
from webassay.models.usage import read_usage
from webassay.pictures import without_pictures
from webassay.protocol import ModelCall, Usage

Json = dict[str, Any]

NEUTRAL_PROMPT = "Reply with the word OK."
"""No filter objects to this, so an endpoint that refuses it refuses everything."""
NEUTRAL_PNG = base64.b64decode(  # a white square, 64 pixels wide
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
class Exchange:
    """A request that was answered."""

    body: Json
    usage: Usage
    record: ModelCall


def objects_in(value: object) -> list[Json]:
    """Returns the objects in what should be a list of them. Servers leave lists out, or null."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


class ModelClient(ABC):
    """A client for one model at one endpoint. A subclass speaks one API, through its maker's SDK.

    Calls may overlap, within one event loop.
    `role` decides which flags its errors name. `environ` is read for proxies only.
    If `is_default`, the user did not name the model, and the role's next default takes its place
    when the endpoint does not serve it. That never happens once the model has answered.
    """

    follows_redirects: ClassVar[bool] = True
    """False where the key may be in a header that a redirect to another host would keep."""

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
        self._connection = ModelConnection(
            settings.base_url, api_key, environ or {}, follows_redirects=self.follows_redirects
        )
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

    async def request(self, request: Json, seconds: float | None = None) -> Exchange:
        """Returns the model's answer, within `seconds` (by default the settings' timeout).

        A field of the request that is None is left out. Raises ModelUnusable, a StopRun, if no
        later call can succeed either, and otherwise ModelError. Both carry their `kind`.
        """
        seconds = self.settings.timeout if seconds is None else seconds
        try:
            with Stopwatch() as watch:
                body = await self._send_within(request, seconds)
        except Failure as failure:
            seconds_left = max(seconds - watch.seconds, self.settings.timeout * _NEUTRAL_SHARE)
            body = await self._recover(failure, request, seconds_left)
        self._failures_in_a_row.clear()
        record = ModelCall(
            request=without_pictures(self._with_settings(request)),
            response=self._connection.hide_secrets_in(body),
        )
        usage = read_usage(self._tokens_in(body), self.name, self.settings.base_url)
        return Exchange(body, usage, record)

    async def aclose(self) -> None:
        await self._connection.close()

    @abstractmethod
    async def _post(self, request: Json) -> httpx2.Response:
        """Sends one request, and returns the response, whatever its status. Raises Failure."""

    @abstractmethod
    def _parameters(self, request: Json) -> Json:
        """Returns the settings as the fields that this API has for them."""

    @abstractmethod
    def _read_success(self, body: Json) -> tuple[Any, bool]:
        """Returns any error that a body with HTTP 200 carries, and whether it is an answer."""

    @abstractmethod
    def _tokens_in(self, body: Json) -> Any:
        """Returns an answer's token counts, under the names that chat completions give them."""

    @abstractmethod
    def _neutral_request(self, request: Json) -> Json:
        """Returns a tiny request that uses the same features, but holds nothing from a task or page."""

    def _parameter_names(self, sent: Json) -> set[str]:
        """Returns what a request set, under the names that chat completions have."""
        given = {
            "tools": sent.get("tools"),
            "temperature": self.settings.temperature,
            "reasoning_effort": self.settings.reasoning_effort,
            "max_completion_tokens": self.settings.max_output_tokens,
        }
        return {name for name, value in given.items() if value is not None}

    async def _check(self, request: Json) -> str:
        """Sends a small request, and returns the model that answered. Raises ModelUnusable."""
        try:
            await self._send_within(request, self.settings.timeout)
        except Failure as failure:
            raise self._unusable(failure) from None
        return self.name

    async def _send_within(self, request: Json, seconds: float) -> Json:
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

    async def _send(self, request: Json) -> Json:
        """Sends a request, and again at once if a refusal shows how to change it."""
        sent = self._with_settings(request)
        while True:
            try:
                body = await self._send_once(sent)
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

    async def _send_once(self, sent: Json) -> Json:
        response = await self._post(sent)
        body = self._connection.body_of(response)
        names = self._parameter_names(sent)
        status, headers = response.status_code, response.headers
        if failure := find_failure(status, headers, body, names, self._read_success):
            raise failure
        answer: Json = body[0] if isinstance(body, list) else body
        return answer

    def _with_settings(self, request: Json) -> Json:
        fields = request | {"model": self.name} | self._parameters(request)
        return {name: value for name, value in fields.items() if value is not None}

    def _learn_from(self, failure: Failure, refused_model: str) -> None:
        """Changes how later requests are sent, if the refusal shows a way that would work."""
        if failure.kind is FailureKind.NO_SUCH_MODEL and refused_model == self.name:
            successors = later_defaults(self.role, self.name)
            if self.is_default and successors and not self._has_answered:
                self._unserved.append(self.name)
                self.settings = self.settings.model_copy(update={"model_name": successors[0]})

    async def _recover(self, failure: Failure, request: Json, seconds: float) -> Json:
        """Raises the error that a failure stands for, unless it was an outage that has just ended."""
        with Stopwatch() as watch:
            error = await self._error_for(failure, request, seconds)
        if failure.kind in _SERVER_FAULTS and isinstance(error, ModelError):
            # The neutral prompt was answered. One more try shows whether this prompt is to blame.
            with suppress(Failure, TimeoutError):
                async with running_timeout(seconds - watch.seconds):
                    return await self._send(request)
        raise error from None

    async def _error_for(self, failure: Failure, request: Json, seconds: float) -> WebassayError:
        """Decides whether a failure costs only this prompt, or stops the run."""
        if failure.kind is FailureKind.OVERFLOW:
            return ContextOverflow(self._explain(failure), failure.kind)
        if failure.kind is FailureKind.PROMPT_REFUSED:
            return ModelError(self._explain(failure), failure.kind)
        if failure.kind not in (*_UNCLEAR, *_SERVER_FAULTS):
            return self._unusable(failure)

        try:
            await self._send_within(self._neutral_request(request), seconds)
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
            api=self.settings.model_api,
            needed_api=api_needed_by(self.name),
        )
        return cause_and_cure + self._quote(failure)

    def _quote(self, failure: Failure) -> str:
        # A 401 often repeats both ends of the key, in pieces too short to be recognised.
        if not failure.message or failure.status == 401:
            return ""
        return f" It said: {self._connection.quote(failure.message)}"
