"""Spreads episodes over workers, and replaces the workers that die or grow old."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass

from green_service.records.scene import EnvironmentFault, Staging
from green_service.workers.browsers import find_browser
from green_service.workers.environment import Environment
from green_service.workers.process import WorkerProcess, usable_cores
from webassay.errors import InputError

EPISODES_AT_ONCE = 32
"""The most that one worker hosts."""
_EPISODES_BEFORE_SPREADING = 2
_EPISODES_IN_A_LIFE = 500
# Playwright keeps a trace's raw files until its browser exits.
_WEAR_OF_A_TRACE = 10
_MAX_WORKERS_FOR_SPEED = 8


def default_concurrency() -> int:
    return min(2 * usable_cores(), 16)


@dataclass
class _Member:
    worker: WorkerProcess
    hosting: int = 0
    hosted: int = 0
    kind: str | None = None

    @property
    def retiring(self) -> bool:
        return self.hosted >= _EPISODES_IN_A_LIFE


class Pool:
    """Starts nothing until it is first used."""

    def __init__(self, environ: Mapping[str, str], *, headed: bool = False) -> None:
        self._environ = environ
        self._headed = headed
        self._members: list[_Member] = []
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def warm_up(self) -> WorkerProcess:
        """Starts a worker, unless there is one, without waiting for it."""
        return (
            min(self._open_members(), key=lambda m: m.hosting, default=None) or self._start()
        ).worker

    async def browser_version(self) -> str:
        """Raises InputError when no browser can be started."""
        worker = self.warm_up()
        try:
            await worker.ready()
        except EnvironmentFault as fault:
            raise InputError(
                f"The browser {self._browser} does not start: {fault} "
                "Set WEBASSAY_BROWSER to a Chromium that does, or run: webassay doctor"
            ) from None
        return worker.version

    @asynccontextmanager
    async def environment(self, staging: Staging, timeout: float) -> AsyncIterator[Environment]:
        """Waits its turn, if the task's site is shared."""
        turn = self._turns[staging.task.shared] if staging.task.shared else nullcontext()
        async with turn, self._hosted(staging, timeout) as environment:
            yield environment

    @asynccontextmanager
    async def _hosted(self, staging: Staging, timeout: float) -> AsyncIterator[Environment]:
        member = self._choose(staging)
        member.kind = staging.task.worker
        member.hosting += 1
        member.hosted += _EPISODES_IN_A_LIFE * staging.drive
        member.hosted += _WEAR_OF_A_TRACE if staging.trace else 1
        environment = Environment(member.worker, staging, timeout)
        try:
            await member.worker.ready()
            yield environment
        finally:
            member.hosting -= 1
            await environment.close()
            if member.retiring and not member.hosting:
                member.worker.kill()

    def close(self) -> None:
        for member in self._members:
            member.worker.kill()

    @property
    def _browser(self) -> str:
        return find_browser(self._environ, windowed=self._headed)

    def _open_members(self) -> list[_Member]:
        self._members = [member for member in self._members if member.worker.alive]
        return [member for member in self._members if not member.retiring]

    def _choose(self, staging: Staging) -> _Member:
        members, kind = self._open_members(), staging.task.worker
        if staging.drive or kind:
            # A driver sees, and can leave changes in, all of a browser. So it gets one, once.
            free = (
                member
                for member in members
                if not member.hosted or not (staging.drive or member.hosting or member.kind != kind)
            )
            return next(free, None) or self._start()
        members = [member for member in members if not member.kind]
        spare_cores = len(members) < min(usable_cores(), _MAX_WORKERS_FOR_SPEED)
        room = _EPISODES_BEFORE_SPREADING if spare_cores else EPISODES_AT_ONCE
        idlest = min(members, key=lambda member: member.hosting, default=None)
        return idlest if idlest and idlest.hosting < room else self._start()

    def _start(self) -> _Member:
        self._members.append(
            _Member(WorkerProcess(self._browser, self._environ, headed=self._headed))
        )
        return self._members[-1]
