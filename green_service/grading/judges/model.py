"""The client for the judge's model, which decides its address and the key that it may be sent."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from green_service.grading.judges.replies import JudgeReply
from green_service.grading.judges.tools import DECLARATIONS
from green_service.records.judgement import JudgeSettings
from webassay.errors import InputError, validating
from webassay.models.addresses import (
    OPENAI_URL,
    same_endpoint,
    storable,
    usual_endpoint,
    with_own_credentials,
)
from webassay.models.chat import ChatAnswer, ChatModel, Message
from webassay.models.client import ModelSettings
from webassay.models.defaults import Role
from webassay.models.failures import FailureKind, ModelUnusable


class JudgeModel:
    """The judge's client. It serves one event loop.

    If `settings` name no model, the first default that the endpoint serves is used, beginning
    with `first_default` if that is given. Raises InputError on settings that cannot work.
    """

    def __init__(
        self,
        settings: JudgeSettings,
        api_key: str | None,
        environ: Mapping[str, str],
        first_default: str | None = None,
    ) -> None:
        self.model_is_default = "model" not in settings.model_fields_set
        name = first_default if first_default and self.model_is_default else settings.model
        usual_url = usual_endpoint(environ)
        # A plan records an address in part, and the environment may hold the rest.
        known = (environ.get("WEBASSAY_JUDGE_BASE_URL", "").strip(), usual_url)
        url = with_own_credentials(settings.base_url or usual_url, known)
        with validating("Bad judge setting. {problems}."):
            model = ModelSettings(model_name=name, base_url=url, timeout=settings.timeout)
        api_key = api_key or environ.get("WEBASSAY_JUDGE_API_KEY", "").strip()
        if not api_key and same_endpoint(url, usual_url):
            api_key = environ.get("OPENAI_API_KEY", "").strip()
        if not api_key and urlsplit(url).hostname == urlsplit(OPENAI_URL).hostname:
            raise InputError(
                "The judge has no API key. Set WEBASSAY_JUDGE_API_KEY (or OPENAI_API_KEY, for the "
                "endpoint that the agent would use), or name another with --judge-base-url."
            )
        self.answers = 0
        self._settings = settings.model_copy(update={"base_url": url})
        self._model = ChatModel(
            model,
            api_key or None,
            role=Role.JUDGE,
            is_default=self.model_is_default,
            environ=environ,
        )
        self._takes_schemas = True
        self._has_taken_tools = False

    @property
    def settings(self) -> JudgeSettings:
        """The settings, with the address and the model that are really in use."""
        return self._settings.model_copy(update={"model": self._model.name})

    @property
    def to_record(self) -> JudgeSettings:
        """The settings as a plan stores them, with no credentials in the address.

        The host stays, or a later judging would send the judge's key to the default one.
        """
        address = storable(self._model.settings.base_url)
        return self.settings.model_copy(update={"base_url": address})

    @property
    def host(self) -> str:
        return urlsplit(self.to_record.base_url or "").netloc

    @property
    def notices(self) -> list[str]:
        """What had to be changed to suit the endpoint, for the user to be told."""
        notices = [self._model.notice] if self._model.notice else []
        if self._has_taken_tools and not self._model.reasons_with_tools:
            notices.append(
                f"{self._model.name} takes tools only with its reasoning turned off, so it judges "
                "rubrics that way. With --judge-mode single it can reason."
            )
        return notices

    async def aclose(self) -> None:
        """Closes the connections to the endpoint."""
        await self._model.aclose()

    async def check(self) -> None:
        """Makes one small request, to find a wrong address, key, model or mode before paying."""
        tools: Any = DECLARATIONS if self._settings.mode == "agent" else None
        try:
            await self._model.check(tools)
        except ModelUnusable as error:
            raise InputError(f"The judge cannot be used. {error}") from None
        self._has_taken_tools |= bool(tools)

    async def complete(
        self,
        messages: Sequence[Message],
        shape: type[JudgeReply] | None = None,
        tools: Sequence[Any] | None = None,
    ) -> ChatAnswer:
        """Returns the model's answer, held to the `shape` if the endpoint takes schemas.

        Raises StopRun if no later call can succeed either, and otherwise ModelError.
        """
        schema = _response_format(shape) if shape and self._takes_schemas else None
        try:
            completion = await self._model.complete(messages, tools=tools, response_format=schema)
        except ModelUnusable as error:
            if error.kind is not FailureKind.RESPONSE_FORMAT:
                raise
            self._takes_schemas = False
            return await self.complete(messages, None, tools)
        self.answers += 1
        self._has_taken_tools |= bool(tools)
        return completion


def _response_format(shape: type[JudgeReply]) -> Any:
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
