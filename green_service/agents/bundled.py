"""Starts the bundled white agent in a process of its own."""

import asyncio
import secrets
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Self

from webassay.errors import InputError


class BundledAgent:
    """A `webassay white` process. It starts at once, so that it loads while green does other things."""

    def __init__(
        self, options: Mapping[str, str], step_timeout: float, environ: Mapping[str, str]
    ) -> None:
        # It holds the user's API key, so nothing else on this machine may call it.
        self.token = secrets.token_urlsafe()
        self._runs_commands = "command" in options
        inherited = {
            k: v for k, v in environ.items() if k not in ("WEBASSAY_CARD_URL", "WEBASSAY_HOST")
        }
        # It must give up on its provider before green gives up on it, or it would take the blame.
        inherited.setdefault("WEBASSAY_MODEL_TIMEOUT", str(step_timeout * 0.9))
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        place = ["--host=127.0.0.1", "--port=0", "--exit-with-stdin"]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "white_service", *place, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**inherited, "WEBASSAY_TOKEN": self.token},
            text=True,
            start_new_session=True,  # Ctrl+C is for green, which stops its episodes first
        )

    async def url(self) -> str:
        """Waits until the agent is serving, and returns its address."""
        assert self._process.stdout
        if greeting := await asyncio.to_thread(self._process.stdout.readline):
            return str(greeting.split()[-1])
        raise InputError("The bundled agent did not start.")  # it has said why on standard error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._runs_commands:  # It ends them, and removes their folders.
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(10)
        self._process.kill()
        self._process.wait()
