"""Turns the model agent's options into agents and their card."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import aclosing
from typing import TypeVar

from pydantic import BaseModel

from webassay.errors import InputError, validating
from webassay.models.chat import ChatModel, ModelSettings
from webassay.models.failures import FailureKind, ModelUnusable
from webassay.models.usage import has_price
from webassay.protocol import AgentProfile
from white_service.model.agent import ModelAgent
from white_service.model.budget import Budget
from white_service.model.prompt import PromptSettings

_CHECK_SECONDS = 20

Settings = TypeVar("Settings", bound=BaseModel)


def served_default(api_key: str | None, base_url: str | None, environ: Mapping[str, str]) -> str:
    """Asks the endpoint which default model it serves, so that the card names the real one.

    Any other trouble is left for the first step to report, where it stops the run resumably.
    """
    settings = _checked(ModelSettings, {"base_url": base_url, "timeout": _CHECK_SECONDS})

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
    api_key: str | None, environ: Mapping[str, str] | None = None, **options: object
) -> tuple[Callable[[], ModelAgent], AgentProfile]:
    """Returns the function that makes each episode's agent, and the profile. Raises InputError.

    `options` are fields of ModelSettings, PromptSettings and Budget. None means the default.
    """
    settings = _checked(ModelSettings, options)
    prompt = _checked(PromptSettings, options)
    budget = _checked(Budget, options)
    if not prompt.channels:
        raise InputError("The model would not see the page. Add --use-html or --use-screenshot.")
    if budget.max_cost is not None and not has_price(settings.model_name, settings.base_url):
        raise InputError(
            f"The price of {settings.model_name!r} is not known, so --max-cost cannot be kept. "
            "Use --max-tokens instead."
        )
    model = ChatModel(settings, api_key, environ=environ)
    profile = AgentProfile(
        name="webassay model agent",
        description=f"Asks {settings.model_name} for one browser action at each step.",
        observe=prompt.channels,
        model=settings.model_name,
    )
    return lambda: ModelAgent(model, prompt, budget), profile


def _checked(kind: type[Settings], options: Mapping[str, object]) -> Settings:
    given = {name: value for name, value in options.items() if value is not None}
    with validating("A model setting is not valid. {problems}"):
        return kind.model_validate(given)
