"""The program that each worker process runs.

It starts as `python -m green_service.workers.host SOCKET_FD BROWSER SCRATCH [headed]`.
"""

import gc
import logging
import os
import shutil
import socket
import sys
import threading
import time
from functools import partial
from pathlib import Path
from typing import NoReturn

import psutil

from green_service.records.worker_messages import EnvironmentFault
from green_service.workers.framing import GREETING, encode_message
from webassay.errors import InputError
from webassay.processes import kill_trees
from webassay.redaction import hide_secrets_in_the_log

logger = logging.getLogger("green_service.workers.host")


def main(descriptor: str, executable: str, scratch_folder: str, headed: str = "") -> None:
    """Starts the browser, greets green with its version or the problem, and answers calls."""
    scratch = Path(scratch_folder)
    connection = socket.socket(fileno=int(descriptor))
    connection.set_inheritable(False)
    threading.Thread(target=_exit_with_parent, args=[scratch], daemon=True).start()
    logging.basicConfig(level=os.environ.get("WEBASSAY_LOG") or "ERROR")
    hide_secrets_in_the_log()
    # A large page is millions of objects, which are freed without the collector.
    gc.set_threshold(200_000)
    # A thread reads a large page. At the default, each call to a socket would wait 5 ms for it.
    sys.setswitchinterval(0.0002)
    sys.setrecursionlimit(10_000)  # BrowserGym flattens a page recursively
    try:
        # Imported here, so that green is told of a broken install.
        from green_service.workers.calls import WorkerCalls

        calls = WorkerCalls(executable, scratch, partial(_exit, scratch), headed=bool(headed))
    except Exception as error:
        problem = str(error)
        if not isinstance(error, EnvironmentFault | InputError):
            logger.exception("A worker could not start")
            problem = (
                f"A worker could not start: {type(error).__name__}: {error}. The log has the "
                "traceback. If a package is missing or broken, install webassay again."
            )
        connection.sendall(encode_message((GREETING, None, problem)))
    else:
        connection.sendall(encode_message((GREETING, calls.browser_version, None)))
        calls.serve(connection)
    _exit(scratch)


def _exit(scratch: Path) -> NoReturn:
    """Ends the browser, removes the scratch folder, and ends this process at once."""
    kill_trees(psutil.Process().children())
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


def _exit_with_parent(scratch: Path) -> None:
    """Ends this worker once green is gone.

    This runs in a thread, since an evaluator that blocks would keep the main one from noticing.
    """
    parent = os.getppid()
    while os.getppid() == parent:
        time.sleep(0.5)
    _exit(scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
