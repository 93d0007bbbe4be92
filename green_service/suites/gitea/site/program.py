"""Finds Gitea, and the git that it needs."""

import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from webassay.errors import InputError

_INSTALLED = Path(sys.prefix) / "gitea" / "bin"
"""Where `make install-bm-gitea` puts Gitea."""


def find_gitea() -> Path:
    """Returns the path of Gitea's program. Raises InputError if it or git is missing."""
    chosen = os.environ.get("WEBASSAY_GITEA")
    found = shutil.which(chosen or "gitea", path=search_path())
    if chosen and not found:
        raise InputError(f"WEBASSAY_GITEA is {chosen!r}, which is not a program that can be run.")
    if not found:
        raise InputError(
            "Gitea is not installed. Run: make install-bm-gitea "
            "(or put gitea on PATH, or set WEBASSAY_GITEA to it)."
        )
    if not shutil.which("git", path=search_path()):
        raise InputError("Gitea needs git, which is not on PATH. Install git.")
    return Path(found).resolve()


def search_path() -> str:
    """Returns PATH, followed by the folder in which the Makefile installs Gitea."""
    return os.pathsep.join([*os.get_exec_path(), str(_INSTALLED)])


@cache
def version_of(program: Path) -> str:
    """Returns Gitea's version. Raises InputError if the program is something else."""
    result = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    found = re.match(r"gitea version (\S+)", result.stdout, re.IGNORECASE)
    if not found:
        raise InputError(f"{program} is not Gitea. Set WEBASSAY_GITEA, or: make install-bm-gitea")
    return found[1]
