"""Command agents that a settings file names."""

import shlex
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter

from webassay.errors import InputError, validating

Label = Annotated[str, Field(min_length=1, max_length=200)]


def _one_line(command: Any) -> Any:
    return shlex.join(map(str, command)) if isinstance(command, list) else command


class CommandAgentSettings(
    BaseModel, extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True
):
    command: Annotated[str, BeforeValidator(_one_line), Field(pattern=r"\S", max_length=20_000)]
    provider: Label | None = None
    model: Label | None = None
    browser_tool: Label | None = None

    def options(self, name: str, model: str | None) -> dict[str, str]:
        """For `webassay white`."""
        given = self.model_dump(exclude={"model"}) | {
            "name": name,
            "model_name": model or self.model,
        }
        return {key: value for key, value in given.items() if value}


_NAMED = TypeAdapter(
    dict[Annotated[str, Field(pattern=r"^\w[\w.+-]{0,79}$")], CommandAgentSettings]
)


def read_commands(given: Any, taken: tuple[str, ...]) -> dict[str, CommandAgentSettings]:
    """From a settings file's `agents`."""
    with validating("Bad setting under 'agents'. {problems}."):
        agents = _NAMED.validate_python(given or {})
    if clash := agents.keys() & set(taken):
        raise InputError(f"'agents' names {min(clash)!r}, which is a bundled agent. Rename it.")
    return agents
