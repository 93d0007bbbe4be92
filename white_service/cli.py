"""Defines `webassay white`, which serves a bundled agent, a BrowserGym agent or a command.

Heavy imports wait until an agent is chosen, so that `--help` is instant.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable
from enum import StrEnum
from functools import partial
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
from webassay.models.defaults import Role, default_model, replacement_notice

if TYPE_CHECKING:
    from webassay import Agent, AgentProfile

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


class AgentKind(StrEnum):
    """The values of `--agent`."""

    AUTO = "auto"
    MODEL = "model"
    BASELINE = "baseline"
    NOOP = "noop"


def _model_option(flag: str, help: str, metavar: str | None = None) -> Any:
    """Returns an option of the model agent, whose variable is named after its flag."""
    variable = "WEBASSAY_" + flag.partition("/")[0].removeprefix("--").replace("-", "_").upper()
    panel = "Model agent (each also as a variable, such as WEBASSAY_MODEL_NAME)"
    return typer.Option(
        flag, envvar=variable, show_envvar=False, help=help, rich_help_panel=panel, metavar=metavar
    )


def _command_option(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Command agent", show_default=False)


@app.command()
def white(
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
        str | None, _command_option("Serve this command, which drives the browser itself.")
    ] = None,
    name: Annotated[str, _command_option("Its name in results.")] = "",
    provider: Annotated[str, _command_option("Its model's provider, for the record.")] = "",
    browser_tool: Annotated[str, _command_option("Its browser tool, for the record.")] = "",
    model_name: Annotated[
        str | None, _model_option("--model-name", f"Default: {default_model(Role.AGENT)}.")
    ] = None,
    base_url: Annotated[
        str | None,
        _model_option("--base-url", "An OpenAI-compatible endpoint. Default: OPENAI_BASE_URL."),
    ] = None,
    temperature: Annotated[
        float | None, _model_option("--temperature", "Sent only if given.")
    ] = None,
    reasoning_effort: Annotated[
        str | None, _model_option("--reasoning-effort", "Such as low or high. Sent only if given.")
    ] = None,
    max_output_tokens: Annotated[
        int | None, _model_option("--max-output-tokens", "For one answer. Sent only if given.")
    ] = None,
    max_prompt_tokens: Annotated[
        int, _model_option("--max-prompt-tokens", "Trim history and page to about this size.")
    ] = 40_000,
    model_timeout: Annotated[
        float | None, _model_option("--model-timeout", "Seconds for one step. Default: 110.")
    ] = None,
    use_axtree: Annotated[
        bool, _model_option("--use-axtree/--no-use-axtree", "Show the accessibility tree.")
    ] = True,
    use_html: Annotated[
        bool | None,
        _model_option(
            "--use-html/--no-use-html", "Show the HTML. Default: if the tree has no ids."
        ),
    ] = None,
    use_screenshot: Annotated[
        bool, _model_option("--use-screenshot/--no-use-screenshot", "Show a screenshot.")
    ] = False,
    chat_mode: Annotated[
        bool, _model_option("--chat-mode/--no-chat-mode", "Follow the chat, not one fixed goal.")
    ] = False,
    max_cost: Annotated[
        float | None, _model_option("--max-cost", "Stop after spending this.", metavar="USD")
    ] = None,
    max_tokens: Annotated[
        int | None, _model_option("--max-tokens", "Stop after using this many tokens in all.")
    ] = None,
    a2a_server: Annotated[
        bool, typer.Option("--a2a-server", help="No effect: it always serves A2A.")
    ] = False,
    exit_with_stdin: Annotated[bool, typer.Option("--exit-with-stdin", hidden=True)] = False,
) -> None:
    """Serve a web agent over A2A."""
    show_server_log(os.environ)
    if exit_with_stdin:
        threading.Thread(target=_exit_when_stdin_closes, daemon=True).start()
    api_key = setting("WEBASSAY_MODEL_API_KEY") or setting("OPENAI_API_KEY")
    base_url = (base_url or "").strip() or setting("OPENAI_BASE_URL")
    model_name = (model_name or "").strip() or None
    choices = [bool(agent_class), command is not None, agent is not AgentKind.AUTO]
    if choices.count(True) > 1:
        raise InputError("Give only one of --agent, --agent-class and --command.")
    if not any(choices):
        agent = AgentKind.MODEL if api_key or base_url or model_name else AgentKind.BASELINE
        if agent is AgentKind.BASELINE:
            print(_BASELINE_NOTICE, file=sys.stderr)

    make_agent: Callable[[], Agent]
    profile: AgentProfile
    if command is not None:
        from white_service.command.setup import command_agents

        if not token and (tunnel or host not in ("127.0.0.1", "localhost", "::1")):
            raise InputError(_OPEN_COMMAND)
        labels = {"model": model_name or "", "provider": provider, "browser_tool": browser_tool}
        make_agent, profile = command_agents(command, name, labels, os.environ)
    elif agent_class:
        from white_service.adapter import adapt

        make_agent, profile = adapt(agent_class)
    elif agent is AgentKind.MODEL:
        if not api_key and not base_url:
            raise InputError(_NO_ENDPOINT)
        from white_service.model.setup import model_agents, served_default

        model_agents_for = partial(
            model_agents,
            api_key,
            os.environ,
            base_url=base_url,
            temperature=temperature,
            reasoning_effort=reasoning_effort or None,
            max_output_tokens=max_output_tokens,
            timeout=model_timeout,
            max_prompt_tokens=max_prompt_tokens,
            use_axtree=use_axtree,
            use_html=use_html,
            use_screenshot=use_screenshot,
            chat_mode=chat_mode,
            max_cost=max_cost,
            max_tokens=max_tokens,
        )
        # This comes first, so that a bad setting is refused before any request is sent.
        make_agent, profile = model_agents_for(model_name=model_name)
        if not model_name:
            served = served_default(api_key, base_url, os.environ)
            if notice := replacement_notice(Role.AGENT, served):
                print(notice, file=sys.stderr)
                make_agent, profile = model_agents_for(model_name=served)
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


_BASELINE_NOTICE = (
    "No model is configured, so the rule-based baseline plays. "
    "To use a model, set OPENAI_API_KEY or give --base-url."
)
_OPEN_COMMAND = (
    "Whoever can reach this server can give the command any goal. "
    "Beyond loopback, set WEBASSAY_TOKEN."
)
_NO_ENDPOINT = (
    "The model agent needs a key or an endpoint. Set OPENAI_API_KEY, "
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
