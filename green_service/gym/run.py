"""The run behind an Env. Unlike others, it gains an episode at each reset."""

import os
from contextlib import AsyncExitStack
from pathlib import Path
from time import monotonic

from green_service.gym.playing import Play
from green_service.records.config import Config, read_config
from green_service.records.plan import AgentRecord, PlannedEpisode, RunState, Status
from green_service.records.task import Task
from green_service.runs.live import answering
from green_service.runs.planning import make_plan
from green_service.runs.preflight import preflight
from green_service.store.folder import RunFolder
from green_service.store.progress import ProgressWriter
from green_service.store.results import build_result
from green_service.workers.pool import Pool
from webassay.protocol import AgentProfile

_CALLER = AgentProfile(name="Python environment", description="Stepped through green_service.gym.")


def results_folder(out: str | os.PathLike[str] | None) -> Path:
    return Path(out or os.environ.get("WEBASSAY_OUT") or "results").absolute()


class OpenRun:
    def __init__(self, config: Config, task: Task, pool: Pool, out: Path) -> None:
        self._config, self._task, self._pool, self._out = config, task, pool, out
        self.held = AsyncExitStack()
        """Released when the run is closed."""
        self.play: Play | None = None

    async def open(self) -> None:
        self.held.callback(self._pool.close)
        self._pool.warm_up()
        warnings = await preflight([self._task], os.environ)
        seeds, self._began = self._config.seeds, monotonic()
        assert isinstance(seeds, list)
        first = PlannedEpisode(index=0, task_name=self._task.name, seed=seeds[0], repeat=0)
        plan = make_plan(
            self._config,
            [self._task],
            [first],
            agent=AgentRecord(profile=_CALLER),
            browser_version=await self._pool.browser_version(),
            warnings=warnings,
        )
        self.folder = RunFolder.create(self._out, plan)
        self.held.enter_context(self.folder.writing())
        self.held.callback(self._conclude)
        await self.held.enter_async_context(answering(self.folder.path, self._frame))
        await self._start(first)

    async def replace(self, play: Play, seed: int) -> None:
        read_config({"seeds": [seed]})
        episodes = self.folder.plan.episodes
        if play.is_untouched:  # Nothing was done in it, so it is not part of the score.
            await play.discard()
            episodes.pop()
        else:
            await play.close()
        repeat = sum(episode.seed == seed for episode in episodes)
        episodes.append(
            PlannedEpisode(index=len(episodes), task_name=self._task.name, seed=seed, repeat=repeat)
        )
        self.folder.write_plan()
        await self._start(episodes[-1])

    async def close(self, *, look: bool) -> None:
        async with self.held:
            if play := self.play:
                self.play = None
                await play.close(look=look)

    async def _start(self, planned: PlannedEpisode) -> None:
        self.play = Play(self.folder, planned)
        self.folder.write_status(Status(seconds=monotonic() - self._began))
        ProgressWriter(self.folder, [planned]).write([planned.index], None)
        await self.play.begin(self._pool)
        self.play.raise_any_fault()

    async def _frame(self, index: int) -> bytes:
        return await self.play.frame() if self.play and self.play.planned.index == index else b""

    def _conclude(self) -> None:
        status = Status(state=RunState.FINISHED, seconds=monotonic() - self._began)
        self.folder.write_status(status)
        self.folder.write_result(build_result(self.folder, status))
