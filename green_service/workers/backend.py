"""Where workers run. Local processes and Ray's actors answer the same calls."""

from collections.abc import Mapping
from typing import Any, Protocol

from green_service.workers.browsers import find_browser
from green_service.workers.process import WorkerProcess, usable_cores

_MOST_LOCAL_CORES = 8
"""Beyond this, green's own process is the limit."""


class Worker(Protocol):
    alive: bool
    lost: bool
    """It died with its machine, and not of anything that happened in it."""
    version: str
    """Its browser's."""

    async def ready(self) -> None:
        """Raises EnvironmentFault if it cannot take an episode."""

    async def call(self, method: str, *args: Any) -> Any:
        """One of `calls.Host`'s. Raises EnvironmentFault if it fails or the worker dies."""

    async def cpu_seconds(self) -> float:
        """What its process has used so far. This is known even while the worker is blocked."""

    def kill(self) -> None: ...


class Backend(Protocol):
    @property
    def cores(self) -> int:
        """How many workers can be busy at once."""

    def start(self) -> Worker:
        """Returns at once."""

    def close(self) -> None: ...


class Local:
    def __init__(self, environ: Mapping[str, str], *, headed: bool) -> None:
        self._environ = environ
        self._headed = headed
        self.cores = min(usable_cores(), _MOST_LOCAL_CORES)

    def start(self) -> Worker:
        browser = find_browser(self._environ, windowed=self._headed)
        return WorkerProcess(browser, self._environ, headed=self._headed)

    def close(self) -> None:
        pass
