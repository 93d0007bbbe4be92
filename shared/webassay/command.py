"""Holds what both services' command lines share: server options, start-up and the log.

It imports nothing heavy, so that `--help` is instant.
"""

import errno
import gc
import logging
import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from webassay.errors import InputError, WebassayError
from webassay.redaction import hide_secrets_in_the_log
from webassay.text import printable

Host = Annotated[str, typer.Option(envvar="WEBASSAY_HOST", help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 picks a free one.")]
CardUrl = Annotated[
    str | None,
    typer.Option(
        envvar="WEBASSAY_CARD_URL",
        help="The address that the card advertises. Default: the one that each caller used.",
    ),
]
Token = Annotated[
    str | None, typer.Option(envvar="WEBASSAY_TOKEN", help="Callers must send this bearer token.")
]
Tunnel = Annotated[
    bool, typer.Option("--tunnel", help="Start a cloudflared quick tunnel, and advertise it.")
]


def new_app(help: str) -> typer.Typer:
    """Returns an empty command line with webassay's conventions."""
    return typer.Typer(
        help=help,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,  # they would print local variables, keys among them
        context_settings={"help_option_names": ["--help", "-h"]},
    )


def run_command(app: typer.Typer, arguments: Sequence[str], name: str) -> None:
    """Loads `.env`, runs the command, and turns our errors into a message and an exit status."""
    # At its default threshold, the garbage collector keeps rescanning the pages held in memory.
    gc.set_threshold(20_000)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    hide_secrets_in_the_log()
    try:
        _load_dotenv(Path(".env"))
        # The A2A SDK's tracing wraps every call, and loads OpenTelemetry to do it.
        os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")
        app(with_dashes(arguments), prog_name=name)
    except WebassayError as error:
        print(printable(str(error)), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        print("The disk is full. Free some space, and try again.", file=sys.stderr, flush=True)
        os._exit(1)  # An ordinary exit would try to write what is left of standard output.


def show_server_log(environ: Mapping[str, str]) -> None:
    """Shows our own packages' log from `info` up, or from the level that WEBASSAY_LOG names.

    Libraries stay at `warning`, since they log each request at `info`. Raises InputError.
    """
    level = environ.get("WEBASSAY_LOG", "").strip().upper() or "INFO"
    if level not in logging.getLevelNamesMapping():
        raise InputError("WEBASSAY_LOG must be DEBUG, INFO, WARNING or ERROR.")
    for package in ("webassay", "green_service", "white_service"):
        logging.getLogger(package).setLevel(level)


def with_dashes(arguments: Sequence[str]) -> list[str]:
    """Returns the arguments with each flag spelled with dashes: `--max_steps` as `--max-steps`."""
    flag = re.compile(r"^--[\w-]+")
    return [flag.sub(lambda found: found[0].replace("_", "-"), word) for word in arguments]


def setting(name: str) -> str | None:
    """Returns an environment variable, or None if it is blank, as compose passes an unset one."""
    return os.environ.get(name, "").strip() or None


def _load_dotenv(path: Path) -> None:
    if not path.is_file():
        return
    from socket import gethostname

    from dotenv import dotenv_values, load_dotenv

    try:
        utf16 = path.read_bytes().startswith((b"\xff\xfe", b"\xfe\xff"))
        encoding = "utf-16" if utf16 else "utf-8-sig"
        # The file may use ${HOSTNAME}.
        # A container exports its own name as HOSTNAME, and a shell sets it without exporting it.
        from_file = dotenv_values(path, encoding=encoding).get("HOSTNAME")
        os.environ["HOSTNAME"] = from_file or os.environ.get("HOSTNAME") or gethostname()
        load_dotenv(path, encoding=encoding)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path.resolve()}: {error}. Save it as UTF-8.") from None
