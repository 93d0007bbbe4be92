"""Hands out a run's episodes. Those that share a site come one at a time, and in their order."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from green_service.records.plan import Plan, PlannedEpisode


@dataclass(frozen=True)
class Reset:
    """A restore of a deployment's sites, which is due before each pass over its tasks."""

    variable: str
    sites: tuple[str, ...]
    before: int
    """The index of the pass's first episode."""
    task_name: str
    """That episode's task."""


Job = PlannedEpisode | Reset


class EpisodeQueue:
    """Hands out the episodes and resets that are due, so that none overlap on a shared site.

    Each shared thing has a line of jobs. A job starts once it heads all of its lines, and holds
    those places until it is released.
    """

    def __init__(self, plan: Plan, due: Iterable[PlannedEpisode]) -> None:
        self._free: deque[PlannedEpisode] = deque()
        self._lines: dict[str, deque[Job]] = defaultdict(deque)
        self._waiting: dict[Job, set[str]] = {}
        self._started: dict[Job, set[str]] = {}
        self._changed = asyncio.Event()
        passes = _passes(plan)
        begun = set()

        def place(episode: PlannedEpisode) -> tuple[int, ...]:
            rank = plan.tasks_by_name[episode.task_name].rank
            return (-1, episode.index) if rank is None else (*passes[episode], rank)

        for episode in sorted(due, key=place):
            task = plan.tasks_by_name[episode.task_name]
            if task.reset and passes.get(episode) not in begun:
                begun.add(passes.get(episode))
                sites = tuple(task.reach.origins)
                reset = Reset(task.reset, sites, episode.index, task.name)
                self._line_up(reset, [task.reset, *sites])
            if task.all_shared:
                self._line_up(episode, task.all_shared)
            else:
                self._free.append(episode)

    def __iter__(self) -> Iterator[PlannedEpisode]:
        """Yields the episodes that have not been handed out."""
        yield from self._free
        yield from (job for job in self._waiting if isinstance(job, PlannedEpisode))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    async def take(self) -> Job | None:
        """Returns the next job, or None if nothing is left. It waits only if none can start."""
        while self._waiting:
            # These go first, since their lines are what makes a run long.
            if job := next(self._ready(), None):
                self._started[job] = self._waiting.pop(job)
                return job
            if self._free:
                break
            self._changed.clear()
            await self._changed.wait()
        return self._free.popleft() if self._free else None

    def release(self, job: Job) -> None:
        """Frees the job's lines. Call it after the last attempt, so that no task comes between two."""
        for name in self._started.pop(job, ()):
            self._lines[name].popleft()
        self._changed.set()

    def _line_up(self, job: Job, names: Iterable[str]) -> None:
        self._waiting[job] = set(names)
        for name in self._waiting[job]:
            self._lines[name].append(job)

    def _ready(self) -> Iterator[Job]:
        heads = (line[0] for line in self._lines.values() if line and line[0] in self._waiting)
        return (job for job in heads if all(self._lines[n][0] == job for n in self._waiting[job]))


def _passes(plan: Plan) -> dict[PlannedEpisode, tuple[int, int]]:
    """Numbers the suite and the pass of each episode whose task has an order.

    Such a suite is played through once for each seed and repeat.
    """
    suites: dict[str | None, int] = {}
    plays: Counter[str] = Counter()
    passes = {}
    for episode in plan.episodes:
        if (task := plan.tasks_by_name[episode.task_name]).rank is not None:
            passes[episode] = suites.setdefault(task.worker, len(suites)), plays[task.name]
            plays[task.name] += 1
    return passes
