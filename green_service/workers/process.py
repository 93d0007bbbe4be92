"""Starts a worker as a process on this machine, and makes calls to it."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import psutil

from green_service.records.worker_messages import EnvironmentFault
from green_service.workers.framing import GREETING, encode_message, read_message
from green_service.workers.worker import Worker
from webassay.clock import running_timeout
from webassay.processes import kill_trees, process_tree

_START_SECONDS = 90
# Chromium puts a Unix socket under its temporary folder, and such a path is limited to 107 bytes.
_MAX_TEMP_PATH = 35


class WorkerProcess(Worker):
    """A worker in a child process.

    The process starts at once, so that its browser warms up while green does other things.
    """

    def __init__(self, browser: str, environ: Mapping[str, str], *, headed: bool) -> None:
        super().__init__()
        temp = tempfile.gettempdir()
        if len(temp) > _MAX_TEMP_PATH:
            temp = "/tmp"
        self.scratch = Path(tempfile.mkdtemp(prefix="webassay-", dir=temp))
        self._socket, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-m", "green_service.workers.host"]
            command += [str(theirs.fileno()), browser, str(self.scratch)]
            if headed:
                command.append("headed")
            self._process = subprocess.Popen(
                command,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env={**environ, "TMPDIR": str(self.scratch), "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl+C is for green, which then ends its workers in order
            )
        self._family = [psutil.Process(self._process.pid)]
        self._ids = count(GREETING + 1)
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._reading = asyncio.create_task(self._read())

    async def ended(self) -> None:
        """Waits until the worker has died."""
        await asyncio.wait([self._reading])

    async def call(self, method: str, *args: Any) -> Any:
        await self.ready()
        call_id = next(self._ids)
        self._waiting[call_id] = asyncio.get_running_loop().create_future()
        try:
            self._writer.write(encode_message((call_id, method, args)))
            return await self._waiting[call_id]
        finally:
            del self._waiting[call_id]

    async def cpu_seconds(self) -> float:
        with suppress(psutil.Error):  # The process has ended.
            times = self._family[0].cpu_times()
            return float(times.user + times.system)
        return 0

    def kill(self) -> None:
        if not self.alive:
            return
        self.alive = False
        kill_trees(self._family)
        self._process.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)
        self._started.set()
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_exception(EnvironmentFault(self._cause_of_death))

    async def _read(self) -> None:
        """Reads the worker's greeting and then its answers, and kills it when they end."""
        reader, self._writer = await asyncio.open_connection(sock=self._socket, limit=2**20)
        try:
            with suppress(EOFError, OSError):  # The worker has died, or never started.
                async with running_timeout(_START_SECONDS):
                    _, self.version, problem = await read_message(reader)
                if problem:
                    self._cause_of_death = problem
                    return
                # Noted now, because a killed worker's children can no longer be found through it.
                self._family = process_tree(self._family[0])
                self._started.set()
                while True:
                    self._deliver(*await read_message(reader))
        finally:
            self.kill()
            self._writer.close()

    def _deliver(self, call_id: int, result: Any, problem: str | None) -> None:
        answer = self._waiting.get(call_id)
        if answer and not answer.done():
            if problem:
                answer.set_exception(EnvironmentFault(problem))
            else:
                answer.set_result(result)


def usable_cores() -> int:
    """Returns how many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
