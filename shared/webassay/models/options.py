"""The model agent's options that a run passes on to it, so both services have flags for them."""

from functools import partial
from typing import Annotated

from pydantic import Field

from webassay.models.apis import ModelApi
from webassay.settings import Section, Setting, SettingsGroup

model_setting = partial(Setting, Section.MODEL)


class ModelOptions(SettingsGroup, frozen=True):
    """Says where a model is called, and with which parameters.

    A parameter left as None is not sent, since many models refuse the ones that they lack.
    """

    model_api: Annotated[
        ModelApi | None,
        model_setting(
            "API",
            "How the model is called: chat, tools, responses, openai-computer, anthropic-computer, "
            "gemini-computer, qwen-computer or ui-tars.",
            "chat",
        ),
    ] = None
    base_url: Annotated[
        str | None,
        Field(repr=False),
        model_setting(
            "Endpoint", "The model's endpoint.", "OPENAI_BASE_URL, or that of the API's maker"
        ),
    ] = None
    temperature: Annotated[
        Annotated[float, Field(ge=0, allow_inf_nan=False)] | None,
        model_setting("Temperature", "It is sent to the model only if given."),
    ] = None
    reasoning_effort: Annotated[
        str | None, model_setting("Reasoning effort", "Such as low or high.")
    ] = None
    max_output_tokens: Annotated[
        Annotated[int, Field(ge=1)] | None,
        model_setting("Most output tokens", "The longest answer that the model may give."),
    ] = None
