"""Has a model judge a run. Each judgement is written as it arrives, so a stop loses none."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter

from green_service.grading.judges import judge
from green_service.grading.judges.model import JudgeModel
from green_service.grading.rulings import can_be_judged, judgements_in_force, needs_judge, questions
from green_service.records.episode import End
from green_service.records.judgement import Judgement, JudgingStatus, Turn
from green_service.records.plan import PlannedEpisode, RunState
from green_service.records.task import Rubric
from green_service.runs.host import RunObserver
from green_service.runs.reruns import choose_episodes
from green_service.runs.slots import Slots
from green_service.store.attempts import Attempt, final_attempt
from green_service.store.folder import RunFolder
from webassay.errors import InputError, StopRun, did_you_mean

_TRANSCRIPT = TypeAdapter(list[Turn])


@dataclass(frozen=True)
class Selection:
    """Says what to judge. By default, that is whatever needs a judge and has not had one."""

    again: Literal["errors", "all"] | None = None
    """Also what was left undecided, or everything. Naming anything below makes "all" the default."""
    tasks: Sequence[str] = ()
    """Ids or globs."""
    rubrics: Sequence[str] = ()
    all_tasks: bool = False
    """Also tasks that have only checks, for a second opinion. A named one is judged anyway."""
    episodes: Sequence[int] = ()
    """The indexes of single episodes."""


@dataclass(frozen=True)
class JudgeJob:
    """One verdict to ask for: on a rubric, or on the whole episode."""

    planned: PlannedEpisode
    attempt: Attempt
    end: End
    rubric: Rubric | None


def select(folder: RunFolder, selection: Selection) -> list[JudgeJob]:
    """Returns the verdicts that are due. Raises InputError on a task or rubric that the run lacks."""
    tasks = folder.plan.tasks_by_name
    chosen = choose_episodes(
        folder, list(selection.tasks), only_errors=False, indexes=selection.episodes
    )
    known = {id for planned in chosen for id in questions(tasks[planned.task_name]) if id}
    for name in selection.rubrics:
        if name not in known:
            raise InputError(
                f"No chosen task has a rubric {name[:80]!r}.{did_you_mean(name, known)}"
            )
    is_named = bool(selection.tasks or selection.episodes)
    again = selection.again or ("all" if is_named or selection.rubrics else None)
    due = []
    for planned in chosen:
        task, attempt = tasks[planned.task_name], final_attempt(folder.attempts(planned))
        if not (attempt and attempt.end and can_be_judged(attempt.end)):
            continue
        judged, rubrics = judgements_in_force(attempt.judgements), {r.id: r for r in task.rubrics}
        if not (needs_judge(task) or selection.all_tasks or is_named or judged):
            continue
        # An earlier verdict stays in force after an undecided judgement, which is still to be redone.
        latest = {judgement.rubric: judgement for judgement in attempt.judgements}
        for id in questions(task):
            is_due = id not in judged or again == "all"
            is_due = is_due or (again == "errors" and latest[id].verdict.passed is None)
            if is_due and (not selection.rubrics or id in selection.rubrics):
                due.append(JudgeJob(planned, attempt, attempt.end, rubrics[id] if id else None))
    return due


class Judging:
    """Asks a judge for several verdicts at a time. The caller must hold the run folder's lock."""

    def __init__(
        self,
        folder: RunFolder,
        model: JudgeModel,
        jobs: list[JudgeJob],
        observer: RunObserver,
        slots: Slots,
    ) -> None:
        self._folder = folder
        self._model = model
        self._jobs = deque(jobs)
        self._observer = observer
        self._slots = slots
        self.status = JudgingStatus(total=len(jobs))
        self.episodes = len({job.planned for job in jobs})

    async def run(self) -> None:
        """Judges until it has finished or stopped."""
        self._folder.write_judging_status(self.status)
        await self._slots.run(min(self._model.settings.concurrency, len(self._jobs)), self._work)

    def conclude(self) -> None:
        """Records whether it finished, or why it stopped."""
        self.status.reason = self._slots.stop_reason
        self.status.was_canceled = self._slots.end_state is RunState.CANCELED
        self.status.state = "stopped" if self.status.reason else "finished"
        self._folder.write_judging_status(self.status)

    async def _work(self) -> None:
        while self._jobs:
            job = self._jobs.popleft()
            answers_before = self._model.answers
            try:
                judgement = await self._judge(job)
            except StopRun as reason:
                self._slots.mark_stopped(str(reason))
                # If others were answered meanwhile, the fault may lie with this request alone.
                if self._model.answers == answers_before:
                    self._jobs.clear()
                continue
            self.status.notices = self._model.notices
            self.status.done += 1
            if judgement.verdict.passed is None:
                self.status.errors += 1
            self._folder.write_judging_status(self.status)
            self._observer.verdict_given(job.planned, judgement)

    async def _judge(self, job: JudgeJob) -> Judgement:
        episode = self._folder.episode(job.planned, job.attempt, job.end)
        judgement, turns = await judge(self._model, episode, job.rubric)
        # Nothing is awaited from here on, so no stop falls between an answer and its record.
        if turns:
            judgement.transcript = self._folder.put_blob(_TRANSCRIPT.dump_json(turns), ".json")
        job.attempt.add_judgement(judgement)
        return judgement
