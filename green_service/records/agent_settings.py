"""The settings that choose the agent under test."""

import shlex
from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, field_validator

from webassay.models.options import ModelOptions
from webassay.settings import Section, Setting

BUNDLED_AGENTS = ("auto", "model", "baseline", "noop", "oracle", "careless")

_Label = Annotated[str, Field(min_length=1, max_length=200)]
_AgentName = Annotated[str, Field(pattern=r"^\w[\w.+-]{0,79}$")]
_agent = partial(Setting, Section.AGENT)


def names_a_function(agent: object) -> bool:
    """Returns whether a value of `agent` has the form `FILE.py:NAME` or `module:NAME`."""
    source, _, name = str(agent).rpartition(":")
    return bool(source) and "://" not in source and name.isidentifier()


def _as_one_line(command: Any) -> Any:
    return shlex.join(map(str, command)) if isinstance(command, list) else command


class CommandAgentSettings(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    """An agent that is a command line, such as a coding agent with a browser tool."""

    command: Annotated[str, BeforeValidator(_as_one_line), Field(pattern=r"\S", max_length=20_000)]
    provider: _Label | None = None
    model: _Label | None = None
    browser_tool: _Label | None = None

    def white_options(self, name: str, model: str | None) -> dict[str, str]:
        """Returns the options with which `webassay white` serves this agent."""
        options = self.model_dump(exclude={"model"})
        options |= {"name": name, "model_name": model or self.model}
        return {key: value for key, value in options.items() if value}


class AgentSettings(ModelOptions, frozen=True, coerce_numbers_to_str=True):
    """Names the agent, and holds the options of the bundled model agent."""

    agent: Annotated[
        str,
        _agent(
            "Agent",
            "An A2A address, FILE.py:FUNCTION, baseline, oracle, careless, noop, or a command "
            "agent's name.",
            "the model agent if OPENAI_API_KEY or OPENAI_BASE_URL is set, else the baseline",
        ),
    ] = "auto"
    agent_token: Annotated[
        str | None,
        Field(repr=False),
        _agent("Its token, if it has one", "A bearer token for that address.", is_secret=True),
    ] = None
    agents: dict[_AgentName, CommandAgentSettings] = {}
    """The command agents, by name. They have no flag and no variable: only a file names them."""

    @field_validator("agents")
    @classmethod
    def _refuse_bundled_names(cls, agents: dict[str, Any]) -> dict[str, Any]:
        if clash := agents.keys() & set(BUNDLED_AGENTS):
            raise ValueError(f"{min(clash)!r} is a bundled agent. Rename it")
        return agents

    @property
    def model_options(self) -> dict[str, str]:
        """The options that were given for the bundled model agent."""
        given = self.model_dump(include=set(ModelOptions.model_fields), exclude_none=True)
        return {name: str(value) for name, value in given.items()}
