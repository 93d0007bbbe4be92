"""The model agent's options that a run passes on to it, so both services have flags for them."""

from functools import partial
from typing import Annotated

from pydantic import Field

from webassay.settings import Section, Setting, SettingsGroup

model_setting = partial(Setting, Section.MODEL)


class ModelOptions(SettingsGroup, frozen=True):
    """Says where a model is called, and with which parameters.

    A parameter left as None is not sent, since many models refuse the ones that they lack.
    """

    base_url: Annotated[
        str | None,
        Field(repr=False),
        model_setting("Endpoint", "The model's OpenAI-compatible endpoint.", "OPENAI_BASE_URL"),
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
