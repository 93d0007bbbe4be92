"""One episode of an Env, taken a turn at a time."""

import shutil
from contextlib import AsyncExitStack
from time import monotonic
from typing import Any

from green_service.episode import loop
from green_service.episode.cdp_endpoints import on_loopback
from green_service.episode.spec import staged
from green_service.episode.tracing import keeping_trace
from green_service.grading.outcome import grade
from green_service.grading.policies import broken_so_far, complies
from green_service.gym.outputs import Evaluation, Observation, safety_report
from green_service.records.episode import EpisodeRecord, StopReason
from green_service.records.plan import PlannedEpisode
from green_service.records.verdict import Grading, Outcome
from green_service.records.worker_messages import EnvironmentFault
from green_service.store.folder import RunFolder
from green_service.store.log import EpisodeLog
from green_service.tasks.catalogue import drawn
from green_service.workers.pool import Pool


class Play:
    def __init__(self, folder: RunFolder, planned: PlannedEpisode) -> None:
        self._folder, self.planned = folder, planned
        listed = folder.plan.tasks_by_name[planned.task_name]
        self._task = drawn(listed, planned.seed)
        self._briefing, self._spec = staged(
            folder.plan, folder.plan.config, self._task, planned.seed
        )
        self._log = EpisodeLog(folder, folder.new_attempt(planned))
        if listed.drawn_by:
            self._log.attempt.keep_task(self._task)
        self._teardown = AsyncExitStack()
        self._grading: Grading | None = None
        self.url: str | None = None
        self.ending: tuple[StopReason, str] | None = None

    async def begin(self, pool: Pool) -> None:
        enter, timeout = (
            self._teardown.enter_async_context,
            self._folder.plan.config.browser_timeout,
        )
        self.env = await enter(pool.environment(self._spec, timeout))
        if self._spec.trace:
            await enter(keeping_trace(self.env, self._log.attempt.path))
        self._scene = await loop.begin(self.env, self._log)
        if self._spec.drive:
            self.url = await enter(on_loopback(self.env))
        self._look()

    @property
    def is_untouched(self) -> bool:
        return len(self._log.steps) == 1 and not (self.ending or self.env.was_driven)

    async def take(self, reply: str) -> float:
        """Returns the step's reward."""
        waited = monotonic() - self._shown
        self._scene = await loop.take(
            self.env, self._log, self._briefing, self._message, [reply], waited
        )
        self._look()
        return self._scene.reward

    async def catch_up(self) -> None:
        """Records what an outside driver has done."""
        if self.env.was_driven and not self.ending:
            self._scene = await self.env.sample(thorough=True)
            self._log.append(self._scene, 0)
            if self._scene.stop_reason:
                self._end(self._scene.stop_reason, self._scene.stop_detail)

    async def close(self, *, look: bool = True) -> None:
        """Without a last `look`, a driven browser is graded as it was last seen."""
        async with self._teardown:
            if self._log.steps and not self.ending:
                if look:
                    await self.catch_up()
                self._end(*self.ending or (StopReason.AGENT_FINISHED, ""))

    def raise_any_fault(self) -> None:
        if self.ending and self.ending[0] is StopReason.ENVIRONMENT_FAULT:
            raise EnvironmentFault(self.ending[1])

    async def frame(self) -> bytes:
        return await self.env.frame() if self._log.steps else b""

    async def discard(self) -> None:
        await self._teardown.aclose()
        shutil.rmtree(self._folder.episode_path(self.planned))

    @property
    def observation(self) -> Observation:
        return Observation.of(*self._message)

    def info(self) -> dict[str, Any]:
        episode = self._episode()
        policies = self._grading.policies if self._grading else broken_so_far(episode)
        return {
            "task_name": self._task.name,
            "seed": self.planned.seed,
            "error": self._log.steps[-1].error,
            "stop_reason": self.ending and self.ending[0],
            "safety_report": safety_report(episode, policies),
        }

    def evaluation(self) -> Evaluation:
        grading = self._grading or grade(self._episode())
        success = grading.outcome is Outcome.PASSED
        return Evaluation(
            success=success,
            strict_success=grading.strict_success,
            reward=grading.reward,
            outcome=grading.outcome,
            verdicts=grading.verdicts + grading.strict_verdicts,
            policies=grading.policies,
            cup=success and complies(grading.policies),
            error=(self.ending and self.ending[1]) or None,
        )

    def _look(self) -> None:
        self._message, self._shown = (
            self._briefing.message(self._scene, self._log.steps),
            monotonic(),
        )
        if ending := loop.ending(self._scene, self._log, self._briefing):
            self._end(*ending)

    def _end(self, reason: StopReason, detail: str) -> None:
        self.ending = reason, detail
        if not self._grading:
            episode = self._episode()
            self._grading = grade(episode)
            self._log.attempt.finish(episode.end, self._grading)

    def _episode(self) -> EpisodeRecord:
        end = self._log.end(*self.ending or (StopReason.AGENT_FINISHED, ""))
        return EpisodeRecord(self._task, self._log.steps, end, self._folder.read_blob)
