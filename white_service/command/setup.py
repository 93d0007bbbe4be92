"""Checks the command that `--command` gives, and makes its agent and its card's profile."""

import os
import shlex
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from webassay.errors import InputError
from webassay.protocol import AgentProfile
from white_service.command.agent import CommandAgent

_SHELL_WORDS = {"|", "||", "&&", ";", "&", ">", ">>", "<", "2>&1"}


def command_agents(
    command: str, name: str, labels: Mapping[str, str], environ: Mapping[str, str]
) -> tuple[Callable[[], CommandAgent], AgentProfile]:
    """Returns the function that gives each episode its agent, and the profile. Raises InputError."""
    words = _read_command(command)
    for label, value in labels.items():
        if not value and f"{{{label}}}" in command:
            raise InputError(
                f"The command holds {{{label}}}, and no {label.replace('_', ' ')} was given."
            )
    agent = CommandAgent(words, labels, environ)
    about = [f"{label.replace('_', ' ')}: {value}" for label, value in labels.items() if value]
    uses_mcp = "mcp_url" in command.lower()
    kind = (
        "A command that uses the browser's MCP tools"
        if uses_mcp
        else "A command that drives the browser"
    )
    profile = AgentProfile(
        name=name or Path(words[0]).name,
        description="; ".join([kind, *about]),
        model=labels["model"][:200] or None,
        observe=["axtree"],
        drive=not uses_mcp,
        mcp=uses_mcp or None,
    )
    return lambda: agent, profile


def _read_command(text: str) -> list[str]:
    """Returns the command's words, with paths made absolute, since it runs in another folder."""
    try:
        program, *arguments = shlex.split(text)
    except ValueError as error:
        problem = error if text.strip() else "It is empty"
        raise InputError(f"The command cannot be read. {problem}.") from None
    found = shutil.which(Path(program).expanduser())
    if not found:
        raise InputError(
            f"The command {program!r} was not found. Install it, or give its full path."
        )
    if shell_words := _SHELL_WORDS.intersection(arguments):
        raise InputError(
            f"No shell runs the command, so {min(shell_words)!r} cannot work. Put it in a script."
        )
    paths = [os.path.abspath(a) if os.path.isfile(a) else a for a in arguments]  # noqa: PTH100, PTH113
    return [os.path.abspath(found), *paths]  # noqa: PTH100
