"""One episode's environment, as the loop sees it. Deadlines are kept here, outside the worker."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count

from green_service.records.episode import StopReason
from green_service.records.worker_messages import Action, EnvironmentFault, EpisodeSpec, StepResult
from green_service.workers.backend import Worker
from green_service.workers.deadlines import Deadline, PageHung
from webassay.clock import running_timeout
from webassay.errors import StopRun

_FRAME_SECONDS = 4
_CLOSE_SECONDS = 10
_TRACE_SECONDS = 30
_episode_ids = count()


class Environment:
    def __init__(self, worker: Worker, spec: EpisodeSpec, timeout: float) -> None:
        self._worker = worker
        self._spec = spec
        self._id = next(_episode_ids)
        self._deadline = Deadline(worker, self._id, timeout, spec.task.extra_timeout)
        self.was_driven = False

    async def reset(self) -> StepResult:
        try:
            scene: StepResult = await self._deadline.call("open", self._spec)
        except (EnvironmentFault, PageHung) as problem:
            # The agent has done nothing yet, so even a hung page is not its fault.
            scene = _faulted(str(problem))
        if scene.stop_reason is StopReason.ENVIRONMENT_FAULT:
            scene.stop_detail = f"The task could not be set up: {scene.stop_detail}"
        return scene

    async def step(self, action: Action | None) -> StepResult:
        return self._marked(await self._within_deadline("step", action))

    async def sample(self, *, thorough: bool = False) -> StepResult:
        """Looks at a browser that an outside driver is using."""
        return self._marked(await self._within_deadline("sample", thorough))

    async def relay(
        self, receive: Callable[[], Awaitable[str]], send: Callable[[str], Awaitable[None]]
    ) -> None:
        """Carries a driver's DevTools messages both ways, until either side ends."""

        async def to_browser() -> None:
            while True:
                await self._worker.call("send", self._id, link, await receive())

        async def from_browser() -> None:
            while True:
                for message in await self._worker.call("receive", self._id, link):
                    if message is None:
                        return
                    await send(message)

        with suppress(EnvironmentFault):
            link, self.was_driven = await self._worker.call("connect", self._id), True
            ways = [asyncio.ensure_future(way()) for way in (to_browser, from_browser)]
            try:
                await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for way in ways:
                    way.cancel()
                await asyncio.gather(*ways, return_exceptions=True)
                await self._worker.call("disconnect", self._id, link)

    def _marked(self, scene: StepResult) -> StepResult:
        scene.driven = self.was_driven
        # A driver can bring its own browser down, and that must earn it no second try.
        has_crashed = not (self._worker.alive or self._worker.lost)
        if self.was_driven and has_crashed and scene.stop_reason is StopReason.ENVIRONMENT_FAULT:
            scene.stop_reason = StopReason.PAGE_CRASHED
        return scene

    async def _within_deadline(self, method: str, argument: object) -> StepResult:
        try:
            scene: StepResult = await self._deadline.call(method, argument)
        except PageHung as hung:
            return StepResult(stop_reason=StopReason.PAGE_HUNG, stop_detail=str(hung))
        except EnvironmentFault as fault:
            return _faulted(str(fault))
        if scene.stops_run:
            raise StopRun(scene.stop_detail)
        return scene

    async def frame(self) -> bytes:
        """The page now, as a JPEG, for a watcher. Empty when there is none to be had."""
        with suppress(TimeoutError, EnvironmentFault):
            async with asyncio.timeout(_FRAME_SECONDS):
                picture: bytes = await self._worker.call("frame", self._id)
                return picture
        return b""

    async def trace(self) -> bytes:
        """Playwright's trace.zip, which ends the tracing. Raises EnvironmentFault."""
        try:
            async with running_timeout(_TRACE_SECONDS):
                archive: bytes = await self._worker.call("trace", self._id)
        except TimeoutError:
            raise EnvironmentFault(f"It took over {_TRACE_SECONDS} s to pack.") from None
        return archive

    async def close(self) -> None:
        """It goes on even if the caller is canceled, so that no context is left open."""
        await asyncio.shield(self._close())

    async def _close(self) -> None:
        try:
            await Deadline(self._worker, self._id, _CLOSE_SECONDS, 0).call("close")
        except EnvironmentFault:
            self._worker.kill()


def _faulted(detail: str) -> StepResult:
    return StepResult(stop_reason=StopReason.ENVIRONMENT_FAULT, stop_detail=detail)
