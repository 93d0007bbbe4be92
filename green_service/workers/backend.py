"""Defines what starts workers, and the backend that starts them on this machine."""

from collections.abc import Mapping
from typing import Protocol

from green_service.workers.browsers import find_browser
from green_service.workers.process import WorkerProcess, usable_cores
from green_service.workers.worker import Worker

_MOST_LOCAL_CORES = 8
"""Beyond this, green's own process is the limit."""


class Backend(Protocol):
    """Starts workers somewhere: on this machine, or on a Ray cluster."""

    @property
    def cores(self) -> int:
        """How many workers can be busy at once."""

    def start(self) -> Worker:
        """Starts a worker, and returns it without waiting for it to be ready."""

    def close(self) -> None:
        """Releases what the backend itself holds. Its workers are killed one by one."""


class LocalBackend:
    """Starts each worker as a process on this machine."""

    def __init__(self, environ: Mapping[str, str], *, headed: bool) -> None:
        self._environ = environ
        self._headed = headed
        self.cores = min(usable_cores(), _MOST_LOCAL_CORES)

    def start(self) -> Worker:
        browser = find_browser(self._environ, windowed=self._headed)
        return WorkerProcess(browser, self._environ, headed=self._headed)

    def close(self) -> None:
        """Does nothing, since this backend holds nothing."""
