"""Gives green's side one episode's browser, as an object with `reset` and `step`."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count

from green_service.records.episode import StopReason
from green_service.records.worker_messages import Action, EnvironmentFault, EpisodeSpec, StepResult
from green_service.workers.deadlines import Deadline, PageHung
from green_service.workers.worker import Worker
from webassay.clock import running_timeout
from webassay.errors import StopRun

_FRAME_SECONDS = 4
_CLOSE_SECONDS = 10
_TRACE_SECONDS = 30
_LARGE_TREE_CHARACTERS = 500_000
_episode_ids = count()


class Environment:
    """One episode in a worker.

    Deadlines are kept here, outside the worker. A fault or a hung page is not raised, but comes
    back as a result's `stop_reason`.
    """

    def __init__(self, worker: Worker, spec: EpisodeSpec, timeout: float) -> None:
        self._worker = worker
        self._spec = spec
        self._id = next(_episode_ids)
        self._deadline = Deadline(worker, self._id, timeout, spec.task.extra_timeout)
        self.was_driven = False
        """Whether a CDP client has connected."""
        self.has_large_page = False

    async def reset(self) -> StepResult:
        """Sets the task up, and returns the first observation."""
        try:
            result: StepResult = await self._deadline.call("open", self._spec)
        except (EnvironmentFault, PageHung) as problem:
            # The agent has done nothing yet, so even a hung page is not its fault.
            result = _faulted(str(problem))
        if result.stop_reason is StopReason.ENVIRONMENT_FAULT:
            result.stop_detail = f"The task could not be set up: {result.stop_detail}"
        self._note_size(result)
        return result

    async def step(self, action: Action | None, *, is_last: bool = False) -> StepResult:
        """Carries the action out, if there is one, and returns the next observation."""
        return await self._observe("step", action, is_last)

    async def look_again(self) -> StepResult:
        """Returns a result with only the page's present view, or the reason to stop."""
        return await self._observe("look_again")

    async def sample(self, *, thorough: bool = False) -> StepResult:
        """Observes a browser that a CDP client is using, without changing its pages."""
        return await self._observe("sample", thorough)

    async def relay(
        self, receive: Callable[[], Awaitable[str]], send: Callable[[str], Awaitable[None]]
    ) -> None:
        """Carries a CDP client's messages both ways, until either side ends."""

        async def to_browser() -> None:
            while True:
                await self._worker.call("send", self._id, relay, await receive())

        async def from_browser() -> None:
            while True:
                for message in await self._worker.call("receive", self._id, relay):
                    if message is None:
                        return
                    await send(message)

        with suppress(EnvironmentFault):  # The episode's next step or sample reports a dead worker.
            relay = await self._worker.call("connect", self._id)
            self.was_driven = True
            directions = [asyncio.create_task(to_browser()), asyncio.create_task(from_browser())]
            try:
                await asyncio.wait(directions, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for direction in directions:
                    direction.cancel()
                await asyncio.gather(*directions, return_exceptions=True)
                await self._worker.call("disconnect", self._id, relay)

    async def _observe(self, method: str, *arguments: object) -> StepResult:
        """Makes a call within the deadline, and turns its failure into the reason to stop."""
        try:
            result: StepResult = await self._deadline.call(method, *arguments)
        except PageHung as hung:
            result = StepResult(stop_reason=StopReason.PAGE_HUNG, stop_detail=str(hung))
        except EnvironmentFault as fault:
            result = _faulted(str(fault))
        if result.stops_run:
            raise StopRun(result.stop_detail)
        self._note_size(result)
        result.driven = self.was_driven
        # A CDP client can bring its own browser down, and that must earn it no second try.
        has_crashed = not (self._worker.alive or self._worker.lost)
        if self.was_driven and has_crashed and result.stop_reason is StopReason.ENVIRONMENT_FAULT:
            result.stop_reason = StopReason.PAGE_CRASHED
        return result

    def _note_size(self, result: StepResult) -> None:
        self.has_large_page = len(result.view.axtree_txt) > _LARGE_TREE_CHARACTERS

    async def frame(self) -> bytes:
        """Returns a live JPEG of the page for a watcher, or no bytes if there is none."""
        with suppress(TimeoutError, EnvironmentFault):
            async with asyncio.timeout(_FRAME_SECONDS):
                picture: bytes = await self._worker.call("picture", self._id)
                return picture
        return b""

    async def trace(self) -> bytes:
        """Ends the tracing, and returns Playwright's trace.zip. Raises EnvironmentFault."""
        try:
            async with running_timeout(_TRACE_SECONDS):
                archive: bytes = await self._worker.call("trace", self._id)
        except TimeoutError:
            raise EnvironmentFault(f"It took over {_TRACE_SECONDS} s to pack.") from None
        return archive

    async def close(self) -> None:
        """Closes the episode's context, or kills a worker that cannot.

        This goes on even if the caller is canceled, so that no context is left open.
        """
        await asyncio.shield(self._close())

    async def _close(self) -> None:
        try:
            await Deadline(self._worker, self._id, _CLOSE_SECONDS, 0).call("close")
        except EnvironmentFault:
            self._worker.kill()


def _faulted(detail: str) -> StepResult:
    return StepResult(stop_reason=StopReason.ENVIRONMENT_FAULT, stop_detail=detail)
