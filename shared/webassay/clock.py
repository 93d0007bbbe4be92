"""Measures and limits time, counting only the time in which this process was running.

A process that is suspended, or starved by a busy machine, cannot read an answer that has arrived. A
plain timeout would then blame whoever had answered.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from time import monotonic
from typing import Self

_TICK_SECONDS = 0.1
_LONGEST_GAP = 0.15
"""Of a longer gap between two ticks, the rest is time in which the event loop could not run."""


class Stopwatch:
    """Measures a `with` block, less the time in which the event loop was held up."""

    def __init__(self, on_tick: Callable[[float], None] | None = None) -> None:
        self._on_tick = on_tick
        self._counted = 0.0
        self._stopped_at: float | None = None

    def __enter__(self) -> Self:
        self._started_at = self._last_tick = monotonic()
        self._timer = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self._stopped_at = monotonic()

    @property
    def seconds(self) -> float:
        """The seconds for which this process was running."""
        now = self._stopped_at or monotonic()
        return self._counted + min(now - self._last_tick, _LONGEST_GAP)

    @property
    def wall_seconds(self) -> float:
        return (self._stopped_at or monotonic()) - self._started_at

    @property
    def lost_seconds(self) -> float:
        """The seconds for which the event loop was held up."""
        return self.wall_seconds - self.seconds

    def _tick(self) -> None:
        self._counted = self.seconds
        self._last_tick = monotonic()
        self._timer = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)
        if self._on_tick:
            self._on_tick(self._counted)


@asynccontextmanager
async def running_timeout(seconds: float) -> AsyncIterator[asyncio.Timeout]:
    """Works like `asyncio.timeout`, but by a Stopwatch. It expires up to 0.1 s late."""
    async with asyncio.timeout(None) as timeout:

        def expire_if_due(elapsed: float) -> None:
            if elapsed >= seconds and timeout.when() is None:
                timeout.reschedule(asyncio.get_running_loop().time())

        with Stopwatch(expire_if_due):
            yield timeout
