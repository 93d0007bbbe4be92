"""`webassay doctor`, which checks the install or an agent."""

import os
from collections.abc import AsyncIterator
from typing import Annotated

import typer

from green_service.cli import options as opt
from webassay.errors import WebassayError


def doctor(
    agent: Annotated[
        str | None, opt.agent("Check this A2A address or FILE.py:FUNCTION, by playing one step.")
    ] = None,
    agent_token: opt.AgentToken = None,
    install_browser: Annotated[
        bool,
        typer.Option("--install-browser", help="Install a browser, unless a current one works."),
    ] = False,
) -> None:
    """Check the install, or an agent, and name the cure for each problem."""
    import asyncio

    from green_service.cli import display
    from green_service.runs.diagnosis import Caution, check_agent, check_install

    async def report() -> None:
        findings: AsyncIterator[str | Caution]
        if agent:
            findings = check_agent(agent, agent_token, os.environ)
        else:
            findings = check_install(os.environ, install_browser)
        async for finding in findings:
            if isinstance(finding, Caution):
                display.say(f"warn  {finding.text}", "yellow")
            else:
                display.say(f"ok    {finding}")

    try:
        asyncio.run(report())
    except WebassayError as problem:
        display.say(f"FAIL  {problem}", "red")
        raise typer.Exit(1) from None
