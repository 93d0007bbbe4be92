"""`webassay doctor`."""

from typing import Annotated

import typer

from green_service.cli import options as opt
from webassay.errors import WebassayError


def doctor(
    agent: Annotated[
        str | None, opt.agent("Check this A2A agent: read its card and play one step.")
    ] = None,
    agent_token: opt.AgentToken = None,
    install_browser: Annotated[
        bool, typer.Option("--install-browser", help="Install a browser if none is found.")
    ] = False,
) -> None:
    """Check the install, or an agent, and name the cure for each problem."""
    import asyncio
    import os

    from green_service.cli import checkup, display

    async def report() -> bool:
        checks = (
            checkup.of_agent(agent, agent_token, os.environ)
            if agent
            else checkup.of_install(os.environ, install_browser)
        )
        try:
            async for finding in checks:
                display.say(f"ok    {finding}")
        except WebassayError as problem:
            display.say(f"FAIL  {problem}", "red")
            return False
        return True

    if not asyncio.run(report()):
        raise typer.Exit(1)
