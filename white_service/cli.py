"""Defines `webassay white`, which serves a bundled agent, a BrowserGym agent or a command.

Heavy imports wait until an agent is chosen, so that `--help` is instant.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable
from enum import StrEnum
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

import typer

from webassay.command import (
    CardUrl,
    Host,
    Port,
    Token,
    Tunnel,
    run_command,
    setting,
    show_server_log,
)
from webassay.errors import InputError
from webassay.flags import setting_flags
from webassay.installation import command_for_extra, has_extra
from webassay.models.apis import api_needed_by, provider_of
from webassay.models.defaults import Role, replacement_notice
from webassay.settings import read_variables
from white_service.model.settings import ModelAgentSettings

if TYPE_CHECKING:
    from webassay import Agent, AgentProfile

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


class AgentKind(StrEnum):
    """The values of `--agent`."""

    AUTO = "auto"
    MODEL = "model"
    BASELINE = "baseline"
    NOOP = "noop"


def _command_option(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Command agent", show_default=False)


@app.command()
@setting_flags(ModelAgentSettings.settings().values())
def white(
    flags: dict[str, Any],
    host: Host = "127.0.0.1",
    port: Port = 8001,
    card_url: CardUrl = None,
    token: Token = None,
    tunnel: Tunnel = False,
    agent: Annotated[
        AgentKind,
        typer.Option(help="auto is the model agent given a key or base URL, else baseline."),
    ] = AgentKind.AUTO,
    agent_class: Annotated[
        str | None, typer.Option(help="Serve a BrowserGym Agent: module:Class or file.py:Class.")
    ] = None,
    command: Annotated[
        str | None, _command_option("Serve this command, which drives the browser or uses MCP.")
    ] = None,
    name: Annotated[str, _command_option("Its name in results.")] = "",
    provider: Annotated[str, _command_option("Its model's provider, for the record.")] = "",
    browser_tool: Annotated[str, _command_option("Its browser tool, for the record.")] = "",
    a2a_server: Annotated[
        bool, typer.Option("--a2a-server", help="No effect: it always serves A2A.")
    ] = False,
    exit_with_stdin: Annotated[bool, typer.Option("--exit-with-stdin", hidden=True)] = False,
) -> None:
    """Serve a web agent over A2A. Each model agent flag is also a variable: WEBASSAY_MODEL_NAME."""
    show_server_log(os.environ)
    if exit_with_stdin:
        threading.Thread(target=_exit_when_stdin_closes, daemon=True).start()
    settings = _model_settings(flags)
    key_variable = provider_of(settings.model_api).key_variable(os.environ)
    api_key = setting("WEBASSAY_MODEL_API_KEY") or setting(key_variable)
    model_name = settings.model_name if "model_name" in settings.model_fields_set else ""
    choices = [bool(agent_class), command is not None, agent is not AgentKind.AUTO]
    if choices.count(True) > 1:
        raise InputError("Give only one of --agent, --agent-class and --command.")
    if not any(choices):
        has_model = api_key or model_name or settings.base_url or settings.model_api
        agent = AgentKind.MODEL if has_model else AgentKind.BASELINE
        if agent is AgentKind.BASELINE:
            print(_BASELINE_NOTICE, file=sys.stderr)

    make_agent: Callable[[], Agent]
    profile: AgentProfile
    if command is not None:
        from white_service.command.setup import command_agents

        if not token and (tunnel or host not in ("127.0.0.1", "localhost", "::1")):
            raise InputError(_OPEN_COMMAND)
        labels = {"model": model_name, "provider": provider, "browser_tool": browser_tool}
        make_agent, profile = command_agents(command, name, labels, os.environ)
    elif agent_class:
        if not find_spec("browsergym"):
            raise InputError(_NO_BROWSERGYM)
        from white_service.adapter import adapt

        make_agent, profile = adapt(agent_class)
    elif agent is AgentKind.MODEL:
        make_agent, profile = _model_agents(settings, api_key)
    elif agent is AgentKind.NOOP:
        from white_service.noop import NoopAgent

        make_agent, profile = NoopAgent, NoopAgent.profile
    else:
        from white_service.baseline.agent import BaselineAgent

        make_agent, profile = BaselineAgent, BaselineAgent.profile

    from webassay import serve_agent

    serve_agent(
        make_agent, profile, host=host, port=port, card_url=card_url, token=token, tunnel=tunnel
    )


def _model_settings(flags: dict[str, Any]) -> ModelAgentSettings:
    """Validates the model agent's flags, over its variables. A blank one counts as not given."""
    values: dict[str, Any] = read_variables(ModelAgentSettings.settings())
    for name, flag in flags.items():
        values[name] = flag.strip() if isinstance(flag, str) else flag
    address_variable = provider_of(values.get("model_api")).address_variable
    values["base_url"] = values.get("base_url") or setting(address_variable) or ""
    given = {name: value for name, value in values.items() if value != ""}
    return ModelAgentSettings.from_values(given)


def _model_agents(
    settings: ModelAgentSettings, api_key: str | None
) -> tuple[Callable[[], "Agent"], "AgentProfile"]:
    """Sets up the named model, or else the first default that the endpoint serves."""
    provider = provider_of(settings.model_api)
    if not api_key and not settings.base_url:
        raise InputError(_NO_ENDPOINT.format(key=provider.key_variables[0]))
    # Every model agent uses these packages, so each provider's extra holds them too.
    if not has_extra("openai"):
        raise InputError(_NO_SDK.format(command=command_for_extra(provider.extra)))
    from white_service.model.setup import model_agents, served_default

    # This comes first, so that a bad setting is refused before any request is sent.
    agents = model_agents(settings, api_key, os.environ)
    needed = api_needed_by(settings.model_name)
    if needed and settings.model_api is None:
        print(f"{settings.model_name} is made for --model-api {needed}.", file=sys.stderr)
    if "model_name" not in settings.model_fields_set:
        served = served_default(settings.base_url, api_key, os.environ)
        if notice := replacement_notice(Role.AGENT, served):
            print(notice, file=sys.stderr)
            settings = settings.model_copy(update={"model_name": served})
            agents = model_agents(settings, api_key, os.environ)
    return agents


_BASELINE_NOTICE = (
    "No model is configured, so the rule-based baseline plays. "
    "To use a model, set OPENAI_API_KEY or give --base-url."
)
_NO_BROWSERGYM = (
    "--agent-class serves a BrowserGym agent, and BrowserGym is not installed here. Install "
    "webassay in that agent's environment. To serve any other agent, call webassay.serve_agent."
)
_NO_SDK = "The model agent needs packages that are missing or too old here. Run: {command}"
_OPEN_COMMAND = (
    "Whoever can reach this server can give the command any goal. "
    "Beyond loopback, set WEBASSAY_TOKEN."
)
_NO_ENDPOINT = (
    "The model agent needs a key or an endpoint. Set {key}, "
    "or give --base-url for a local server, such as http://127.0.0.1:11434/v1"
)


def _exit_when_stdin_closes() -> None:
    """Stops this server when the process that started it ends, even by SIGKILL."""
    # Not sys.stdin: a daemon thread that holds its lock aborts the interpreter's shutdown.
    while os.read(0, 4096):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


def main() -> None:
    """Runs the command with this process's arguments."""
    run_command(app, sys.argv[1:], "webassay white")
