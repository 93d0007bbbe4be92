"""Translates a model family's own calls into webassay's. Each family has one module here."""

from contextlib import suppress

from green_service.actions.dialects.anthropic import AnthropicActions
from green_service.actions.dialects.gemini import GeminiActions
from green_service.actions.dialects.openai import OpenAiActions
from green_service.actions.dialects.qwen import QwenActions
from green_service.actions.dialects.ui_tars import UiTarsActions
from green_service.actions.dialects.vocabulary import Screen, Vocabulary
from webassay.actions import SIGNATURES, bind
from webassay.calls import Call, Shape
from webassay.errors import ActionError
from webassay.protocol import Dialect

__all__ = ["Screen", "dialect_advice", "translate"]

_VOCABULARIES: dict[Dialect, type[Vocabulary]] = {
    "openai": OpenAiActions,
    "anthropic": AnthropicActions,
    "gemini": GeminiActions,
    "qwen": QwenActions,
    "ui-tars": UiTarsActions,
}
_SHOWN_BY_SHAPE: dict[Shape | None, Dialect] = {Shape.TYPED: "openai", Shape.TOOL_USE: "anthropic"}
"""These two families count in the screenshot's pixels, so they can be read without being named."""


def translate(call: Call, dialect: Dialect | None, screen: Screen) -> list[Call] | None:
    """Returns webassay's calls for a family's call, or None if it is no such call.

    Raises ActionError. The calls are not vetted yet.
    """
    dialect = dialect or _SHOWN_BY_SHAPE.get(call.shape)
    if dialect is None:
        return None
    vocabulary = _VOCABULARIES[dialect](screen)
    if not vocabulary.has(call) and call.kwargs.keys() & set(vocabulary.notes):
        kept = {key: value for key, value in call.kwargs.items() if key not in vocabulary.notes}
        return [Call(call.name, call.args, kept)]
    if not vocabulary.has(call) or (_is_our_own(call) and not vocabulary.fits(call)):
        return None
    shown = _SHOWN_BY_SHAPE.get(call.shape)
    if shown and dialect not in _SHOWN_BY_SHAPE.values():
        raise ActionError(
            f"This call has the form of the dialect {shown}, and the run's is {dialect}, which counts "
            "points differently. Nothing was done."
        )
    return vocabulary.translate(call)


def dialect_advice(call: Call, dialect: Dialect | None) -> str:
    """Returns a sentence, after a space, if a refused call is in a dialect that was not chosen."""
    screen = Screen(width=4096, height=4096, pointer=(0, 0))
    fitting = [
        name
        for name, vocabulary in _VOCABULARIES.items()
        if call.kwargs and vocabulary(screen).fits(call)
    ]
    if not fitting or dialect:
        return ""
    return (
        " Model families count coordinates differently, so a call in this form is read only if "
        f"the run or the agent's card sets dialect to {' or '.join(fitting)}."
    )


def _is_our_own(call: Call) -> bool:
    """Returns whether the call is a valid one of webassay's, as `click(bid='12')` is."""
    with suppress(ActionError):
        bind(call, SIGNATURES)
        return True
    return False
