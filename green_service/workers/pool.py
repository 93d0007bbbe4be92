"""Spreads episodes over workers, and replaces the workers that die or grow old."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Self

from green_service.records.worker_messages import EnvironmentFault, EpisodeSpec
from green_service.workers.backend import Backend, LocalBackend
from green_service.workers.cluster import Cluster
from green_service.workers.environment import Environment
from green_service.workers.turns import Turns
from green_service.workers.worker import Worker
from webassay.errors import InputError

_MOST_EPISODES_AT_ONCE = 32
"""The most that one worker hosts."""
_EPISODES_BEFORE_SPREADING = 2
_EPISODES_WORTH_A_WORKER = 8
"""A shorter run is over before a second browser could help."""
_MOST_WEAR = 500
"""A worker is replaced after this much wear. An ordinary episode counts as 1."""
_WEAR_OF_A_TRACE = 10
"""Playwright keeps a trace's raw files until its browser exits."""
_MOST_DEFAULT_CONCURRENCY = 256
_MOST_FAILED_STARTS = 5
IDLE_SECONDS = 120
"""A worker holds some 400 MB, so one that has had no episode for this long is ended."""


@dataclass
class _PooledWorker:
    """A worker, with the counts that decide when it gets an episode and when it is ended."""

    worker: Worker
    idle_seconds: float
    open_episodes: int = 0
    wear: int = 0
    kind: str | None = None
    """The `Task.worker` of its episodes, if they need workers of their own."""
    idle_timer: asyncio.TimerHandle | None = None
    environments: set[Environment] = field(default_factory=set)

    @property
    def has_large_page(self) -> bool:
        return any(environment.has_large_page for environment in self.environments)

    @property
    def retiring(self) -> bool:
        return self.wear >= _MOST_WEAR

    def add_episode(self, spec: EpisodeSpec) -> None:
        self.kind = spec.task.worker
        self.open_episodes += 1
        self.restart_idle_timer()
        if spec.drive:  # A CDP client can leave changes anywhere in the browser.
            self.wear += _MOST_WEAR
        else:
            self.wear += _WEAR_OF_A_TRACE if spec.trace else 1

    def remove_episode(self) -> None:
        self.open_episodes -= 1
        if self.retiring and not self.open_episodes:
            self.worker.kill()
        self.restart_idle_timer()

    def restart_idle_timer(self) -> None:
        if self.idle_timer:
            self.idle_timer.cancel()
        if self.worker.alive and not self.open_episodes:
            loop = asyncio.get_running_loop()
            self.idle_timer = loop.call_later(self.idle_seconds, self._end_idle_worker)

    def _end_idle_worker(self) -> None:
        if self.worker.version:
            self.worker.kill()
        else:  # It is still starting, and someone may be waiting for it.
            self.restart_idle_timer()


class Pool:
    """Gives each episode an Environment in one of its workers.

    It starts no worker until it is first used. Use it in a `with` block, or call `close`. `ray` is
    a cluster's address, or `local`.
    """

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
        self._backend: Backend = (
            Cluster(ray, environ) if ray else LocalBackend(environ, headed=headed)
        )
        self._workers: list[_PooledWorker] = []
        self._idle_seconds = idle_seconds
        self.turns = Turns()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def default_concurrency(self) -> int:
        """How many episodes to play at once when the user has not said."""
        return min(2 * self._backend.cores, _MOST_DEFAULT_CONCURRENCY)

    def warm_up(self) -> Worker:
        """Starts a worker, unless there is one, without waiting for it."""
        pooled = _idlest(self._usable_workers()) or self._start()
        pooled.restart_idle_timer()
        return pooled.worker

    async def browser_version(self) -> str:
        """Returns the workers' browser version. Raises InputError if no browser can start."""
        worker = self.warm_up()
        try:
            await worker.ready()
        except EnvironmentFault as fault:
            raise InputError(str(fault)) from None
        return worker.version

    @asynccontextmanager
    async def environment(self, spec: EpisodeSpec, timeout: float) -> AsyncIterator[Environment]:
        """Yields a new episode's Environment, and closes it afterwards.

        If the task's site is shared, this first waits for its turn. `timeout` limits each step.
        """
        async with self.turns.playing(spec.task):
            pooled = await self._assign(spec)
            environment = Environment(pooled.worker, spec, timeout)
            pooled.environments.add(environment)
            try:
                yield environment
            finally:
                pooled.environments.remove(environment)
                try:
                    await environment.close()
                finally:
                    pooled.remove_episode()

    def close(self) -> None:
        """Kills every worker."""
        for pooled in self._workers:
            pooled.worker.kill()
        self._backend.close()

    async def _assign(self, spec: EpisodeSpec) -> _PooledWorker:
        """Adds the episode to a worker, and returns that worker once it is ready.

        A worker that has died unnoticed, or was placed on a dying node, is replaced here, so that
        it costs the episode no attempt.
        """
        failed_starts = 0
        while True:
            pooled = self._choose(spec)
            pooled.add_episode(spec)
            had_started = bool(pooled.worker.version)
            try:
                await pooled.worker.ready()
                return pooled
            except BaseException as problem:
                pooled.remove_episode()
                if not isinstance(problem, EnvironmentFault):
                    raise
                if not had_started:
                    failed_starts += 1
                    # Unless its node was lost, the next worker would fail to start as well.
                    if not pooled.worker.lost or failed_starts >= _MOST_FAILED_STARTS:
                        raise
                pooled.worker.kill()

    def _usable_workers(self) -> list[_PooledWorker]:
        """Forgets the dead workers, and returns those that may take another episode."""
        self._workers = [pooled for pooled in self._workers if pooled.worker.alive]
        return [pooled for pooled in self._workers if not pooled.retiring]

    def _choose(self, spec: EpisodeSpec) -> _PooledWorker:
        """Returns the worker that should host the episode, which may be a new one."""
        usable = self._usable_workers()
        if spec.drive or spec.task.worker:
            # A CDP client sees all of a browser, so it gets an unused one. A task whose evaluator
            # blocks its worker may also have an idle one of its own kind.
            for pooled in usable:
                is_idle_and_alike = not pooled.open_episodes and pooled.kind == spec.task.worker
                if not pooled.wear or (is_idle_and_alike and not spec.drive):
                    return pooled
            return self._start()
        shared = [pooled for pooled in usable if not pooled.kind]
        # A large page holds up its whole browser. If most pages are large, there is no avoiding them.
        if sum(pooled.has_large_page for pooled in shared) <= self._backend.cores:
            shared = [pooled for pooled in shared if not pooled.has_large_page]
        is_long_run = sum(pooled.wear for pooled in self._workers) >= _EPISODES_WORTH_A_WORKER
        should_spread = is_long_run and len(shared) < self._backend.cores
        room = _EPISODES_BEFORE_SPREADING if should_spread else _MOST_EPISODES_AT_ONCE
        idlest = _idlest(shared)
        return idlest if idlest and idlest.open_episodes < room else self._start()

    def _start(self) -> _PooledWorker:
        self._workers.append(_PooledWorker(self._backend.start(), self._idle_seconds))
        return self._workers[-1]


def _idlest(workers: list[_PooledWorker]) -> _PooledWorker | None:
    return min(workers, key=lambda pooled: pooled.open_episodes, default=None)
