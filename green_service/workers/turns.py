"""Keeps episodes that share something from overlapping, whichever runs they belong to."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager


class Turns:
    """A lock for each name of something shared, such as a site."""

    def __init__(self) -> None:
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @asynccontextmanager
    async def holding(self, names: Iterable[str]) -> AsyncIterator[None]:
        """Waits until all the names are free, and holds them for the block."""
        async with AsyncExitStack() as held:
            for name in sorted(set(names)):  # One order for all, so that none waits in a circle.
                await held.enter_async_context(self._locks[name])
            yield
