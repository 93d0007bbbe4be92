"""Judges a stored run. Each judgement is written as it arrives, so a stop loses none."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter

from green_service.grading.judges import judge
from green_service.grading.judges.model import JudgeModel
from green_service.grading.rulings import can_be_judged, judgements_in_force, needs_judge, questions
from green_service.records.episode import End
from green_service.records.judgement import Judgement, JudgingStatus, Turn
from green_service.records.plan import INTERRUPTED, PlannedEpisode, Status
from green_service.records.result import Result
from green_service.records.task import Rubric
from green_service.runs.reruns import choose_episodes
from green_service.store.attempts import Attempt, final_attempt
from green_service.store.folder import RunFolder
from green_service.store.results import build_result
from webassay.errors import InputError, StopRun, did_you_mean

_TRANSCRIPT = TypeAdapter(list[Turn])

OnJudgement = Callable[[PlannedEpisode, Judgement], None]


@dataclass(frozen=True)
class Selection:
    """By default, whatever needs a judge and has not had one."""

    again: Literal["errors", "all"] | None = None
    """Also what was left undecided, or everything. Naming anything below makes "all" the default."""
    tasks: Sequence[str] = ()
    """Ids or globs."""
    episodes: Sequence[int] = ()
    """Their `index` in the plan."""
    rubrics: Sequence[str] = ()
    all_tasks: bool = False
    """Also tasks that have only checks, for a second opinion. A named one is judged anyway."""


@dataclass(frozen=True)
class JudgeJob:
    planned: PlannedEpisode
    attempt: Attempt
    end: End
    rubric: Rubric | None


def select(folder: RunFolder, selection: Selection) -> list[JudgeJob]:
    """Raises InputError on a task, episode or rubric that the run lacks."""
    tasks = folder.plan.tasks_by_name
    chosen = choose_episodes(folder, list(selection.tasks), only_errors=False)
    if indexes := set(selection.episodes):
        if unknown := indexes - {planned.index for planned in chosen}:
            raise InputError(f"The chosen tasks have no episode with the index {min(unknown)}.")
        chosen = [planned for planned in chosen if planned.index in indexes]
    known = {id for planned in chosen for id in questions(tasks[planned.task_name]) if id}
    for name in (name for name in selection.rubrics if name not in known):
        raise InputError(f"No chosen task has a rubric {name[:80]!r}.{did_you_mean(name, known)}")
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
        for id in questions(task):
            is_due = id not in judged or again == "all"
            is_due = is_due or (again == "errors" and judged[id].verdict.passed is None)
            if is_due and (not selection.rubrics or id in selection.rubrics):
                due.append(JudgeJob(planned, attempt, attempt.end, rubrics[id] if id else None))
    return due


class Judging:
    """The caller holds the folder's lock."""

    def __init__(self, folder: RunFolder, endpoint: JudgeModel, due: list[JudgeJob]) -> None:
        self._folder = folder
        self._endpoint = endpoint
        self._queue = deque(due)
        self._slots: list[asyncio.Task[None]] = []
        self.status = JudgingStatus(total=len(due))

    async def run(self, run_status: Status, on_judgement: OnJudgement | None = None) -> Result:
        """Returns once it has finished or stopped, which `status` then tells apart."""
        slots = min(self._endpoint.settings.concurrency, len(self._queue))
        self._slots = [asyncio.create_task(self._slot(on_judgement)) for _ in range(slots)]
        self._folder.write_judging_status(self.status)
        try:
            endings = await asyncio.gather(*self._slots, return_exceptions=True)
        except asyncio.CancelledError:
            self.stop(INTERRUPTED)
            raise
        finally:
            # The result goes first, so that whoever polls the status finds it up to date.
            result = await asyncio.to_thread(build_result, self._folder, run_status)
            self._folder.write_result(result)
            self.status.state = "stopped" if self.status.reason else "finished"
            self._folder.write_judging_status(self.status)
        if bugs := [ending for ending in endings if isinstance(ending, Exception)]:
            raise bugs[0]
        return result

    def stop(self, reason: str) -> None:
        """Abandons the requests in flight. Their questions stay as they were."""
        self.status.reason = self.status.reason or reason
        self._queue.clear()
        for slot in self._slots:
            slot.cancel()

    async def _slot(self, on_judgement: OnJudgement | None) -> None:
        while self._queue:
            question, answers = self._queue.popleft(), self._endpoint.answers
            try:
                judgement = await self._judge(question)
            except StopRun as reason:
                self.status.reason = self.status.reason or str(reason)
                # If others were answered meanwhile, the fault may lie with this request alone.
                if self._endpoint.answers == answers:
                    self._queue.clear()
                continue
            except OSError as error:
                self.stop(f"The run could not be written: {error.strerror or error}.")
                return
            except Exception:
                self.stop("webassay itself failed. Its log has the details.")
                raise
            self.status.notices = self._endpoint.notices
            self.status.done += 1
            self.status.errors += judgement.verdict.passed is None
            self._folder.write_judging_status(self.status)
            if on_judgement:
                on_judgement(question.planned, judgement)

    async def _judge(self, question: JudgeJob) -> Judgement:
        episode = self._folder.episode(question.planned, question.attempt, question.end)
        judgement, turns = await judge(self._endpoint, episode, question.rubric)
        # Nothing is awaited from here on, so no stop falls between an answer and its record.
        if turns:
            judgement.transcript = self._folder.put_blob(_TRANSCRIPT.dump_json(turns), ".json")
        question.attempt.add_judgement(judgement)
        return judgement


async def judge_run(
    folder: RunFolder, endpoint: JudgeModel, selection: Selection | None = None
) -> tuple[Result, JudgingStatus]:
    """Takes the lock and judges. Cancel it to stop, and poll `folder.judging_status()`."""
    run_status = folder.current_status()
    with folder.writing():
        judging = Judging(folder, endpoint, select(folder, selection or Selection()))
        return await judging.run(run_status), judging.status
