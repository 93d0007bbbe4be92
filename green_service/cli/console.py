"""`webassay console`, which serves the web console."""

import os
from pathlib import Path
from typing import Annotated

import typer

from green_service.cli import options as opt
from green_service.records.agent_settings import AgentSettings
from green_service.runs.settings import read_command_agents
from webassay.command import Port, Token


def console(
    # Not WEBASSAY_HOST, which makes green public.
    host: Annotated[str, typer.Option(help="Any but loopback needs --token.")] = "127.0.0.1",
    port: Port = 8365,
    out: opt.Out = Path("results"),
    token: Token = None,
    allow_host: Annotated[
        opt.Names, typer.Option(help="Another name that the console is reached by. Needs --token.")
    ] = None,
    parallel: Annotated[int, typer.Option(min=1, max=64, help="Queued runs to play at once.")] = 1,
    config: opt.AgentsFile = None,
) -> None:
    """Start, watch and study runs in a browser."""
    from green_service.console.context import CommandAgents
    from green_service.console.guard import AccessRules
    from green_service.console.serving import serve_console

    commands = AgentSettings.from_values(read_command_agents(config)).agents
    access = AccessRules(host, token, tuple(allow_host or ()))
    serve_console(access, port, out, parallel, os.environ, CommandAgents(config, commands))
