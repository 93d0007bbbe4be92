"""Names the models that webassay uses when the user names none.

It imports no SDK, so that `--help` can show them at once.
"""

from collections.abc import Mapping
from enum import StrEnum


class Role(StrEnum):
    """What a model is used for."""

    AGENT = "agent"
    JUDGE = "judge"
    WEBARENA_JUDGE = "WebArena judge"
    USER = "simulated user"


DEFAULT_MODELS: Mapping[Role, tuple[str, ...]] = {
    Role.AGENT: ("gpt-4o-mini", "gpt-6-luna"),
    Role.JUDGE: ("gpt-4o", "gpt-6-luna"),
    # OpenAI has shut the first one down. It stays first because the published scores used it.
    Role.WEBARENA_JUDGE: ("gpt-4-1106-preview", "gpt-4o", "gpt-6-luna"),
    Role.USER: (),  # It is used only when it is named.
}
"""Each role uses the first of its models that the endpoint serves."""


def default_model(role: Role) -> str:
    """Returns the role's first choice."""
    return DEFAULT_MODELS[role][0]


def later_defaults(role: Role, model: str) -> tuple[str, ...]:
    """Returns the defaults that come after this one, or none if it is not a default."""
    models = DEFAULT_MODELS[role]
    return models[models.index(model) + 1 :] if model in models else ()


def replacement_notice(role: Role, model: str | None) -> str | None:
    """Returns the sentence that says a later default is in use, or None if `model` is not one."""
    if model not in DEFAULT_MODELS[role][1:]:
        return None
    return (
        f"The endpoint does not serve {default_model(role)}, the {role}'s default model, so "
        f"{model} is used. Scores from different models may differ."
    )
