"""One episode's environment, as the loop sees it. Deadlines are kept here, outside the worker."""

import asyncio
from itertools import count

from green_service.records.episode import StopReason
from green_service.records.scene import Action, EnvironmentFault, Scene, Staging
from green_service.workers.process import WorkerProcess

_CLOSE_SECONDS = 15
_episode_ids = count()


class Environment:
    def __init__(self, worker: WorkerProcess, staging: Staging, timeout: float) -> None:
        self._worker = worker
        self._staging = staging
        self._timeout = timeout
        self._id = next(_episode_ids)

    async def reset(self) -> Scene:
        try:
            return await self._call("open", self._staging)
        except TimeoutError:
            return _faulted(f"The task took over {self._timeout:g} s to set up.")
        except EnvironmentFault as fault:
            return _faulted(f"The task could not be set up: {fault}")

    async def step(self, action: Action | None) -> Scene:
        try:
            return await self._call("step", action)
        except EnvironmentFault as fault:
            return _faulted(str(fault))
        except TimeoutError:
            await self.close()
        # A worker that could still close the page was sound, so it was the page that hung.
        if not self._worker.alive:
            return _faulted("The browser or its worker stopped answering.")
        detail = f"The page did not answer within {self._timeout:g} s."
        return Scene(stop_reason=StopReason.PAGE_HUNG, stop_detail=detail)

    async def close(self) -> None:
        try:
            await asyncio.wait_for(self._worker.call("close", self._id), _CLOSE_SECONDS)
        except (TimeoutError, EnvironmentFault):
            self._worker.kill()

    async def _call(self, method: str, argument: object) -> Scene:
        async with asyncio.timeout(self._timeout):
            scene: Scene = await self._worker.call(method, self._id, argument)
        return scene


def _faulted(detail: str) -> Scene:
    return Scene(stop_reason=StopReason.ENVIRONMENT_FAULT, stop_detail=detail)
