"""`python -m green_service`: the `webassay` command, and its flag-only spellings."""

import sys

from green_service.cli import main
from webassay.command import with_dashes

arguments = with_dashes(sys.argv[1:])
if "--a2a-server" in arguments:
    arguments = ["green", *(argument for argument in arguments if argument != "--a2a-server")]
elif (
    arguments and arguments[0].startswith("-") and arguments[0] not in ("--help", "-h", "--version")
):
    arguments = ["run", *arguments]
main(arguments)
