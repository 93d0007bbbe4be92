"""One episode's environment, as the loop sees it. Deadlines are kept here, outside the worker."""

import asyncio
from contextlib import suppress
from itertools import count

from green_service.records.episode import StopReason
from green_service.records.scene import Action, EnvironmentFault, Scene, Staging
from green_service.workers.process import WorkerProcess

_GRACE_SECONDS = 4
_CLOSE_SECONDS = 10
_TRACE_SECONDS = 30
_episode_ids = count()


class Environment:
    def __init__(self, worker: WorkerProcess, staging: Staging, timeout: float) -> None:
        self._worker = worker
        self._staging = staging
        self._timeout = timeout
        self._id = next(_episode_ids)

    async def reset(self) -> Scene:
        try:
            async with asyncio.timeout(self._timeout):
                scene: Scene = await self._worker.call("open", self._id, self._staging)
            return scene
        except TimeoutError:
            return _faulted(f"The task took over {self._timeout:g} s to set up.")
        except EnvironmentFault as fault:
            return _faulted(f"The task could not be set up: {fault}")

    async def step(self, action: Action | None) -> Scene:
        stepping = asyncio.ensure_future(self._worker.call("step", self._id, action))
        try:
            await asyncio.wait([stepping], timeout=self._timeout)
            if not stepping.done():
                # The page is to blame only if its worker and browser are sound. A worker that has
                # just woken from a stall gets a moment to finish.
                await asyncio.wait_for(self._worker.call("ping"), _GRACE_SECONDS)
                await asyncio.wait([stepping], timeout=_GRACE_SECONDS)
            if stepping.done():
                scene: Scene = stepping.result()
                return scene
        except EnvironmentFault as fault:
            return _faulted(str(fault))
        except TimeoutError:
            return _faulted("The browser or its worker stopped answering.")
        finally:
            stepping.cancel()
            stepping.add_done_callback(lambda done: done.cancelled() or done.exception())
        detail = f"The page did not answer within {self._timeout:g} s."
        return Scene(stop_reason=StopReason.PAGE_HUNG, stop_detail=detail)

    async def frame(self) -> bytes:
        """The page now, as a JPEG, for a watcher. Empty when there is none to be had."""
        with suppress(TimeoutError, EnvironmentFault):
            async with asyncio.timeout(_GRACE_SECONDS):
                picture: bytes = await self._worker.call("frame", self._id)
                return picture
        return b""

    async def trace(self) -> bytes:
        """Playwright's trace.zip, which ends the tracing. Raises EnvironmentFault."""
        try:
            async with asyncio.timeout(_TRACE_SECONDS):
                archive: bytes = await self._worker.call("trace", self._id)
        except TimeoutError:
            raise EnvironmentFault(f"It took over {_TRACE_SECONDS} s to pack.") from None
        return archive

    async def close(self) -> None:
        """It goes on even if the caller is canceled, so that no context is left open."""
        await asyncio.shield(self._close())

    async def _close(self) -> None:
        try:
            await asyncio.wait_for(self._worker.call("close", self._id), _CLOSE_SECONDS)
        except (TimeoutError, EnvironmentFault):
            self._worker.kill()


def _faulted(detail: str) -> Scene:
    return Scene(stop_reason=StopReason.ENVIRONMENT_FAULT, stop_detail=detail)
