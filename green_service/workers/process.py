"""Green's handle to one worker process."""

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
from green_service.workers.frames import GREETING, frame, read_frame
from webassay.clock import running_timeout
from webassay.processes import kill_trees, process_tree

_START_SECONDS = 90
# Chromium puts a Unix socket under its temporary folder, and such a path is limited to 107 bytes.
_MAX_TEMP_PATH = 35


class WorkerProcess:
    """The process starts at once, so that its browser warms up while green does other things."""

    def __init__(self, browser: str, environ: Mapping[str, str], *, headed: bool) -> None:
        self.alive, self.lost = True, False
        self.version = ""
        temp = tempfile.gettempdir()
        self.scratch = Path(
            tempfile.mkdtemp("", "webassay-", temp if len(temp) <= _MAX_TEMP_PATH else "/tmp")
        )
        self._socket, theirs = socket.socketpair()
        with theirs:
            entry = [sys.executable, "-P", "-m", "green_service.workers.host"]
            self._process = subprocess.Popen(
                [*entry, str(theirs.fileno()), browser, self.scratch, "headed" * headed],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env={**environ, "TMPDIR": str(self.scratch), "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl+C is for green, which then ends its workers in order
            )
        self._family = [psutil.Process(self._process.pid)]
        self._ids = count(GREETING + 1)
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._started = asyncio.Event()
        self._problem = "The browser or its worker died."
        self._reading = asyncio.create_task(self._read())

    async def ready(self) -> None:
        await self._started.wait()
        if not self.alive:
            raise EnvironmentFault(self._problem)

    async def ended(self) -> None:
        await asyncio.wait([self._reading])

    async def call(self, method: str, *args: Any) -> Any:
        """Raises EnvironmentFault if it fails or the worker dies. The caller sets deadlines."""
        await self.ready()
        call_id = next(self._ids)
        self._waiting[call_id] = asyncio.get_running_loop().create_future()
        try:
            self._writer.write(frame((call_id, method, args)))
            return await self._waiting[call_id]
        finally:
            del self._waiting[call_id]

    async def cpu_seconds(self) -> float:
        with suppress(psutil.Error):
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
                answer.set_exception(EnvironmentFault(self._problem))

    async def _read(self) -> None:
        reader, self._writer = await asyncio.open_connection(sock=self._socket, limit=2**20)
        try:
            with suppress(EOFError, OSError):
                async with running_timeout(_START_SECONDS):
                    _, self.version, problem = await read_frame(reader)
                if problem:
                    self._problem = problem
                    return
                # Noted now, because a killed worker's children can no longer be found through it.
                self._family = process_tree(self._family[0])
                self._started.set()
                while True:
                    self._deliver(*await read_frame(reader))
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
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
