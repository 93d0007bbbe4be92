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
from green_service.runs.host import RunHost
from green_service.runs.planning import plan_episodes
from green_service.runs.preflight import preflight
from green_service.runs.request import RunRequest
from green_service.runs.run import Run
from green_service.store.attempts import final_attempt
from green_service.tasks.catalogue import drawn
from green_service.tasks.scripts import script_mistakes
from webassay.errors import WebassayError


class Remark(BaseModel):
    """Something that is wrong with a task, or that the audit could not check."""

    task_name: str
    seed: int | None = None
    problem: str


class AuditReport(BaseModel):
    """What an audit played and found."""

    tasks: int
    episodes: int
    policies_tripped: int = 0
    """Counted for each task and seed."""
    blind_channels: int = 0
    """Shown to be the same whatever the answer, counted for each task and seed."""
    findings: list[Remark] = []
    not_checked: list[Remark] = []


class Audit:
    """Plans the trials of some tasks, plays them as ordinary runs, and reads their records."""

    def __init__(self, config: Config, tasks: list[Task]) -> None:
        self._config = config
        listed = {task.name: task for task in tasks}
        concrete = [
            (drawn(listed[e.task_name], e.seed), e.seed) for e in plan_episodes(config, tasks)
        ]
        samples = {task.name: task for task, _ in concrete}
        mistakes = [
            Remark(task_name=task.name, seed=seed, problem=f"its script is mistyped: {mistake}")
            for task, seed in concrete
            for mistake in script_mistakes(task)
        ]
        self._playable = [task for task in samples.values() if task.checks]
        self._trials = [
            trial for task, seed in concrete if task.checks for trial in trials_of(task, seed)
        ]
        self.report = AuditReport(
            tasks=len(tasks), episodes=len({trial.key for trial in self._trials}), findings=mistakes
        )
        self.report.not_checked = [
            Remark(task_name=name, problem=gap)
            for name, task in samples.items()
            for gap in gaps(task)
        ]

    async def run(self, host: RunHost, out: Path) -> AuditReport:
        """Plays every trial into runs under `out`, and returns the findings."""
        # The runs check their own copies too, but this names the task as the user knows it.
        await preflight(self._playable, host.environ, allow_code=host.allow_code)
        pair_kinds = (TrialKind.ORIGINAL, TrialKind.TWIN)
        twins = [trial for trial in self._trials if trial.role in pair_kinds]
        others = [trial for trial in self._trials if trial.role not in pair_kinds]
        for trial, episode in await _play(others, self._config, host, out):
            found = list(problems(trial, episode))
            if trial.role is TrialKind.MISSTEP and not found:
                self.report.policies_tripped += 1
            self._note(trial, found)
        seeing_all = self._config.model_copy(
            update={"observe": ["axtree", "html"], "screenshots": True}
        )
        played = await _play(twins, seeing_all, host, out)
        # Each original is followed by its twin, so this takes the plays two at a time.
        for (trial, original), (_, twin) in zip(played, played, strict=True):
            found = list(blindness_problems(original, twin))
            if not found:
                self.report.blind_channels += len(trial.task.blind)
            self._note(trial, found)
        return self.report

    def _note(self, trial: Trial, found: list[str]) -> None:
        self.report.findings += [
            Remark(task_name=trial.task.name, seed=trial.seed, problem=p) for p in found
        ]


async def _play(
    trials: list[Trial], config: Config, host: RunHost, out: Path
) -> Iterator[tuple[Trial, EpisodeRecord]]:
    """Plays the trials as one run. Each record is read only when the iterator reaches it."""
    if not trials:
        return iter([])
    players = stand_ins(trials)
    scripts = {players[trial.key].name: trial.script for trial in trials}
    agent = ScriptedAgent("audit", lambda task, observation: scripts[task.name](task, observation))
    config = config.model_copy(update={"seeds": "published"})  # Each player lists its one seed.
    request = RunRequest(config=config, tasks=list(players.values()), agent=agent)
    async with Run.create(request, out, host) as run:
        result = await run.play()
    if result.reason:
        raise WebassayError(f"The audit stopped. {result.reason}")
    folder = run.folder
    planned = dict(zip(players, folder.plan.episodes, strict=True))

    def record_of(trial: Trial) -> EpisodeRecord:
        attempt = final_attempt(folder.attempts(planned[trial.key]))
        assert attempt and attempt.end
        # Only the checks are on trial, so a judge that has yet to speak is left out.
        task = trial.task.model_copy(update={"judge": None})
        return replace(folder.episode(planned[trial.key], attempt, attempt.end), task=task)

    return ((trial, record_of(trial)) for trial in trials)
