"""The judge's model: where it is, which key it may be sent, and its errors in the judge's words."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from green_service.grading.judges.replies import Reply
from green_service.records.judgement import JudgeSettings
from webassay.errors import InputError, StopRun, WebassayError, explain
from webassay.models import OPENAI_URL, ChatModel, Completion, Message, ModelError, ModelSettings

_NO_SCHEMAS = re.compile(r"response.format|json.schema|json mode|structured output", re.IGNORECASE)
_OWN_WORDS = {
    "OPENAI_API_KEY": "WEBASSAY_JUDGE_API_KEY",
    "--model-name": "--judge-model",
    "--concurrency": "--judge-concurrency",
    "both WEBASSAY_MODEL_TIMEOUT and --step-timeout": "--judge-timeout",
    "Check the settings.": "A model that reads no images needs --judge-images 0, and one that "
    "calls no tools --judge-mode single.",
}


class Endpoint:
    """Raises InputError on settings that cannot work. It serves one event loop."""

    def __init__(
        self, settings: JudgeSettings, api_key: str | None, environ: Mapping[str, str]
    ) -> None:
        usual_url = environ.get("OPENAI_BASE_URL", "").strip() or OPENAI_URL
        url = settings.base_url or usual_url
        # A plan records an address in part, and the environment may hold the rest.
        known = (environ.get("WEBASSAY_JUDGE_BASE_URL", "").strip(), usual_url)
        url = next((whole for whole in known if _bare(whole) == url), url)
        try:
            model = ModelSettings(model_name=settings.model, base_url=url, timeout=settings.timeout)
        except ValidationError as error:
            raise InputError(f"Bad judge setting. {explain(error)}.") from None
        api_key = api_key or environ.get("WEBASSAY_JUDGE_API_KEY", "").strip()
        if not api_key and url.rstrip("/") == usual_url.rstrip("/"):
            api_key = environ.get("OPENAI_API_KEY", "").strip()
        if not api_key and urlsplit(url).hostname == urlsplit(OPENAI_URL).hostname:
            raise InputError(
                "The judge has no API key. Set WEBASSAY_JUDGE_API_KEY (or OPENAI_API_KEY, for the "
                "endpoint that the agent would use), or name another with --judge-base-url."
            )
        self.settings = settings.model_copy(update={"base_url": url})
        self.answers = 0
        self._model = ChatModel(model, api_key or None)
        self._takes_schemas = True

    @property
    def to_record(self) -> JudgeSettings:
        """The host stays, or a later judging would send the judge's key to the default one."""
        return self.settings.model_copy(update={"base_url": _bare(self.settings.base_url or "")})

    @property
    def host(self) -> str:
        return urlsplit(self.to_record.base_url or "").netloc

    async def check(self) -> None:
        """One small request, to find a wrong address, key or model before work is paid for."""
        try:
            with suppress(ModelError):
                await self.complete([{"role": "user", "content": "Reply with the word OK."}])
        except StopRun as error:
            raise InputError(f"The judge cannot be used. {error}") from None

    async def complete(
        self,
        messages: Sequence[Message],
        shape: type[Reply] | None = None,
        tools: Sequence[Any] | None = None,
    ) -> Completion:
        """Raises StopRun if no later call can succeed either, and otherwise ModelError."""
        schema = _response_format(shape) if shape and self._takes_schemas else None
        try:
            completion = await self._model.complete(messages, tools=tools, response_format=schema)
        except WebassayError as error:
            if schema and _NO_SCHEMAS.search(str(error)):
                self._takes_schemas = False
                return await self.complete(messages, None, tools)
            message = str(error)
            for theirs, ours in _OWN_WORDS.items():
                message = message.replace(theirs, ours)
            raise type(error)(message) from None
        self.answers += 1
        return completion


def _bare(url: str) -> str:
    """Without the parts that may hold a key."""
    return re.sub(r"(?<=//)[^/]*@", "", url.partition("?")[0])


def _response_format(shape: type[Reply]) -> Any:
    schema = {
        "type": "object",
        "properties": shape.properties,
        "required": [name for name in shape.properties if name not in shape.optional],
        "additionalProperties": False,
    }
    strict = not shape.optional  # OpenAI refuses a strict schema that has an optional property.
    return {
        "type": "json_schema",
        "json_schema": {"name": shape.__name__, "strict": strict, "schema": schema},
    }
