"""Runs on a Ray node, where it keeps one ordinary worker process and passes calls on to it."""

import os
import shutil
from importlib.metadata import version
from typing import Any

from green_service.records.worker_messages import EnvironmentFault, EpisodeSpec
from green_service.workers.browsers import find_browser
from green_service.workers.forwarding import TaskFiles
from green_service.workers.process import WorkerProcess
from webassay.errors import InputError

Answer = tuple[Any, str | None]
"""A result, or what went wrong."""


class WorkerActor:
    """The Ray actor. It returns a failure as an Answer, and raises only if its worker is dead."""

    async def start(self, greens_version: str, variables: dict[str, str]) -> Answer:
        """Starts the worker process, and answers with its browser's version."""
        own = version("webassay")
        if own != greens_version:
            return None, f"A node has webassay {own}, and green has {greens_version}."
        environ = {k: v for k, v in (os.environ | variables).items() if not k.startswith("RAY_")}
        try:
            self._worker = WorkerProcess(find_browser(environ), environ, headed=False)
            await self._worker.ready()
        except (InputError, EnvironmentFault) as problem:
            return None, f"On a Ray node: {problem}"
        return self._worker.version, None

    async def until_dead(self) -> None:
        """Waits until the worker process has died."""
        await self._worker.ended()

    async def cpu_seconds(self) -> float:
        return await self._worker.cpu_seconds()

    async def open(self, episode: int, spec: EpisodeSpec, files: TaskFiles) -> Answer:
        """Copies a task's files and variables to this node, and then opens its episode."""
        files.unpack(spec.task, self._worker.scratch / f"files-{episode}")
        if files.variables:
            await self.call("set_variables", files.variables)
        return await self.call("open", episode, spec)

    async def call(self, method: str, *args: Any) -> Answer:
        """Passes a call on to the worker process."""
        try:
            return await self._worker.call(method, *args), None
        except EnvironmentFault as fault:
            if not self._worker.alive:
                raise
            return None, str(fault)
        finally:
            if method == "close":
                shutil.rmtree(self._worker.scratch / f"files-{args[0]}", ignore_errors=True)
