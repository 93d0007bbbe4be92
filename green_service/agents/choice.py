"""From an agent's settings to an agent that answers."""

from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack, asynccontextmanager
from typing import Any

from green_service.agents import AgentClient
from green_service.agents.bundled import BundledAgent
from green_service.agents.commands import read_commands
from green_service.agents.keys import MODEL_KEY, remember
from green_service.agents.scripted import FOLLOWERS, ScriptedAgent
from green_service.records.config import Config
from green_service.records.plan import AgentRecord
from green_service.records.task import Task
from green_service.tasks.catalogue import drawn
from webassay.errors import InputError, did_you_mean
from webassay.models.addresses import storable
from webassay.models.defaults import Role, replacement_notice
from webassay.protocol import NO_MODEL

MODEL_OPTIONS = ("model_name", "base_url", "temperature", "reasoning_effort", "max_output_tokens")
"""Passed on to the bundled agent."""
BUNDLED = ("auto", "model", "baseline", "noop", *FOLLOWERS)

AgentChoice = str | dict[str, str]
"""An address, or the options that start a bundled agent."""


def choose_agent(
    settings: Mapping[str, Any], warnings: list[str], environ: Mapping[str, str]
) -> AgentChoice:
    agent = str(settings.get("agent", "auto"))
    model = {key: str(settings[key]) for key in MODEL_OPTIONS if key in settings}
    commands = read_commands(settings.get("agents"), BUNDLED)
    if agent in ("auto", "model"):
        model.setdefault("base_url", environ.get("OPENAI_BASE_URL", ""))
        return {"agent": agent} | {key: value for key, value in model.items() if value}
    if unused := sorted(model.keys() - {"model_name"}):
        warnings.append(f"Ignored {', '.join(unused)}, which only the bundled model agent takes.")
    if agent in BUNDLED:
        return {"agent": agent}
    if agent in commands:
        return commands[agent].options(agent, model.get("model_name"))
    if "://" not in agent:
        known = [*BUNDLED, *commands]
        raise InputError(
            f"--agent takes an address such as http://127.0.0.1:8001, or one of: "
            f"{', '.join(known)}.{did_you_mean(agent, known)}"
        )
    return agent


def recorded_agent(record: AgentRecord, settings: Mapping[str, Any]) -> AgentChoice:
    """The agent of a stored run. A command agent's command comes from the settings again."""
    options = record.bundled or {}
    if name := options.get("name"):
        if name not in (commands := read_commands(settings.get("agents"), BUNDLED)):
            raise InputError(
                f"This run is of the command agent {name!r}. Give the --config that names it."
            )
        return commands[name].options(name, options.get("model_name"))
    if not (record.url or options):
        raise InputError("This run's agent was part of a Python program. Play it again from there.")
    return record.url or {k: v for k, v in options.items() if k in ("agent", *MODEL_OPTIONS)}


def check_can_play(choice: AgentChoice, tasks: list[Task], config: Config) -> None:
    if config.drive and isinstance(choice, dict) and choice.get("agent") in BUNDLED:
        raise InputError("No bundled agent drives a browser. With --drive, give --agent.")
    if (follower := _follower(choice)) and (
        unsolved := [t.name for t in tasks if drawn(t, 0).solution is None]
    ):
        raise InputError(
            f"The {follower} agent follows a task's solution, and {unsolved[0]!r} has none."
        )


@asynccontextmanager
async def started(
    choice: AgentChoice, token: str | None, config: Config, environ: Mapping[str, str]
) -> AsyncIterator[AgentClient]:
    """A bundled agent starts first, and loads while the A2A SDK is imported."""
    if follower := _follower(choice):
        yield ScriptedAgent(follower, FOLLOWERS[follower])
        return
    with ExitStack() as stack:
        bundled = None
        if isinstance(choice, dict):
            bundled = stack.enter_context(BundledAgent(choice, config.step_timeout, environ))
        from green_service.agents.remote import RemoteAgent
        from green_service.agents.transport import AgentAccess

        url, token = (await bundled.url(), bundled.token) if bundled else (str(choice), token)
        agent = await RemoteAgent.connect(url, AgentAccess(token))
        if isinstance(choice, dict):
            agent.record.url = None
            agent.record.bundled = _to_record(choice, agent.record.profile.model)
            if "base_url" in choice:
                remember(MODEL_KEY.value(environ), choice["base_url"], environ)
        else:
            remember(token, agent.url, environ)
        yield agent


def default_model_warnings(choice: AgentChoice, record: AgentRecord) -> list[str]:
    """Says so if the bundled agent was given no model, and had to use a later default."""
    if isinstance(choice, str) or "model_name" in choice:
        return []
    notice = replacement_notice(Role.AGENT, record.profile.model)
    return [notice] if notice else []


def _follower(choice: AgentChoice) -> str | None:
    return next((name for name in FOLLOWERS if choice == {"agent": name}), None)


def _to_record(options: dict[str, str], model: str | None) -> dict[str, str]:
    """Options that start the same agent again, whatever the environment then holds."""
    if "command" in options:  # It may hold a key, and a run's folder must not choose what is run.
        return {key: value for key, value in options.items() if key != "command"}
    if model is None or model.startswith(NO_MODEL):
        return {"agent": "baseline" if options["agent"] == "auto" else options["agent"]}
    recorded = options | {"agent": "model", "model_name": model}
    if "base_url" in recorded:
        # The host stays, or a resume would send this endpoint's key to the default one.
        recorded["base_url"] = storable(recorded["base_url"])
    return recorded
