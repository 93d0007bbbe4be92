"""A cloudflared quick tunnel that lasts as long as this process."""

import os
import queue
import re
import shutil
import subprocess
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from webassay.errors import InputError
from webassay.text import clip

_START_SECONDS = 45
# Its errors name api.trycloudflare.com, which is not a tunnel.
_ADDRESS = re.compile(r"https://(?!api\.)[a-z0-9-]+\.trycloudflare\.com")
# The shell ends cloudflared when our end of its input closes, which even SIGKILL brings about.
_TIED_TO_INPUT = 'exec 3<&0; "$@" & (read _ <&3; kill $!) >/dev/null 2>&1 & exec >&- 2>&-; wait'


@contextmanager
def quick_tunnel(origin: str) -> Iterator[str]:
    """Yields the public address that leads to `origin`."""
    program = shutil.which(os.environ.get("WEBASSAY_CLOUDFLARED") or "cloudflared")
    if not program:
        raise InputError(
            "--tunnel needs cloudflared on PATH, or named by WEBASSAY_CLOUDFLARED. "
            "Get it from https://github.com/cloudflare/cloudflared/releases"
        )
    process = subprocess.Popen(
        [
            "/bin/sh",
            "-c",
            _TIED_TO_INPUT,
            "sh",
            program,
            "tunnel",
            "--no-autoupdate",
            "--url",
            origin,
        ],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    )
    assert process.stdin and process.stdout
    with process.stdin:
        yield _address_in(process.stdout)


def _address_in(output: Iterable[str]) -> str:
    found: queue.Queue[str | None] = queue.Queue()
    last_lines: deque[str] = deque(maxlen=3)

    def read() -> None:
        for line in output:  # to the end, or a full pipe would stall the tunnel
            last_lines.append(line.strip())
            if address := _ADDRESS.search(line):
                found.put(address[0])
        found.put(None)

    threading.Thread(target=read, daemon=True).start()
    try:
        address = found.get(timeout=_START_SECONDS)
    except queue.Empty:
        address = None
    if address is None:
        said = clip(" ".join(last_lines), 600) or "nothing"
        raise InputError(f"cloudflared gave no address. Check the network. It said: {said}")
    return address
