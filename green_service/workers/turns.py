"""Keeps episodes that share something from overlapping, whichever runs they belong to."""

import asyncio
import fcntl
import logging
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from hashlib import sha256
from time import monotonic

from green_service.net.addresses import authority, host_port, is_local_name
from green_service.records.setup import Goto, PageSetup
from green_service.records.task import Task
from green_service.sites import site_url
from webassay.locks import private_folder

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.05
_SILENT_SECONDS = 5
"""A wait for another command is announced after this long."""


class Turns:
    """A lock for each name of something shared, such as a site."""

    def __init__(self) -> None:
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._sites_in_use: Counter[str] = Counter()
        self._announced: set[str] = set()

    @asynccontextmanager
    async def holding(self, names: Iterable[str]) -> AsyncIterator[None]:
        """Waits until all the names are free in this process, and holds them for the block."""
        async with AsyncExitStack() as held:
            for name in sorted(set(names)):  # One order for all, so that none waits in a circle.
                await held.enter_async_context(self._locks[name])
            yield

    @asynccontextmanager
    async def playing(self, task: Task) -> AsyncIterator[None]:
        """Waits for an episode's turn, among all of this user's commands on this machine.

        A task that resets or shares its site has it to itself. Any other task on that site keeps
        those out while it plays, or a reset would wipe its work.
        """
        async with self.holding(task.all_shared), AsyncExitStack() as held:
            alone = {_site_of(name) for name in task.all_shared if "://" in name}
            for site in sorted(_sites_opened_by(task)):
                await held.enter_async_context(self._on_site(site, is_alone=site in alone))
            yield

    @asynccontextmanager
    async def _on_site(self, site: str, *, is_alone: bool) -> AsyncIterator[None]:
        path = private_folder() / f"site-{sha256(site.encode()).hexdigest()[:16]}"
        mode = fcntl.LOCK_EX if is_alone else fcntl.LOCK_SH
        began = monotonic()
        with path.open("ab") as lock:  # Closing it, or the end of the process, frees the lock.
            while True:
                try:
                    fcntl.flock(lock, mode | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if monotonic() - began > _SILENT_SECONDS:
                        self._announce_wait(site)
                    await asyncio.sleep(_POLL_SECONDS)
            self._sites_in_use[site] += 1
            try:
                yield
            finally:
                self._sites_in_use[site] -= 1

    def _announce_wait(self, site: str) -> None:
        if not self._sites_in_use[site] and site not in self._announced:
            self._announced.add(site)
            logger.warning("Waiting for %s, which another run or environment is using.", site)


def _sites_opened_by(task: Task) -> set[str]:
    """Returns the sites that a task file's task opens, less those that are served to it alone."""
    if not task.is_data:
        return set()
    setup = PageSetup.model_validate(task.setup)
    opened = {_site_of(step.url) for step in setup.steps if isinstance(step, Goto)}
    return opened - {_site_of(site_url(name)) for name in setup.sites}


def _site_of(url: str) -> str:
    """Returns an address's host and port, with one name for all the names of this machine."""
    host, port = host_port(url)
    is_this_machine = is_local_name(host) and not host.endswith(".localhost")
    return authority(("localhost" if is_this_machine else host, port))
