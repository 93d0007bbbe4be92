"""Runs a command, and leaves none of its descendants: `python supervisor.py PROGRAM ARGUMENT...`.

They are killed when the command ends, on SIGTERM, and when this process's parent dies.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil

from webassay.processes import kill_trees

_ADOPT_ORPHANS = 36  # Linux's PR_SET_CHILD_SUBREAPER


def main(command: list[str]) -> int:
    """Runs the command, kills what it leaves behind, and returns its status as a shell would."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
    parent = os.getppid()
    stopped = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    try:
        child = subprocess.Popen(command, process_group=0)
    except OSError as error:
        print(f"{command[0]} cannot be run: {error.strerror}.", file=sys.stderr)
        return 126
    while child.poll() is None and not stopped.is_set() and os.getppid() == parent:
        with suppress(subprocess.TimeoutExpired):
            child.wait(0.1)
    with suppress(OSError):  # The group has ended already.
        os.killpg(child.pid, signal.SIGKILL)
    status = child.wait()
    # Descendants that left the group have become our children, through _ADOPT_ORPHANS.
    while left := psutil.Process().children():
        kill_trees(left)
        psutil.wait_procs(left, 1)
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
