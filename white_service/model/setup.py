"""Turns the model agent's settings into agents and their card."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import aclosing

from webassay.errors import InputError, validating
from webassay.models.chat import ChatModel, ModelSettings
from webassay.models.failures import FailureKind, ModelUnusable
from webassay.models.usage import has_price
from webassay.protocol import AgentProfile
from white_service.model.agent import ModelAgent
from white_service.model.budget import Budget
from white_service.model.settings import ModelAgentSettings

_CHECK_SECONDS = 20


def served_default(base_url: str | None, api_key: str | None, environ: Mapping[str, str]) -> str:
    """Asks the endpoint which default model it serves, so that the card names the real one.

    Any other trouble is left for the first step to report, where it stops the run resumably.
    """
    settings = _model_settings(ModelAgentSettings(base_url=base_url, model_timeout=_CHECK_SECONDS))

    async def ask() -> str:
        model = ChatModel(settings, api_key, is_default=True, environ=environ)
        async with aclosing(model):
            try:
                return await model.check()
            except ModelUnusable as error:
                serves_none = error.kind is FailureKind.NO_SUCH_MODEL
                return settings.model_name if serves_none else model.name

    return asyncio.run(ask())


def model_agents(
    settings: ModelAgentSettings, api_key: str | None, environ: Mapping[str, str]
) -> tuple[Callable[[], ModelAgent], AgentProfile]:
    """Returns the function that makes each episode's agent, and the profile. Raises InputError."""
    called = _model_settings(settings)
    if not settings.channels:
        raise InputError("The model would not see the page. Add --use-html or --use-screenshot.")
    if settings.max_cost is not None and not has_price(called.model_name, called.base_url):
        raise InputError(
            f"The price of {settings.model_name!r} is not known, so --max-cost cannot be kept. "
            "Use --max-tokens instead."
        )
    model = ChatModel(called, api_key, environ=environ)
    budget = Budget(settings.max_cost, settings.max_tokens)
    profile = AgentProfile(
        name="webassay model agent",
        description=f"Asks {settings.model_name} for one browser action at each step.",
        observe=settings.channels,
        model=settings.model_name,
    )
    return lambda: ModelAgent(model, settings, budget), profile


def _model_settings(settings: ModelAgentSettings) -> ModelSettings:
    with validating("Bad setting. {problems}."):
        return ModelSettings(
            **settings.model_dump(exclude_none=True), timeout=settings.model_timeout
        )
