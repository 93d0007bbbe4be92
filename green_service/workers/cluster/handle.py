"""Makes green's calls to a worker that runs on a Ray node."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from green_service.records.worker_messages import EnvironmentFault
from green_service.workers.cluster.actor import WorkerActor
from green_service.workers.forwarding import TaskFiles
from green_service.workers.worker import DIED, Worker
from webassay.clock import running_timeout

_START_SECONDS = 180
_PING_SECONDS = 15
_LOST = "The worker's Ray node was lost."
# A fraction of a CPU, since an episode with a browser of its own spends most of its life waiting.
_ACTOR: Any = ray.remote(WorkerActor).options(
    num_cpus=0.25, max_concurrency=10_000, scheduling_strategy="SPREAD"
)


class RayWorker(Worker):
    """A worker behind a Ray actor.

    `variables` are set in the worker at once. `environ` is where a task's own variables are found.
    """

    def __init__(self, variables: Mapping[str, str], environ: Mapping[str, str]) -> None:
        super().__init__()
        self._environ = environ
        self._actor = _ACTOR.remote()
        self._cpu_seconds = 0.0
        self._watching = asyncio.create_task(self._watch(dict(variables)))

    async def ready(self) -> None:
        """Waits for the worker, and pings it, since a node can go without a word."""
        await super().ready()
        try:
            async with running_timeout(_PING_SECONDS):
                await self.call("ping")
        except TimeoutError:
            self._die(_LOST, lost=True)
            raise EnvironmentFault(_LOST) from None

    async def call(self, method: str, *args: Any) -> Any:
        await super().ready()
        if method == "open":
            files = await asyncio.to_thread(TaskFiles.pack, args[1].task, self._environ)
            pending = self._actor.open.remote(*args, files)
        else:
            pending = self._actor.call.remote(method, *args)
        result, problem = await self._answer(pending)
        if problem:
            raise EnvironmentFault(problem)
        return result

    async def cpu_seconds(self) -> float:
        with suppress(TimeoutError):  # A node can go without a word, and has then used no more.
            async with running_timeout(_PING_SECONDS):
                self._cpu_seconds = await self._answer(self._actor.cpu_seconds.remote())
        return self._cpu_seconds

    def kill(self) -> None:
        self._die(DIED)

    async def _watch(self, variables: dict[str, str]) -> None:
        """Starts the actor's worker, and marks this one as dead when that one dies."""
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
            pass  # `_answer` has recorded why the worker died.
        finally:
            self.kill()

    async def _answer(self, pending: Any) -> Any:
        """Returns the result of a call to the actor. If Ray fails, the worker is dead."""
        try:
            return await _result_of(pending)
        except RayTaskError as error:
            self._die(str(error.cause) or DIED)
        except RayError as error:
            cause = "" if self.version else f" It said: {str(error).strip().splitlines()[-1][:300]}"
            self._die(_LOST + cause, lost=True)
        raise EnvironmentFault(self._cause_of_death)

    def _die(self, problem: str, *, lost: bool = False) -> None:
        if self.alive:
            self.alive = False
            self.lost = lost
            self._cause_of_death = problem
            self._started.set()
            # Its worker process sees its parent go, and takes the browser with it.
            with suppress(Exception):  # The actor, or Ray itself, may be gone already.
                ray.kill(self._actor)


async def _result_of(pending: Any) -> Any:
    """Awaits a Ray object without ever cancelling its future, at which Ray Client logs an error."""
    finished: Future[Future[Any]] = Future()
    finished.set_running_or_notify_cancel()
    pending.future().add_done_callback(finished.set_result)
    return (await asyncio.wrap_future(finished)).result()
