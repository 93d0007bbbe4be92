"""Measures a judge on episodes that exact checks have graded. It changes no outcome."""

from dataclasses import replace

from green_service.grading.judges import judge
from green_service.grading.judges.model import JudgeModel
from green_service.grading.outcome import DECIDED_BY_BLAME
from green_service.grading.rulings import needs_judge
from green_service.grading.stats.groups import cluster_of
from green_service.grading.stats.rates import Scores, clustered_interval, rate
from green_service.records.calibration import Calibration, Trial
from green_service.records.judgement import Judgement
from green_service.records.verdict import Outcome
from green_service.runs.host import RunObserver
from green_service.runs.judging import JudgeJob, Judging
from green_service.runs.reruns import choose_episodes
from green_service.runs.slots import Slots
from green_service.store.attempts import final_attempt
from green_service.store.folder import RunFolder
from webassay.errors import InputError
from webassay.protocol import Usage
from webassay.text import clip, counted

_SAVED_EVERY = 20


def calibration_jobs(folder: RunFolder, tasks: list[str]) -> list[JudgeJob]:
    """Returns a job for each episode that checks alone decided. Raises InputError if there is none."""
    jobs = []
    for planned in choose_episodes(folder, tasks, only_errors=False):
        attempt = final_attempt(folder.attempts(planned))
        if needs_judge(folder.plan.tasks_by_name[planned.task_name]):
            continue
        if not (attempt and attempt.end) or attempt.end.stop_reason in DECIDED_BY_BLAME:
            continue
        grading = attempt.grading
        # Where a lenient check passes what a strict one refuses, a judge could be right either way.
        if grading and (grading.strict_success or grading.outcome is Outcome.FAILED):
            jobs.append(JudgeJob(planned, attempt, attempt.end, rubric=None))
    if not jobs:
        raise InputError(
            "No episode here was passed or failed by checks alone, so there is nothing to measure "
            "a judge against. Calibrate on a run of tasks with exact checks, such as shop."
        )
    return jobs


class Calibrating(Judging):
    """Asks a judge about episodes whose checks it is not shown, and keeps its verdicts apart.

    What the same judge has already decided is not asked again, unless `afresh`.
    """

    def __init__(
        self,
        folder: RunFolder,
        model: JudgeModel,
        jobs: list[JudgeJob],
        observer: RunObserver,
        slots: Slots,
        *,
        afresh: bool,
    ) -> None:
        decided = _earlier_trials(folder, model)
        due = [job for job in jobs if afresh or job.planned.index not in decided]
        for job in due:
            decided.pop(job.planned.index, None)
        self._trials = list(decided.values())
        super().__init__(folder, model, due, observer, slots)

    def conclude(self) -> None:
        super().conclude()
        # A judge that cannot be asked must not wipe out what another was paid for.
        has_decided = self.status.done > self.status.errors
        if has_decided or not self.status.total:
            self._folder.write_calibration(self.calibration())

    def calibration(self) -> Calibration:
        """Returns the judge's accuracy, over its verdicts so far."""
        tasks = self._folder.plan.tasks_by_name
        trials = sorted(self._trials, key=lambda trial: trial.index)
        decided = [trial for trial in trials if trial.judge is not None]
        right: Scores = [(cluster_of(tasks[t.task_name]), t.checks) for t in decided if t.judge]
        found: Scores = [
            (cluster_of(tasks[t.task_name]), bool(t.judge)) for t in decided if t.checks
        ]
        fooled: Scores = [
            (cluster_of(tasks[t.task_name]), bool(t.judge)) for t in decided if not t.checks
        ]
        verdicts = [(trial.checks, trial.judge) for trial in decided]
        return Calibration(
            run_id=self._folder.plan.run_id,
            model=self._model.settings.model,
            host=self._model.host,
            images=self._model.settings.images,
            episodes=len(decided),
            undecided=len(trials) - len(decided),
            true_passes=verdicts.count((True, True)),
            false_passes=verdicts.count((False, True)),
            false_failures=verdicts.count((True, False)),
            true_failures=verdicts.count((False, False)),
            precision=_share(right),
            precision_ci95=clustered_interval(right),
            recall=_share(found),
            recall_ci95=clustered_interval(found),
            false_pass_rate=_share(fooled),
            false_pass_rate_ci95=clustered_interval(fooled),
            usage=Usage.total(trial.usage for trial in trials),
            warnings=self._warnings(trials),
            trials=trials,
        )

    def _warnings(self, trials: list[Trial]) -> list[str]:
        warnings = [self.status.stop_message] if self.status.stop_message else []
        if undecided := sum(trial.judge is None for trial in trials):
            warnings.append(
                f"The judge left {counted(undecided, 'episode')} undecided, which the figures leave "
                "out. Calibrate again to ask about those."
            )
        if len({trial.checks for trial in trials}) == 1:
            lacking = "failed" if trials[0].checks else "passed"
            warnings.append(
                f"No episode {lacking} by its checks, so this shows only one side of the judge. "
                "Calibrate on a run that has both passes and failures."
            )
        return warnings

    async def _judge(self, job: JudgeJob) -> Judgement:
        episode = self._folder.episode(job.planned, job.attempt, job.end)
        hidden: dict[str, object] = {
            "checks": [],
            "strict_checks": [],
            "reference_answer": None,
            "solution": None,
        }
        blind = replace(episode, task=episode.task.model_copy(update=hidden))
        judgement, _ = await judge(self._model, blind, None)
        self._trials.append(
            Trial(
                **job.planned.model_dump(),
                attempt=job.attempt.number,
                checks=_has_passed(job),
                judge=judgement.verdict.passed,
                reason=clip(judgement.verdict.reason, 1000),
                usage=judgement.usage,
            )
        )
        if judgement.verdict.passed is not None and len(self._trials) % _SAVED_EVERY == 0:
            self._folder.write_calibration(self.calibration())
        return judgement


def _earlier_trials(folder: RunFolder, model: JudgeModel) -> dict[int, Trial]:
    """Returns what this judge has decided of the attempts that still count, by episode."""
    earlier = folder.calibration()
    this_judge = (model.settings.model, model.host, model.settings.images)
    if not earlier or (earlier.model, earlier.host, earlier.images) != this_judge:
        return {}
    jobs = {(job.planned.index, job.attempt.number): job for job in calibration_jobs(folder, [])}
    return {
        # The run may have been graded again since.
        trial.index: trial.model_copy(update={"checks": _has_passed(job)})
        for trial in earlier.trials
        if trial.judge is not None and (job := jobs.get((trial.index, trial.attempt)))
    }


def _has_passed(job: JudgeJob) -> bool:
    grading = job.attempt.grading
    return grading is not None and grading.outcome is Outcome.PASSED


def _share(scores: Scores) -> float | None:
    return rate(sum(score for _, score in scores), len(scores)) if scores else None
