"""The `webassay` command of the light distribution, which has only `webassay white`."""

import sys

from webassay.command import run_command
from webassay.installation import own_distribution
from white_service.cli import app

_ONLY_WHITE = """\
This is webassay's light distribution, which serves an agent and has no browser.
Its one command is: webassay white (see webassay white --help)
To run tasks, install the main distribution in another environment (docs/guides/install.md)."""


def main() -> None:
    """Runs the command with this process's arguments."""
    match sys.argv[1:]:
        case ["white", *arguments]:
            run_command(app, arguments, "webassay white")
        case ["--version"]:
            print(f"webassay {own_distribution().version} (light)")
        case [] | ["--help"] | ["-h"]:
            print(_ONLY_WHITE)
        case _:
            print(_ONLY_WHITE, file=sys.stderr)
            sys.exit(2)
