"""The actor. It keeps one ordinary worker process on its node, and passes calls on to it."""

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
    async def start(self, greens_version: str, variables: dict[str, str]) -> Answer:
        if (own := version("webassay")) != greens_version:
            return None, f"A node has webassay {own}, and green has {greens_version}."
        environ = {k: v for k, v in (os.environ | variables).items() if not k.startswith("RAY_")}
        try:
            self._worker = WorkerProcess(find_browser(environ), environ, headed=False)
            await self._worker.ready()
        except (InputError, EnvironmentFault) as problem:
            return None, f"On a Ray node: {problem}"
        return self._worker.version, None

    async def until_dead(self) -> None:
        await self._worker.ended()

    async def cpu_seconds(self) -> float:
        return await self._worker.cpu_seconds()

    async def open(self, episode: int, spec: EpisodeSpec, parcel: TaskFiles) -> Answer:
        parcel.unpack(spec.task, self._worker.scratch / f"files-{episode}")
        if parcel.variables:
            await self.call("adopt", parcel.variables)
        return await self.call("open", episode, spec)

    async def call(self, method: str, *args: Any) -> Answer:
        try:
            return await self._worker.call(method, *args), None
        except EnvironmentFault as fault:
            if not self._worker.alive:
                raise
            return None, str(fault)
        finally:
            if method == "close":
                shutil.rmtree(self._worker.scratch / f"files-{args[0]}", ignore_errors=True)
