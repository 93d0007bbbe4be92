"""Gives a local server a public address, through a cloudflared quick tunnel."""

import logging
import os
import queue
import re
import shutil
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from subprocess import PIPE, STDOUT

from webassay.errors import InputError
from webassay.processes import tied_process
from webassay.text import clip

_START_SECONDS = 45
_OTHER_TUNNELS = ("TUNNEL_NAME", "TUNNEL_HELLO_WORLD")
"""With one of these set, cloudflared starts a tunnel other than the one that we ask for."""
# Its errors name api.trycloudflare.com, which is not a tunnel.
_ADDRESS = re.compile(r"https://(?!api\.)[a-z0-9-]+\.trycloudflare\.com")

logger = logging.getLogger(__name__)


@contextmanager
def quick_tunnel(origin: str, environ: Mapping[str, str]) -> Iterator[str]:
    """Yields the public address that leads to `origin`. The tunnel ends with the block or process."""
    program = shutil.which(environ.get("WEBASSAY_CLOUDFLARED", "").strip() or "cloudflared")
    if not program:
        raise InputError(
            "--tunnel needs cloudflared on PATH, or named by WEBASSAY_CLOUDFLARED. "
            "Get it from https://github.com/cloudflare/cloudflared/releases"
        )
    # Without --config it reads the user's own file, whose ingress rules would win over --url.
    command = [program, "tunnel", "--config", os.devnull, "--no-autoupdate", "--url", origin]
    passed_on = {name: value for name, value in environ.items() if name not in _OTHER_TUNNELS}
    closing = threading.Event()
    with tied_process(command, env=passed_on, stdout=PIPE, stderr=STDOUT) as process:
        assert process.stdout
        try:
            yield _address_in(process.stdout, closing)
        finally:
            closing.set()


def _address_in(output: Iterable[bytes], closing: threading.Event) -> str:
    """Waits for the address in cloudflared's output, and logs an error if the tunnel later ends."""
    found: queue.Queue[str | None] = queue.Queue()
    last_lines: deque[str] = deque(maxlen=3)

    def last_output() -> str:
        return clip(" ".join(list(last_lines)), 600) or "nothing"

    def read() -> None:
        address = None
        for raw in output:  # It is read to the end, since a full pipe would stall the tunnel.
            if line := raw.decode(errors="replace").strip():
                last_lines.append(line)
            if not address and (match := _ADDRESS.search(line)):
                address = match[0]
                found.put(address)
        found.put(None)
        if address and not closing.is_set():
            logger.error(
                "cloudflared has ended, so %s no longer leads here. Restart for a new address. "
                "It said: %s",
                address,
                last_output(),
            )

    threading.Thread(target=read, daemon=True).start()
    with suppress(queue.Empty):
        if address := found.get(timeout=_START_SECONDS):
            return address
    raise InputError(f"cloudflared gave no address. Check the network. It said: {last_output()}")
