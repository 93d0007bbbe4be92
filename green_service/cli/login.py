"""`webassay login`, which saves a signed-in browser state for a private site."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from webassay.errors import InputError


def login(
    url: Annotated[str, typer.Argument(help="The page to sign in on.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", "--storage-state", help="Where to save the state.")
    ] = Path("storage-state.json"),
    self_signed: Annotated[
        bool, typer.Option("--self-signed", help="Accept any certificate.")
    ] = False,
) -> None:
    """Sign in by hand once, and save the browser's state for --storage-state."""
    from green_service.tasks.formats.native import whole_address
    from green_service.workers.browsers import find_browser

    try:
        url = whole_address(url, "URL")
    except ValueError as problem:
        raise InputError(f"{problem}.") from None
    if output.is_dir() or not os.access(output.absolute().parent, os.W_OK):
        raise InputError(f"Cannot write {output}. Choose another --output.")
    window = [sys.executable, "-P", "-m", "green_service.browser.login"]
    arguments = [find_browser(os.environ, windowed=True), url, str(output)]
    arguments.append("yes" if self_signed else "")
    if subprocess.run([*window, *arguments], check=False).returncode:
        raise typer.Exit(1)
    print(f"Saved {output}. It is as secret as a password. Use it with: --storage-state {output}")
