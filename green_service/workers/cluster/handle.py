"""Green's handle to one actor."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from green_service.records.worker_messages import EnvironmentFault
from green_service.workers.cluster.actor import WorkerActor
from green_service.workers.forwarding import TaskFiles
from webassay.clock import running_timeout

_START_SECONDS = 180
_PING_SECONDS = 15
_DIED = "The browser or its worker died."
_LOST = "The worker's Ray node was lost."
# A fraction, since an episode with a browser of its own spends most of its life waiting.
_OPTIONS: dict[str, Any] = {
    "num_cpus": 0.25,
    "max_concurrency": 10_000,
    "scheduling_strategy": "SPREAD",
}
_ACTOR: Any = ray.remote(**_OPTIONS)(WorkerActor)


class RayWorker:
    def __init__(self, variables: Mapping[str, str], environ: Mapping[str, str]) -> None:
        self.alive, self.lost, self.version = True, False, ""
        self._environ = environ
        self._actor = _ACTOR.remote()
        self._problem = _DIED
        self._cpu_seconds = 0.0
        self._started = asyncio.Event()
        self._watching = asyncio.create_task(self._watch(dict(variables)))

    async def ready(self) -> None:
        """It is asked, since a node can go without a word, and that should cost no attempt."""
        await self._started.wait()
        try:
            async with running_timeout(_PING_SECONDS):
                await self.call("ping")
        except TimeoutError:
            self._die(_LOST, lost=True)
            raise EnvironmentFault(_LOST) from None

    async def call(self, method: str, *args: Any) -> Any:
        await self._started.wait()
        if not self.alive:
            raise EnvironmentFault(self._problem)
        if method == "open":
            parcel = await asyncio.to_thread(TaskFiles.pack, args[1].task, self._environ)
            asked = self._actor.open.remote(*args, parcel)
        else:
            asked = self._actor.call.remote(method, *args)
        result, problem = await self._answer(asked)
        if problem:
            raise EnvironmentFault(problem)
        return result

    async def cpu_seconds(self) -> float:
        with suppress(TimeoutError):  # A node can go without a word, and has then used no more.
            async with running_timeout(_PING_SECONDS):
                self._cpu_seconds = await self._answer(self._actor.cpu_seconds.remote())
        return self._cpu_seconds

    def kill(self) -> None:
        self._die(_DIED)

    async def _watch(self, variables: dict[str, str]) -> None:
        try:
            starting = self._answer(self._actor.start.remote(version("webassay"), variables))
            self.version, problem = await asyncio.wait_for(starting, _START_SECONDS)
            if problem:
                return self._die(problem)
            self._started.set()
            await self._answer(self._actor.until_dead.remote())
        except TimeoutError:
            self._die(
                f"Ray found no room for a worker in {_START_SECONDS} s. Add nodes, or lower concurrency."
            )
        except EnvironmentFault:
            pass
        finally:
            self.kill()

    async def _answer(self, asked: Any) -> Any:
        try:
            return await asked
        except RayTaskError as error:
            self._die(str(error.cause) or _DIED)
        except RayError as error:
            cause = "" if self.version else f" It said: {str(error).strip().splitlines()[-1][:300]}"
            self._die(_LOST + cause, lost=True)
        raise EnvironmentFault(self._problem)

    def _die(self, problem: str, *, lost: bool = False) -> None:
        if self.alive:
            self.alive, self.lost, self._problem = False, lost, problem
            self._started.set()
            # Its worker process sees its parent go, and takes the browser with it.
            with suppress(Exception):
                ray.kill(self._actor)
