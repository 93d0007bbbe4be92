"""Spreads episodes over workers, and replaces the workers that die or grow old."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from green_service.records.worker_messages import EnvironmentFault, EpisodeSpec
from green_service.workers.backend import Backend, Local, Worker
from green_service.workers.cluster import Cluster
from green_service.workers.environment import Environment
from green_service.workers.turns import Turns
from webassay.errors import InputError

EPISODES_AT_ONCE = 32
"""The most that one worker hosts."""
_EPISODES_BEFORE_SPREADING = 2
_EPISODES_WORTH_A_WORKER = 8
"""A shorter run is over before a second browser could help."""
_EPISODES_IN_A_LIFE = 500
# Playwright keeps a trace's raw files until its browser exits.
_WEAR_OF_A_TRACE = 10
_MOST_BY_DEFAULT = 256
_MOST_FAILED_STARTS = 5
IDLE_SECONDS = 120
"""A worker holds some 400 MB, so one that has had no episode for this long is ended."""


@dataclass
class _Member:
    worker: Worker
    idle_seconds: float
    hosting: int = 0
    hosted: int = 0
    kind: str | None = None
    idle_timer: asyncio.TimerHandle | None = None

    @property
    def retiring(self) -> bool:
        return self.hosted >= _EPISODES_IN_A_LIFE

    def take(self, spec: EpisodeSpec) -> None:
        self.kind = spec.task.worker
        self.hosting += 1
        self.restart_idle_timer()
        self.hosted += _EPISODES_IN_A_LIFE if spec.drive else _WEAR_OF_A_TRACE if spec.trace else 1

    def leave(self) -> None:
        self.hosting -= 1
        if self.retiring and not self.hosting:
            self.worker.kill()
        self.restart_idle_timer()

    def restart_idle_timer(self) -> None:
        if self.idle_timer:
            self.idle_timer.cancel()
        if self.worker.alive and not self.hosting:
            loop = asyncio.get_running_loop()
            self.idle_timer = loop.call_later(self.idle_seconds, self._end_idle_worker)

    def _end_idle_worker(self) -> None:
        if self.worker.version:
            self.worker.kill()
        else:  # It is still starting, and someone may be waiting for it.
            self.restart_idle_timer()


class Pool:
    """Starts no worker until it is first used. `ray` is a cluster's address, or `local`."""

    def __init__(
        self,
        environ: Mapping[str, str],
        *,
        headed: bool = False,
        ray: str | None = None,
        idle_seconds: float = IDLE_SECONDS,
    ) -> None:
        if headed and ray:
            raise InputError("--headed opens windows on this machine, so it cannot go with --ray.")
        self._backend: Backend = Cluster(ray, environ) if ray else Local(environ, headed=headed)
        self._members: list[_Member] = []
        self._idle_seconds = idle_seconds
        self.turns = Turns()

    @property
    def default_concurrency(self) -> int:
        return min(2 * self._backend.cores, _MOST_BY_DEFAULT)

    def warm_up(self) -> Worker:
        """Starts a worker, unless there is one, without waiting for it."""
        idlest = min(self._open_members(), key=lambda member: member.hosting, default=None)
        member = idlest or self._start()
        member.restart_idle_timer()
        return member.worker

    async def browser_version(self) -> str:
        """Raises InputError when no browser can be started."""
        worker = self.warm_up()
        try:
            await worker.ready()
        except EnvironmentFault as fault:
            raise InputError(str(fault)) from None
        return worker.version

    @asynccontextmanager
    async def environment(self, spec: EpisodeSpec, timeout: float) -> AsyncIterator[Environment]:
        """Waits its turn, if the task's site is shared."""
        turn = self.turns.holding(spec.task.all_shared)
        async with turn, self._hosted(spec, timeout) as environment:
            yield environment

    @asynccontextmanager
    async def _hosted(self, spec: EpisodeSpec, timeout: float) -> AsyncIterator[Environment]:
        member = await self._seated(spec)
        environment = Environment(member.worker, spec, timeout)
        try:
            yield environment
        finally:
            try:
                await environment.close()
            finally:
                member.leave()

    def close(self) -> None:
        for member in self._members:
            member.worker.kill()
        self._backend.close()

    async def _seated(self, spec: EpisodeSpec) -> _Member:
        """A worker that has died unnoticed, or was placed on a dying node, costs no attempt."""
        failed_starts = 0
        while True:
            (member := self._choose(spec)).take(spec)
            had_started = bool(member.worker.version)
            try:
                await member.worker.ready()
                return member
            except BaseException as problem:
                member.leave()
                failed_starts += not had_started
                may_go_on = had_started or (
                    member.worker.lost and failed_starts < _MOST_FAILED_STARTS
                )
                if not (may_go_on and isinstance(problem, EnvironmentFault)):
                    raise
                member.worker.kill()

    def _open_members(self) -> list[_Member]:
        self._members = [member for member in self._members if member.worker.alive]
        return [member for member in self._members if not member.retiring]

    def _choose(self, spec: EpisodeSpec) -> _Member:
        members, kind = self._open_members(), spec.task.worker
        if spec.drive or kind:
            # A driver sees, and can leave changes in, all of a browser. So it gets one, once.
            free = (
                member
                for member in members
                if not member.hosted or not (spec.drive or member.hosting or member.kind != kind)
            )
            return next(free, None) or self._start()
        members = [member for member in members if not member.kind]
        is_long = sum(member.hosted for member in self._members) >= _EPISODES_WORTH_A_WORKER
        spare_cores = is_long and len(members) < self._backend.cores
        room = _EPISODES_BEFORE_SPREADING if spare_cores else EPISODES_AT_ONCE
        idlest = min(members, key=lambda member: member.hosting, default=None)
        return idlest if idlest and idlest.hosting < room else self._start()

    def _start(self) -> _Member:
        self._members.append(_Member(self._backend.start(), self._idle_seconds))
        return self._members[-1]
