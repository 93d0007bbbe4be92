"""Defines what green can ask of a worker, whether that is a local process or a Ray actor."""

import asyncio
from abc import ABC, abstractmethod
from typing import Any

from green_service.records.worker_messages import EnvironmentFault

DIED = "The browser or its worker died."


class Worker(ABC):
    """Green's handle to one worker, which hosts episodes in its one browser."""

    def __init__(self) -> None:
        self.alive = True
        self.lost = False
        """Whether it died with its machine, and not of anything that happened in it."""
        self.version = ""
        """Its browser's version, which is empty until it has started."""
        self._started = asyncio.Event()
        """Is set once it has started, or has died."""
        self._cause_of_death = DIED

    async def ready(self) -> None:
        """Waits until it can take an episode. Raises EnvironmentFault if it never will."""
        await self._started.wait()
        if not self.alive:
            raise EnvironmentFault(self._cause_of_death)

    @abstractmethod
    async def call(self, method: str, *args: Any) -> Any:
        """Calls a method of `WorkerCalls`, with no time limit, and returns its result.

        Raises EnvironmentFault if the call fails or the worker dies.
        """

    @abstractmethod
    async def cpu_seconds(self) -> float:
        """Returns what its process has used so far, which is known even while it is blocked."""

    @abstractmethod
    def kill(self) -> None:
        """Ends the worker and its browser."""
