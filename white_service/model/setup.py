"""Turns the model agent's options into agents and their card."""

from collections.abc import Callable

from pydantic import ValidationError

from webassay.errors import InputError, explain
from webassay.models import ChatModel, ModelSettings, cost_usd
from webassay.protocol import AgentProfile
from white_service.model.agent import ModelAgent
from white_service.model.budget import Budget
from white_service.model.prompt import PromptSettings


def model_agents(
    api_key: str | None, **options: object
) -> tuple[Callable[[], ModelAgent], AgentProfile]:
    """`options` are fields of ModelSettings, PromptSettings and Budget; None means the default."""
    given = {name: value for name, value in options.items() if value is not None}
    try:
        settings = ModelSettings.model_validate(given)
        prompt = PromptSettings.model_validate(given)
        budget = Budget.model_validate(given)
    except ValidationError as error:
        raise InputError(f"A model setting is not valid. {explain(error)}") from None
    if not prompt.channels:
        raise InputError("The model would not see the page. Add --use-html or --use-screenshot.")
    if budget.max_cost is not None and cost_usd(settings, 1, 1) is None:
        raise InputError(
            f"The price of {settings.model_name!r} is not known, so --max-cost cannot be kept. "
            "Use --max-tokens instead."
        )
    model = ChatModel(settings, api_key)
    profile = AgentProfile(
        name="webassay model agent",
        description=f"Asks {settings.model_name} for one browser action at each step.",
        observe=prompt.channels,
        model=settings.model_name,
    )
    return lambda: ModelAgent(model, prompt, budget), profile
