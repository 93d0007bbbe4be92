"""Tests the tasks themselves, by playing them with agents whose right score is known."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from green_service.agents.scripted import ScriptedAgent
from green_service.analysis.audit.findings import blindness_problems, gaps, problems
from green_service.analysis.audit.trials import Trial, TrialKind, stand_ins, trials_of
from green_service.records.config import Config
from green_service.records.episode import EpisodeRecord
from green_service.records.task import Task
from green_service.runs.planning import make_plan, plan_episodes
from green_service.runs.scheduler import OnEpisode, Scheduler
from green_service.store.attempts import final_attempt
from green_service.store.folder import RunFolder
from green_service.tasks.catalogue import drawn
from green_service.workers.pool import Pool
from webassay.errors import WebassayError


class Remark(BaseModel):
    task_name: str
    seed: int | None = None
    problem: str


class AuditReport(BaseModel):
    tasks: int
    episodes: int
    policies_tripped: int = 0
    """Counted for each task and seed."""
    blind_channels: int = 0
    """Shown to be the same whatever the answer, counted for each task and seed."""
    findings: list[Remark] = []
    not_checked: list[Remark] = []


class Audit:
    def __init__(self, config: Config, tasks: list[Task]) -> None:
        self._config = config
        listed = {task.name: task for task in tasks}
        concrete = [
            (drawn(listed[e.task_name], e.seed), e.seed) for e in plan_episodes(config, tasks)
        ]
        samples = {task.name: task for task, _ in concrete}
        self.playable = [task for task in samples.values() if task.checks]
        self._trials = [
            trial for task, seed in concrete if task.checks for trial in trials_of(task, seed)
        ]
        self.report = AuditReport(
            tasks=len(tasks), episodes=len({trial.key for trial in self._trials})
        )
        self.report.not_checked = [
            Remark(task_name=name, problem=gap)
            for name, task in samples.items()
            for gap in gaps(task)
        ]

    async def run(self, pool: Pool, out: Path, on_episode: OnEpisode) -> AuditReport:
        twins = [
            trial for trial in self._trials if trial.role in (TrialKind.ORIGINAL, TrialKind.TWIN)
        ]
        others = [
            trial
            for trial in self._trials
            if trial.role not in (TrialKind.ORIGINAL, TrialKind.TWIN)
        ]
        for trial, episode in await self._play(others, self._config, pool, out, on_episode):
            found = list(problems(trial, episode))
            self.report.policies_tripped += trial.role is TrialKind.MISSTEP and not found
            self._note(trial, found)
        seeing_all = self._config.model_copy(
            update={"observe": ["axtree", "html"], "screenshots": True}
        )
        played = await self._play(twins, seeing_all, pool, out, on_episode)
        for (trial, original), (_, twin) in zip(played, played, strict=True):
            found = list(blindness_problems(original, twin))
            self.report.blind_channels += len(trial.task.blind) * (not found)
            self._note(trial, found)
        return self.report

    def _note(self, trial: Trial, found: list[str]) -> None:
        self.report.findings += [
            Remark(task_name=trial.task.name, seed=trial.seed, problem=p) for p in found
        ]

    async def _play(
        self, trials: list[Trial], config: Config, pool: Pool, out: Path, on_episode: OnEpisode
    ) -> Iterator[tuple[Trial, EpisodeRecord]]:
        if not trials:
            return iter([])
        players = stand_ins(trials)
        scripts = {players[trial.key].name: trial.script for trial in trials}
        agent = ScriptedAgent(
            "audit", lambda task, observation: scripts[task.name](task, observation)
        )
        config, tasks = config.model_copy(update={"seeds": "published"}), list(players.values())
        episodes, version = plan_episodes(config, tasks), await pool.browser_version()
        plan = make_plan(
            config, tasks, episodes, agent=agent.record, browser_version=version, warnings=[]
        )
        folder = RunFolder.create(out, plan)
        with folder.writing():
            result = await Scheduler(folder, agent, pool).run(on_episode)
        if result.reason:
            raise WebassayError(f"The audit stopped. {result.reason}")
        planned = dict(zip(players, episodes, strict=True))

        def record_of(trial: Trial) -> EpisodeRecord:
            attempt = final_attempt(folder.attempts(planned[trial.key]))
            assert attempt and attempt.end
            # Only the checks are on trial, so a judge that has yet to speak is left out.
            task = trial.task.model_copy(update={"judge": None})
            return replace(folder.episode(planned[trial.key], attempt, attempt.end), task=task)

        return ((trial, record_of(trial)) for trial in trials)
