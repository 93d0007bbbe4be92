"""Presents a run as an A2A task: from memory, or from its folder once memory has dropped it."""

import asyncio
import re
from pathlib import Path

from a2a.server.context import ServerCallContext
from a2a.types import Part, Task, TaskState

from green_service.records.judgement import JudgingStatus
from green_service.records.plan import RunState
from green_service.records.result import Result
from green_service.runs.planning import ID_TAG_LENGTH
from green_service.server.unstarted import UnstartedTasks, task_saying
from green_service.store.folder import RunFolder
from green_service.store.results import build_result, summary
from webassay.errors import InputError
from webassay.serving.tasks import BoundedTaskStore

RESULT_ARTIFACT = "assessment_results"

_STATES = {
    RunState.RUNNING: TaskState.TASK_STATE_WORKING,
    RunState.FINISHED: TaskState.TASK_STATE_COMPLETED,
    RunState.STOPPED: TaskState.TASK_STATE_FAILED,
    RunState.CANCELED: TaskState.TASK_STATE_CANCELED,
}


def result_parts(result: Result) -> list[Part]:
    """Returns the result as prose and as JSON.

    AgentBeats makes a row of every part that parses as JSON, so exactly one may.
    """
    return [Part(text=summary(result)), Part(text=result.model_dump_json())]


def final_status(result: Result, judging: JudgingStatus | None) -> tuple[str, TaskState]:
    """Returns the text and the state with which a run's task ends.

    A run whose judging stopped has not completed, since its score still lacks those verdicts.
    """
    text = summary(result)
    state = result.state
    if state is RunState.FINISHED and judging:
        if judging.state == "running":
            state = RunState.RUNNING
        elif judging.state == "stopped":
            text += f" {judging.stop_message}"
            state = RunState.CANCELED if judging.was_canceled else RunState.STOPPED
    if state is RunState.STOPPED:
        text += f" The operator can finish it with: webassay resume {result.run_id}"
    return text, _STATES[state]


class RunTaskStore(BoundedTaskStore):
    """Keeps recent tasks in memory, and answers for older ones from the results folder."""

    def __init__(self, out: Path, unstarted: UnstartedTasks, *, listable: bool) -> None:
        super().__init__(listable=listable)
        self._out = out
        self._unstarted = unstarted

    async def save(self, task: Task, context: ServerCallContext) -> None:
        await super().save(task, context)
        # The SDK saves before it answers, so a caller never holds an id that a restart would lose.
        self._unstarted.save(task)

    async def get(self, task_id: str, context: ServerCallContext) -> Task | None:
        task = await super().get(task_id, context)
        if not re.fullmatch(r"[0-9a-f-]{36}", task_id):
            return task
        # A run that stopped may have been resumed since, by another process.
        if task is None or task.status.state == TaskState.TASK_STATE_FAILED:
            task = await asyncio.to_thread(self._from_folder, task_id) or task
        return task or self._unstarted.get(task_id)

    def _from_folder(self, task_id: str) -> Task | None:
        for path in self._out.glob(f"*-{task_id[:ID_TAG_LENGTH]}"):
            try:
                folder = RunFolder.open(path)
            except InputError:
                reason = f"The run {path.name} is damaged: its plan cannot be read."
                return task_saying(task_id, task_id, TaskState.TASK_STATE_FAILED, reason)
            if folder.plan.a2a_task_id == task_id:
                return _task(folder, task_id)
        return None


def _task(folder: RunFolder, task_id: str) -> Task:
    result = build_result(folder)
    text, state = final_status(result, folder.judging_status() if folder.plan.judge else None)
    task = task_saying(task_id, folder.plan.a2a_context_id, state, text)
    if state != TaskState.TASK_STATE_WORKING:
        parts = result_parts(result)
        task.artifacts.add(artifact_id=result.run_id, name=RESULT_ARTIFACT, parts=parts)
    return task
