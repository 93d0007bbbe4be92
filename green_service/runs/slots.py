"""Runs several copies of a piece of work at once, and stops them together."""

import asyncio
from collections.abc import Awaitable, Callable

from green_service.records.plan import INTERRUPTED, RunState


class Slots:
    """The concurrent tasks that play a run's episodes, and afterwards judge them.

    Once they have been stopped, they start nothing more.
    """

    def __init__(self) -> None:
        self.stop_reason = ""
        self.end_state = RunState.FINISHED
        self.was_interrupted = False
        self._tasks: list[asyncio.Task[None]] = []

    async def run(self, count: int, work: Callable[[], Awaitable[None]]) -> None:
        """Calls `work` in `count` tasks, and waits for them all. It raises only a bug's exception."""
        if self.stop_reason:
            return
        self._tasks = [asyncio.create_task(self._guard(work)) for _ in range(count)]
        try:
            endings = await asyncio.gather(*self._tasks, return_exceptions=True)
        except asyncio.CancelledError:
            self.interrupt()
            raise
        for ending in endings:
            if isinstance(ending, Exception):
                raise ending

    def mark_stopped(self, reason: str, state: RunState = RunState.STOPPED) -> None:
        """Records why the work ends early, and leaves the tasks to end by themselves."""
        if not self.stop_reason:
            self.stop_reason = reason
            self.end_state = state

    def stop(self, reason: str, state: RunState = RunState.STOPPED) -> None:
        """Cancels the work that is in flight."""
        self.mark_stopped(reason, state)
        for task in self._tasks:
            if not task.cancelling():  # A second cancellation would cut its teardown short.
                task.cancel()

    def interrupt(self) -> None:
        """Cancels the work because the process has been told to end."""
        if not self.stop_reason:
            self.was_interrupted = True
        self.stop(INTERRUPTED)

    async def _guard(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            await work()
        except OSError as error:
            self.stop(f"The run could not be written: {error.strerror or error}.")
        except Exception:
            self.stop("webassay itself failed. Its log has the details.")
            raise
