"""The model that grades WebArena's free-text answers, asked through webassay's own client."""

from collections.abc import Mapping, Sequence

from green_service.suites.webarena.deployments import JUDGE_KEY, JUDGE_MODEL, JUDGE_URL
from webassay.models.addresses import OPENAI_URL
from webassay.models.chat import ChatModel, Message
from webassay.models.client import NEUTRAL_PROMPT
from webassay.models.defaults import DEFAULT_MODELS, Role
from webassay.models.failures import FailureKind, ModelError, ModelUnusable


class AnswerJudge:
    """Asks one model, at temperature 0 as WebArena does, unless the model refuses that."""

    def __init__(self, model: str, environ: Mapping[str, str], *, may_replace: bool) -> None:
        """With `may_replace`, a default that the endpoint does not serve gives way to the next."""
        key, url = environ.get(JUDGE_KEY, "").strip(), environ.get(JUDGE_URL, "").strip()
        if not (key or url):  # A key goes only to the endpoint that it was set with.
            key = environ.get("OPENAI_API_KEY", "").strip()
            url = environ.get("OPENAI_BASE_URL", "").strip()
        role = Role.WEBARENA_JUDGE
        is_named = bool(environ.get(JUDGE_MODEL, "").strip()) or model not in DEFAULT_MODELS[role]
        self.model = ChatModel.for_role(
            role, model, base_url=url or OPENAI_URL, api_key=key, environ=environ, temperature=0
        )
        self.model.is_default = may_replace and not is_named

    async def ask(self, messages: Sequence[Message]) -> str:
        """Returns the model's answer. Raises ModelUnusable or ModelError."""
        try:
            return await self._complete(messages)
        finally:
            await self.model.aclose()

    async def check(self) -> None:
        """Sends one small request, to find a wrong key or model before any episode is paid for."""
        await self.ask([{"role": "user", "content": NEUTRAL_PROMPT}])

    async def _complete(self, messages: Sequence[Message]) -> str:
        try:
            answer = await self.model.complete(messages)
        except ModelUnusable as error:
            if error.kind is not FailureKind.TEMPERATURE or self.model.settings.temperature is None:
                raise
            self.model.settings = self.model.settings.model_copy(update={"temperature": None})
            return await self._complete(messages)
        if not answer.text.strip():  # The evaluator would read that as "incorrect".
            raise ModelError(f"{self.model.name!r} gave an empty answer.", FailureKind.UNKNOWN)
        return answer.text
