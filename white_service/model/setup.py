"""Turns the model agent's settings into agents and their card."""

import asyncio
import re
from collections.abc import Callable, Mapping
from contextlib import aclosing
from pkgutil import resolve_name

from webassay.errors import InputError, validating
from webassay.installation import command_for_extra
from webassay.models.apis import ModelApi, provider_of
from webassay.models.chat import ChatModel
from webassay.models.client import ModelClient, ModelSettings
from webassay.models.failures import FailureKind, ModelUnusable
from webassay.models.usage import has_price
from webassay.protocol import AgentProfile
from webassay.serving.agent import Agent
from white_service.computer.agent import MAX_BATCH, ComputerAgent
from white_service.computer.anthropic import AnthropicConversation
from white_service.computer.conversation import Conversation
from white_service.computer.gemini import GeminiConversation
from white_service.computer.open_models import QwenConversation, UiTarsConversation
from white_service.computer.openai import OpenAiConversation
from white_service.model.agent import ModelAgent
from white_service.model.budget import Budget
from white_service.model.settings import ModelAgentSettings

_CHECK_SECONDS = 20
_CLIENTS: dict[ModelApi | None, str] = {
    "responses": "webassay.models.responses:ResponsesModel",
    "openai-computer": "webassay.models.responses:ResponsesModel",
    "anthropic-computer": "webassay.models.anthropic:AnthropicModel",
    "gemini-computer": "webassay.models.gemini:GeminiModel",
}
"""The other APIs are chat completions. These are named, since some need an extra to be imported."""
_CONVERSATIONS: dict[ModelApi | None, type[Conversation]] = {
    "openai-computer": OpenAiConversation,
    "anthropic-computer": AnthropicConversation,
    "gemini-computer": GeminiConversation,
    "qwen-computer": QwenConversation,
    "ui-tars": UiTarsConversation,
}
_FOR_THE_TREE = {"use_axtree", "use_html", "chat_mode", "max_prompt_tokens"}
_COUNTS_OTHERWISE = re.compile(r"qwen-?2|\bfara\b|ui-tars-\d+b", re.IGNORECASE)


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
) -> tuple[Callable[[], Agent], AgentProfile]:
    """Returns the function that makes each episode's agent, and the profile. Raises InputError."""
    called = _model_settings(settings)
    if not settings.channels:
        raise InputError("The model would not see the page. Add --use-html or --use-screenshot.")
    if settings.max_cost is not None and not has_price(called.model_name, called.base_url):
        raise InputError(
            f"The price of {settings.model_name!r} is not known, so --max-cost cannot be kept. "
            "Use --max-tokens instead."
        )
    model = _client_class(settings.model_api)(called, api_key, environ=environ)
    budget = Budget(settings.max_cost, settings.max_tokens)
    name = "webassay model agent"
    if settings.model_api not in (None, "chat"):
        name += f" ({settings.model_api})"
    if kind := _CONVERSATIONS.get(settings.model_api):
        _check_computer_settings(settings)
        profile = AgentProfile(
            name=name,
            description=f"Lets {settings.model_name} use the mouse and the keyboard, by screenshots.",
            observe=["screenshot"],
            model=settings.model_name,
            dialect=kind.dialect,
            viewport=kind.viewport,
            max_batch=MAX_BATCH,
        )
        return lambda: ComputerAgent(model, kind, budget), profile
    profile = AgentProfile(
        name=name,
        description=f"Asks {settings.model_name} for one browser action at each step.",
        observe=settings.channels,
        model=settings.model_name,
    )
    return lambda: ModelAgent(model, settings, budget), profile


def _client_class(api: ModelApi | None) -> type[ModelClient]:
    if api not in _CLIENTS:
        return ChatModel
    try:
        client: type[ModelClient] = resolve_name(_CLIENTS[api])
    except ImportError:
        extra = provider_of(api).extra
        raise InputError(
            f"--model-api {api} needs its maker's SDK. Run: {command_for_extra(extra)}"
        ) from None
    return client


def _check_computer_settings(settings: ModelAgentSettings) -> None:
    api = f"--model-api {settings.model_api}"
    if "model_name" not in settings.model_fields_set:
        raise InputError(f"{api} has no default model. Name one with --model-name.")
    if _COUNTS_OTHERWISE.search(settings.model_name):
        raise InputError(
            f"{settings.model_name} counts points in other units than {api} does, so its clicks "
            "would miss. It is not supported."
        )
    for name in sorted(_FOR_THE_TREE):
        if getattr(settings, name) != ModelAgentSettings.model_fields[name].default:
            raise InputError(f"--{name.replace('_', '-')} has no effect with {api}. Leave it out.")


def _model_settings(settings: ModelAgentSettings) -> ModelSettings:
    with validating("Bad setting. {problems}."):
        given = {"base_url": provider_of(settings.model_api).url}
        given |= settings.model_dump(exclude_none=True)
        return ModelSettings.model_validate(given | {"timeout": settings.model_timeout})
