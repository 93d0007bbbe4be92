"""A run's result as an A2A task: live, and from its folder once memory no longer holds it."""

import asyncio
import re
from pathlib import Path

from a2a.server.context import ServerCallContext
from a2a.types import Artifact, Message, Part, Role, Task, TaskState, TaskStatus

from green_service.records.plan import RunState
from green_service.records.result import Result
from green_service.runs.planning import ID_TAG_LENGTH
from green_service.server.unstarted import UnstartedTasks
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
    """AgentBeats makes a row of every part that parses as JSON, so exactly one may."""
    return [Part(text=summary(result)), Part(text=result.model_dump_json())]


def ending(result: Result) -> tuple[str, TaskState]:
    cure = f" The operator can finish it with: webassay resume {result.run_id}"
    return summary(result) + cure * (result.state is RunState.STOPPED), _STATES[result.state]


class RunTaskStore(BoundedTaskStore):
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
                return _failed(task_id, f"The run {path.name} is damaged: its plan cannot be read.")
            if folder.plan.a2a_task_id == task_id:
                return _task(folder, task_id)
        return None


def _failed(task_id: str, reason: str) -> Task:
    said = Message(role=Role.ROLE_AGENT, message_id=task_id, parts=[Part(text=reason)])
    status = TaskStatus(state=TaskState.TASK_STATE_FAILED, message=said)
    return Task(id=task_id, context_id=task_id, status=status)


def _task(folder: RunFolder, task_id: str) -> Task:
    result = build_result(folder, folder.current_status())
    text, state = ending(result)
    said = Message(role=Role.ROLE_AGENT, message_id=task_id, parts=[Part(text=text)])
    artifact = Artifact(artifact_id=result.run_id, name=RESULT_ARTIFACT, parts=result_parts(result))
    return Task(
        id=task_id,
        context_id=folder.plan.a2a_context_id,
        status=TaskStatus(state=state, message=said),
        artifacts=[] if result.state is RunState.RUNNING else [artifact],
    )
