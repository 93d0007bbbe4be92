"""Tells what kind of failure a model provider's reply is. One table holds every provider's words."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from webassay.errors import StopRun, WebassayError

_MAX_CHARACTERS = 20_000
"""Only this much of a reply is searched."""


class FailureKind(Enum):
    """Why a call failed."""

    # Only this prompt is affected.
    OVERFLOW = auto()
    PROMPT_REFUSED = auto()

    # The same call may succeed later.
    RATE_LIMIT = auto()
    OUTAGE = auto()
    UNREACHABLE = auto()
    PROXY = auto()
    NOT_A_COMPLETION = auto()

    # No call succeeds until the user changes something.
    BAD_KEY = auto()
    NO_QUOTA = auto()
    NO_SUCH_MODEL = auto()
    NO_SUCH_PATH = auto()
    NOT_A_CHAT_MODEL = auto()
    OUT_OF_MEMORY = auto()
    CERTIFICATE = auto()
    PROXY_LOGIN = auto()

    # The request holds a parameter that the model does not take.
    OLD_LIMIT_NAME = auto()
    TOOLS_WITH_REASONING = auto()
    TOOLS = auto()
    RESPONSE_FORMAT = auto()
    TEMPERATURE = auto()
    REASONING_EFFORT = auto()
    OUTPUT_LIMIT = auto()

    # The reply does not show whether other prompts would fail too.
    DENIED = auto()
    UNKNOWN = auto()
    TIMEOUT = auto()


class ModelError(WebassayError):
    """This prompt failed, but another may succeed."""

    def __init__(self, message: str, kind: FailureKind) -> None:
        super().__init__(message)
        self.kind = kind


class ContextOverflow(ModelError):
    """The prompt is too long for the model."""


class ModelUnusable(StopRun):
    """No later call can succeed either."""

    def __init__(self, message: str, kind: FailureKind) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass
class Failure(Exception):
    """One failed request. It stays inside the client, because `message` may repeat a secret."""

    kind: FailureKind
    status: int | None = None
    message: str = ""
    retry_after: float = 0


@dataclass(frozen=True)
class _Rule:
    """A reply is of this kind if it meets every condition that the rule sets."""

    kind: FailureKind
    words: str = ""
    """A pattern to find in the error's message and codes, in any letter case."""
    statuses: Collection[int] = ()
    sent: Collection[str] = ()
    """The request held one of these parameters."""


_BAD_REQUEST = (400, 422)

# The first rule that fits decides. Words come before statuses, because providers disagree on
# statuses: a spending stop is a 400, 402, 403 or 429, and a flagged prompt is a 400 or 403.
_RULES = (
    # OpenRouter reserves credit for the calls in flight, and frees it as they end.
    _Rule(FailureKind.RATE_LIMIT, "in_flight_budget"),
    # OpenAI
    _Rule(FailureKind.NO_QUOTA, "insufficient.quota|billing.hard.limit|billing_not_active"),
    _Rule(FailureKind.NO_QUOTA, "credit balance|API usage limits|spend_limit_reached"),  # Anthropic
    _Rule(FailureKind.NO_QUOTA, "budget.(has been )?exceeded|exceeded.?budget"),  # LiteLLM
    _Rule(FailureKind.NO_QUOTA, "key limit exceeded|free-models-per-day"),  # OpenRouter
    _Rule(FailureKind.NO_QUOTA, "PerDayPerProject"),  # Gemini
    _Rule(FailureKind.NO_QUOTA, statuses=[402]),
    # Gemini
    _Rule(FailureKind.BAD_KEY, "API.key.(expired|not valid|invalid)|pass a valid API key"),
    _Rule(FailureKind.BAD_KEY, "expired_key"),  # LiteLLM
    _Rule(FailureKind.OVERFLOW, "context.?(length|size|window)|(prompt|input) is too long"),
    _Rule(FailureKind.OVERFLOW, "request.too.large|string_above_max_length"),  # OpenAI, Anthropic
    _Rule(FailureKind.OVERFLOW, "maximum number of tokens allowed"),  # Gemini
    _Rule(FailureKind.OVERFLOW, "longer than the maximum model length"),  # vLLM
    _Rule(FailureKind.OVERFLOW, statuses=[413]),
    _Rule(FailureKind.PROMPT_REFUSED, "content.?(filter|policy)|invalid_prompt"),  # OpenAI, Azure
    _Rule(FailureKind.PROMPT_REFUSED, "ResponsibleAIPolicyViolation"),  # Azure
    _Rule(FailureKind.PROMPT_REFUSED, "requires moderation|input was flagged"),  # OpenRouter
    _Rule(FailureKind.PROMPT_REFUSED, "PROHIBITED_CONTENT"),  # Gemini
    _Rule(FailureKind.NOT_A_CHAT_MODEL, "requires the use of the Computer Use tool"),  # Gemini
    # OpenAI
    _Rule(FailureKind.TOOLS_WITH_REASONING, "tools with reasoning", _BAD_REQUEST, ["tools"]),
    _Rule(FailureKind.TOOLS, r"\btool(s|.use|.choice|.call)", [*_BAD_REQUEST, 404], ["tools"]),
    # OpenAI
    _Rule(FailureKind.NOT_A_CHAT_MODEL, "only supported in v1/responses|not a chat model"),
    _Rule(FailureKind.NOT_A_CHAT_MODEL, "chatCompletion operation does not work"),  # Azure
    # OpenAI, Azure
    _Rule(FailureKind.NO_SUCH_MODEL, "model_not_found|DeploymentNotFound|unknown_model"),
    _Rule(FailureKind.NO_SUCH_MODEL, "invalid model name|model_access_denied"),  # LiteLLM
    _Rule(FailureKind.NO_SUCH_MODEL, "not a valid model ID|no endpoints found for"),  # OpenRouter
    _Rule(FailureKind.NO_SUCH_MODEL, "model", [404, 410]),
    _Rule(FailureKind.OUT_OF_MEMORY, "requires more system memory"),  # Ollama
    _Rule(
        FailureKind.RESPONSE_FORMAT,
        "response.format|json.schema|json mode|structured output",
        sent=["response_format"],
    ),
    _Rule(FailureKind.OLD_LIMIT_NAME, "max_completion_tokens", _BAD_REQUEST, ["max_tokens"]),
    _Rule(FailureKind.TEMPERATURE, "temperature", _BAD_REQUEST, ["temperature"]),
    _Rule(
        FailureKind.REASONING_EFFORT,
        "reasoning|thinking|effort",
        _BAD_REQUEST,
        ["reasoning_effort"],
    ),
    _Rule(
        FailureKind.OUTPUT_LIMIT,
        r"max_?\w*tokens",
        _BAD_REQUEST,
        ["max_tokens", "max_completion_tokens"],
    ),
    _Rule(FailureKind.BAD_KEY, statuses=[401]),
    _Rule(FailureKind.DENIED, statuses=[403]),
    _Rule(FailureKind.NO_SUCH_PATH, statuses=[404, 405]),
    _Rule(FailureKind.PROXY_LOGIN, statuses=[407]),
    _Rule(FailureKind.RATE_LIMIT, statuses=[429]),
    # An error inside an HTTP 200 happened after the provider had accepted the request.
    _Rule(FailureKind.OUTAGE, statuses=[200, 408, 409, *range(500, 600)]),
)


def read_chat_success(body: dict[str, Any]) -> tuple[Any, bool]:
    """Returns any error that a body with HTTP 200 carries, and whether it is a chat completion."""
    choice = _first_choice(body)
    return _error_in_success(body, choice), isinstance(choice.get("message"), dict)


def find_failure(
    status: int,
    headers: Mapping[str, str],
    body: Any,
    sent: Collection[str],
    read_success: Callable[[dict[str, Any]], tuple[Any, bool]] = read_chat_success,
) -> Failure | None:
    """Returns what went wrong, or None if the reply is a usable answer.

    `body` is the reply's JSON, or else its text. `sent` names the request's parameters.
    """
    if isinstance(body, list) and body:  # Gemini wraps its error in a list.
        body = body[0]
    if 200 <= status < 300:
        error, is_answer = read_success(body) if isinstance(body, dict) else (None, False)
        if not error:
            return None if is_answer else Failure(FailureKind.NOT_A_COMPLETION, status)
        status = _status_within(error)
    elif isinstance(body, dict):
        error = body.get("error") or body
    else:
        error = body

    retry_after = _retry_after(headers)
    kind = _kind_of(status, _searchable(error), sent)
    if status == 402 and retry_after:
        # A provider sends Retry-After only if waiting helps, so the account is not empty.
        kind = FailureKind.RATE_LIMIT
    return Failure(kind, status, _message_of(error), retry_after)


def _kind_of(status: int, text: str, sent: Collection[str]) -> FailureKind:
    """Returns the kind of the first rule that fits."""
    for rule in _RULES:
        if rule.statuses and status not in rule.statuses:
            continue
        if rule.sent and not any(parameter in sent for parameter in rule.sent):
            continue
        if re.search(rule.words, text, re.IGNORECASE):
            return rule.kind
    return FailureKind.UNKNOWN


def _first_choice(body: Any) -> dict[str, Any]:
    match body:
        case {"choices": [dict() as choice, *_]}:
            return choice
    return {}


def _error_in_success(body: dict[str, Any], choice: dict[str, Any]) -> Any:
    """Returns the error that a reply with HTTP 200 carries, or None."""
    if error := body.get("error") or choice.get("error"):
        return error
    if "choices" in body and not body["choices"]:
        return {"message": f"choices: {json.dumps(body['choices'])}"}
    finish_reason = str(choice.get("finish_reason"))
    message = choice.get("message")
    has_text = isinstance(message, dict) and (message.get("content") or message.get("refusal"))
    if finish_reason == "error" or (finish_reason.startswith("content_filter") and not has_text):
        return {"message": f"finish_reason: {finish_reason}"}
    return None


def _status_within(error: Any) -> int:
    """Returns the HTTP status that an error stands for. OpenRouter gives it as the error's code."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    return int(code) if re.fullmatch(r"[45][0-9][0-9]", code) else 200


def _searchable(error: Any) -> str:
    if isinstance(error, dict) and isinstance(metadata := error.get("metadata"), dict):
        # OpenRouter repeats the flagged prompt, and a page's words must not decide the kind.
        error = error | {"metadata": metadata | {"flagged_input": None}}
    return json.dumps(error)[:_MAX_CHARACTERS]


def _message_of(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error or "")[:_MAX_CHARACTERS]
    message = str(error.get("message") or error.get("detail") or error)
    match error:
        # OpenRouter's own message is then only "Provider returned error".
        case {"metadata": {"raw": str(raw)}}:
            message = f"{message}: {raw}"
    return message[:_MAX_CHARACTERS]


def _retry_after(headers: Mapping[str, str]) -> float:
    """Returns the seconds that the provider asks us to wait. The header is a number or a date."""
    text = headers.get("retry-after", "")
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return float(text)
    with suppress(ValueError, TypeError, OverflowError):
        return max((parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds(), 0)
    return 0
