"""Chooses the agent that the settings or a stored run name, and starts it or connects to it."""

import shlex
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from importlib import import_module

from green_service.agents import AgentClient
from green_service.agents.bundled import BundledAgent
from green_service.agents.keys import AGENT_TOKEN, model_key, remember
from green_service.agents.scripted import FOLLOWERS, ScriptedAgent
from green_service.records.agent_settings import BUNDLED_AGENTS, AgentSettings, names_a_function
from green_service.records.config import Config
from green_service.records.plan import AgentRecord
from green_service.records.task import Task
from green_service.tasks.catalogue import drawn
from green_service.tasks.scripts import script_mistakes
from webassay.errors import InputError, did_you_mean
from webassay.models.addresses import storable
from webassay.models.apis import OPENAI, provider_of
from webassay.models.defaults import Role, replacement_notice
from webassay.protocol import NO_MODEL
from webassay.text import clip

_MODEL_AGENTS = ("auto", "model")


@dataclass(frozen=True)
class AgentAddress:
    """An agent that someone else has started."""

    url: str
    token: str | None = field(repr=False)


WhiteOptions = dict[str, str]
"""The options of `webassay white` that start a bundled agent or a command agent."""

AgentChoice = AgentAddress | WhiteOptions | AgentClient
"""An agent to connect to, an agent to start, or a client that is ready."""


def choose_agent(
    settings: AgentSettings, model_name: str | None, environ: Mapping[str, str]
) -> AgentChoice:
    """Returns the agent that the settings name. It starts nothing."""
    name = settings.agent
    if name in _MODEL_AGENTS:
        address_variable = provider_of(settings.model_api).address_variable
        options = {"model_name": model_name, "base_url": environ.get(address_variable)}
        options |= settings.model_options
        return {"agent": name} | {key: value for key, value in options.items() if value}
    if name in BUNDLED_AGENTS:
        return {"agent": name}
    if name in settings.agents:
        return settings.agents[name].white_options(name, model_name)
    if names_a_function(name):
        raise InputError(
            f"{name!r} would run code, so only --agent, a --config file of settings or a Python "
            "program can name it."
        )
    if "://" not in name:
        known = [*BUNDLED_AGENTS, *settings.agents]
        raise InputError(
            f"--agent takes an address such as http://127.0.0.1:8001, a function such as "
            f"my_agent.py:act, or one of: "
            f"{', '.join(known)}.{did_you_mean(name, known)}"
        )
    return AgentAddress(name, settings.agent_token)


def is_model_agent(choice: AgentChoice) -> bool:
    """Returns whether the choice is the bundled agent that takes a model's options."""
    return isinstance(choice, dict) and choice.get("agent") in _MODEL_AGENTS


def takes_a_model(choice: AgentChoice | None) -> bool:
    """Returns whether `model_name` chooses the agent's model, and is not just a label."""
    return isinstance(choice, dict) and (is_model_agent(choice) or "command" in choice)


def recorded_agent(
    record: AgentRecord, changes: AgentSettings, environ: Mapping[str, str]
) -> AgentChoice:
    """Returns the agent of a stored run, at the address that `changes` gives if it has moved.

    Raises InputError if a key from the environment would go to an address that it is not for.
    """
    has_moved = "agent" in changes.model_fields_set
    if has_moved and changes.agent in BUNDLED_AGENTS:
        _check_is_recorded(changes.agent, record)
        has_moved = False
    url = changes.agent if has_moved else record.url
    options = {} if url else _recorded_options(record, changes)
    if changes.base_url and not is_model_agent(options):
        raise InputError("--base-url has no effect: this run is not of the bundled model agent.")
    if url:
        if not has_moved and not changes.agent_token:
            AGENT_TOKEN.check_stored(url, environ)
        return AgentAddress(url, changes.agent_token or AGENT_TOKEN.value(environ) or None)
    if changes.base_url:
        options["base_url"] = changes.base_url
    elif "base_url" in options:
        key = model_key(options.get("model_api"))
        key.check_stored(options["base_url"], environ)
        options["base_url"] = key.restored(options["base_url"], environ)
    elif provider_of(options.get("model_api")) is not OPENAI:
        key = model_key(options["model_api"])
        key.check_stored(key.own_address(environ), environ)
    return options


def _check_is_recorded(name: str, record: AgentRecord) -> None:
    """Raises InputError unless the run is of this bundled agent, or of one that it stands for."""
    names = ("model", "baseline") if name == "auto" else (name,)
    if (record.bundled or {}).get("agent") not in names:
        raise InputError(
            f"This run is of {record.profile.name!r}, and not of the bundled agent {name!r}. "
            "One score cannot mix the two: start a new run."
        )


def _recorded_options(record: AgentRecord, changes: AgentSettings) -> WhiteOptions:
    """Returns the options that start a stored run's agent again.

    A stranger may have written the record, so it can neither give a command nor add options.
    """
    options = record.bundled
    if record.function:
        raise InputError(
            "This run's agent is a function, and a run's folder cannot choose what is run. Name it "
            f"again: --agent {shlex.quote(clip(record.function, 300))}"
        )
    if not options:
        raise InputError(
            "This run's agent was part of a Python program. Resume it from there, with "
            "green_service.resume."
        )
    if name := options.get("name"):
        if name not in changes.agents:
            raise InputError(
                f"This run is of the command agent {name!r}. Give the --config that names it."
            )
        return changes.agents[name].white_options(name, options.get("model_name"))
    allowed = {"model_name", *AgentSettings.settings()} - {"agent_token"}
    options = {key: value for key, value in options.items() if key in allowed}
    # Or WEBASSAY_MODEL_API, if it is set by now, would choose another.
    return {"model_api": "chat"} | options if options.get("agent") == "model" else options


def check_can_play(choice: AgentChoice, tasks: list[Task], config: Config) -> None:
    """Raises InputError if the choice is a bundled agent that cannot play these tasks."""
    name = choice.get("agent") if isinstance(choice, dict) else None
    if config.drive and name in BUNDLED_AGENTS:
        raise InputError("No bundled agent drives a browser. With --drive, give --agent.")
    if config.mcp and name in BUNDLED_AGENTS:
        raise InputError("No bundled agent is an MCP client. With --mcp, give --agent.")
    if name in FOLLOWERS:
        for task in tasks:
            if drawn(task, 0).solution is None:
                raise InputError(
                    f"The {name} agent follows a task's solution, and {task.name!r} has none."
                )
            if mistake := next(script_mistakes(task), None):
                raise InputError(f"The {name} agent cannot follow task {task.name!r}: {mistake}")


@asynccontextmanager
async def connect_agent(
    choice: AgentChoice, step_timeout: float, environ: Mapping[str, str]
) -> AsyncIterator[AgentClient]:
    """Gives a client for the agent. An agent that has to be started runs until the block ends."""
    if isinstance(choice, AgentAddress):
        agent = await _connect(choice)
        remember(choice.token, agent.record.url or choice.url, environ)
        yield agent
    elif not isinstance(choice, dict):
        yield choice
    elif (name := choice.get("agent", "")) in FOLLOWERS:
        yield ScriptedAgent(name, FOLLOWERS[name])
    else:
        with BundledAgent(choice, step_timeout, environ) as bundled:
            # The SDK takes a second to import, which passes while the agent's process loads.
            import_module("green_service.agents.remote")
            agent = await _connect(AgentAddress(await bundled.url(), bundled.token))
            agent.record.url = None
            agent.record.bundled = _options_to_record(choice, agent.record.profile.model)
            key = model_key(choice.get("model_api"))
            if "base_url" in choice or key.provider is not OPENAI:
                address = choice.get("base_url") or key.own_address(environ)
                remember(key.value(environ), address, environ)
            yield agent


async def _connect(address: AgentAddress) -> AgentClient:
    from green_service.agents.remote import RemoteAgent
    from green_service.agents.transport import AgentAccess

    return await RemoteAgent.connect(address.url, AgentAccess(address.token))


def default_model_warnings(choice: AgentChoice, record: AgentRecord) -> list[str]:
    """Returns a warning if the bundled agent was given no model, and had to use a later default."""
    if not isinstance(choice, dict) or "model_name" in choice:
        return []
    notice = replacement_notice(Role.AGENT, record.profile.model)
    return [notice] if notice else []


def _options_to_record(options: WhiteOptions, model: str | None) -> WhiteOptions:
    """Returns options that start the same agent again, whatever the environment then holds."""
    if "command" in options:  # It may hold a key, and a run's folder must not choose what is run.
        return {key: value for key, value in options.items() if key != "command"}
    if model is None or model.startswith(NO_MODEL):
        return {"agent": "baseline" if options["agent"] == "auto" else options["agent"]}
    recorded = options | {"agent": "model", "model_name": model}
    if "base_url" in recorded:
        # The host stays, or a resume would send this endpoint's key to the default one.
        recorded["base_url"] = storable(recorded["base_url"])
    return recorded
