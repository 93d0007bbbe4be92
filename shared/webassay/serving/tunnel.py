"""A cloudflared quick tunnel that lasts as long as this process."""

import logging
import os
import queue
import re
import shutil
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any

import psutil

from webassay.command import setting
from webassay.errors import InputError
from webassay.processes import family
from webassay.text import clip

_START_SECONDS = 45
_STOP_SECONDS = 3
_OTHER_TUNNELS = ("TUNNEL_NAME", "TUNNEL_HELLO_WORLD")
"""With one of these set, cloudflared starts a tunnel other than the one that we ask for."""
# Its errors name api.trycloudflare.com, which is not a tunnel.
_ADDRESS = re.compile(r"https://(?!api\.)[a-z0-9-]+\.trycloudflare\.com")
# This shell ends its process group when our end of its input closes, as it does even on SIGKILL.
_WATCHER = f"trap '' TERM HUP; read _; kill -s TERM 0; sleep {_STOP_SECONDS}; kill -s KILL 0"

logger = logging.getLogger(__name__)


@contextmanager
def quick_tunnel(origin: str) -> Iterator[str]:
    """Yields the public address that leads to `origin`."""
    program = shutil.which(setting("WEBASSAY_CLOUDFLARED") or "cloudflared")
    if not program:
        raise InputError(
            "--tunnel needs cloudflared on PATH, or named by WEBASSAY_CLOUDFLARED. "
            "Get it from https://github.com/cloudflare/cloudflared/releases"
        )
    # Without --config it reads the user's own file, whose ingress rules would win over --url.
    command = [program, "tunnel", "--config", os.devnull, "--no-autoupdate", "--url", origin]
    environ = {name: value for name, value in os.environ.items() if name not in _OTHER_TUNNELS}
    closing = threading.Event()
    with tied_process(command, env=environ, stdout=PIPE, stderr=STDOUT) as process:
        assert process.stdout
        try:
            yield _address_in(process.stdout, closing)
        finally:
            closing.set()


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
            members = family(root)
            _signal_group(watcher.pid, signal.SIGTERM)
            psutil.wait_procs(members, _STOP_SECONDS)
            _signal_group(watcher.pid, signal.SIGKILL)


def _signal_group(group: int, number: signal.Signals) -> None:
    with suppress(OSError):
        os.killpg(group, number)


def _address_in(output: Iterable[bytes], closing: threading.Event) -> str:
    found: queue.Queue[str | None] = queue.Queue()
    last_lines: deque[str] = deque(maxlen=3)

    def last_words() -> str:
        return clip(" ".join(list(last_lines)), 600) or "nothing"

    def read() -> None:
        address = None
        for raw in output:  # to the end, or a full pipe would stall the tunnel
            if line := raw.decode(errors="replace").strip():
                last_lines.append(line)
            if not address and (address := _ADDRESS.search(line)):
                found.put(address[0])
        found.put(None)
        if address and not closing.is_set():
            logger.error(
                "cloudflared has ended, so %s no longer leads here. Restart for a new address. "
                "It said: %s",
                address[0],
                last_words(),
            )

    threading.Thread(target=read, daemon=True).start()
    with suppress(queue.Empty):
        if address := found.get(timeout=_START_SECONDS):
            return address
    raise InputError(f"cloudflared gave no address. Check the network. It said: {last_words()}")
