"""Names the APIs over which the bundled agent calls a model, and whose key each one takes.

It imports no SDK, so that green can choose an agent without loading one.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from webassay.models.addresses import OPENAI_URL

ModelApi = Literal[
    "chat",
    "tools",
    "responses",
    "openai-computer",
    "anthropic-computer",
    "gemini-computer",
    "qwen-computer",
    "ui-tars",
]


@dataclass(frozen=True)
class Provider:
    """The maker of an API, with the variables that its own SDK reads."""

    key_variables: tuple[str, ...]
    address_variable: str
    url: str
    extra: str
    """The name of our extra that installs its SDK."""

    def key_variable(self, environ: Mapping[str, str]) -> str:
        """Returns the first of its key's variables that is set, or else the usual one."""
        given = (name for name in self.key_variables if environ.get(name, "").strip())
        return next(given, self.key_variables[0])

    def endpoint(self, environ: Mapping[str, str]) -> str:
        """Returns the endpoint that the key in those variables is for."""
        return environ.get(self.address_variable, "").strip() or self.url


OPENAI = Provider(("OPENAI_API_KEY",), "OPENAI_BASE_URL", OPENAI_URL, "openai")
ANTHROPIC = Provider(
    ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL", "https://api.anthropic.com", "anthropic"
)
GEMINI = Provider(
    ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "GOOGLE_GEMINI_BASE_URL",
    "https://generativelanguage.googleapis.com",
    "gemini",
)


def provider_of(api: str | None) -> Provider:
    """Returns whose API this is. Open models are served over OpenAI's."""
    return {"anthropic-computer": ANTHROPIC, "gemini-computer": GEMINI}.get(api or "", OPENAI)


def api_needed_by(model: str) -> ModelApi | None:
    """Returns the API of a model whose name shows that it works with only one."""
    name = model.lower()
    if "computer-use" in name:
        return "gemini-computer" if "gemini" in name else "openai-computer"
    return "ui-tars" if "ui-tars" in name else None
