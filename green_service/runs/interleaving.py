"""Keeps several runs of the same episodes in step, so that a site that changes treats them alike."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Interleaver:
    """Shares a number of places among runs. The next goes to the run that has started the fewest."""

    def __init__(self, places: int) -> None:
        self._free = places
        self._started: dict[object, int] = {}
        self._changed = asyncio.Event()

    def join(self, run: object, already_played: int) -> None:
        """Makes the others wait for this run whenever it is behind."""
        self._started[run] = already_played

    def leave(self, run: object) -> None:
        """Lets the others go on without this run."""
        self._started.pop(run, None)
        self._changed.set()

    @asynccontextmanager
    async def place_for(self, run: object) -> AsyncIterator[None]:
        """Waits for the run's turn to play an episode, and holds a place while it does."""
        while not (self._free and self._is_next(run)):
            self._changed.clear()
            await self._changed.wait()
        self._free -= 1
        self._started[run] += 1
        self._changed.set()
        try:
            yield
        finally:
            self._free += 1
            self._changed.set()

    def _is_next(self, run: object) -> bool:
        return self._started[run] == min(self._started.values())
