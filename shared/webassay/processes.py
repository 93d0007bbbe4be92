"""Ending processes that we started."""

from collections.abc import Iterable
from contextlib import suppress

import psutil


def family(process: psutil.Process) -> list[psutil.Process]:
    """The process and its descendants, or nothing if it has ended."""
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


def kill_trees(roots: Iterable[psutil.Process]) -> None:
    """Kills by descent, since Chromium starts a process group of its own."""
    for process in {member for root in roots for member in family(root)}:
        with suppress(psutil.Error):
            process.kill()
