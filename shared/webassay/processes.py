"""Starts and ends child processes, so that none of their descendants is left behind."""

import os
import signal
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE
from typing import Any

import psutil

from webassay.errors import InputError

_STOP_SECONDS = 3
# This shell ends its process group when our end of its input closes, as it does even on SIGKILL.
_WATCHER = f"trap '' TERM HUP; read _; kill -s TERM 0; sleep {_STOP_SECONDS}; kill -s KILL 0"


def process_tree(process: psutil.Process) -> list[psutil.Process]:
    """Returns the process and its descendants, or nothing if it has ended."""
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


def kill_trees(roots: Iterable[psutil.Process]) -> None:
    """Kills these processes and their descendants.

    Killing a process group would miss Chromium, which starts a group of its own.
    """
    for process in {member for root in roots for member in process_tree(root)}:
        with suppress(psutil.Error):  # It has ended already.
            process.kill()


@contextmanager
def tied_process(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Starts a program that ends, with its children, when the block or this process does."""
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHER], stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0
    ) as watcher:
        try:
            process = subprocess.Popen(command, stdin=DEVNULL, process_group=watcher.pid, **options)
        except OSError as error:
            _signal_group(watcher.pid, signal.SIGKILL)
            raise InputError(f"Cannot start {command[0]}: {error.strerror}.") from None
        root = psutil.Process(process.pid)
        try:
            yield process
        finally:
            members = process_tree(root)
            _signal_group(watcher.pid, signal.SIGTERM)
            psutil.wait_procs(members, _STOP_SECONDS)
            _signal_group(watcher.pid, signal.SIGKILL)


def _signal_group(group: int, number: signal.Signals) -> None:
    with suppress(OSError):  # The group has ended already.
        os.killpg(group, number)
