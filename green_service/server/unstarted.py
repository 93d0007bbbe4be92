"""Stores the A2A tasks that never got a run folder, so that a restarted server answers for them."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from a2a.types import Message, Part, Role, Task, TaskState, TaskStatus
from pydantic import BaseModel

from green_service.records.plan import CANCELED
from green_service.store.files import listing, modified_at, read_record, write_atomically
from webassay.serving.tasks import ENDED
from webassay.text import clip

KEPT_TASKS = 1000
_CUT_OFF = "Green stopped before this assessment began. Send the request again."


class _Record(BaseModel):
    """What a later server says about the task."""

    context_id: str
    state: Literal["TASK_STATE_CANCELED", "TASK_STATE_REJECTED", "TASK_STATE_FAILED"]
    reason: str


def _record_of(task: Task) -> _Record:
    context_id = clip(task.context_id, 500)
    reason = clip("\n".join(part.text for part in task.status.message.parts), 5000)
    if task.status.state == TaskState.TASK_STATE_CANCELED:
        return _Record(context_id=context_id, state="TASK_STATE_CANCELED", reason=CANCELED)
    if task.status.state == TaskState.TASK_STATE_REJECTED:
        return _Record(context_id=context_id, state="TASK_STATE_REJECTED", reason=reason)
    return _Record(context_id=context_id, state="TASK_STATE_FAILED", reason=reason or _CUT_OFF)


def task_saying(task_id: str, context_id: str | None, state: TaskState | str, text: str) -> Task:
    """Returns an A2A task that is in this state, with this text as its status message."""
    said = Message(role=Role.ROLE_AGENT, message_id=task_id, parts=[Part(text=text)])
    return Task(id=task_id, context_id=context_id, status=TaskStatus(state=state, message=said))


class UnstartedTasks:
    """A small file for each of the newest tasks that did not get as far as a run.

    A write that fails is ignored: the task is still answered for from memory, and a folder that
    cannot be written is reported when the run's own plan is saved.
    """

    def __init__(self, out: Path) -> None:
        self._folder = out / ".unstarted"
        paths = [self._folder / name for name in listing(self._folder)]
        self._oldest_first = dict.fromkeys(sorted(paths, key=modified_at))
        self._started: set[str] = set()

    def save(self, task: Task) -> None:
        """Records the task's present state, unless it has a run."""
        if task.id in self._started:
            if task.status.state in ENDED:
                self._started.remove(task.id)
            return
        with suppress(OSError):
            write_atomically(self._path(task.id), _record_of(task))
            self._oldest_first[self._path(task.id)] = None
        while len(self._oldest_first) > KEPT_TASKS:
            self._remove(next(iter(self._oldest_first)))

    def mark_started(self, task_id: str) -> None:
        """Forgets a task whose run folder now answers for it."""
        self._started.add(task_id)
        self._remove(self._path(task_id))

    def get(self, task_id: str) -> Task | None:
        """Returns the stored task with this id, if there is one.

        The caller must have checked that the id is a UUID, since it becomes a file's name.
        """
        record = read_record(self._path(task_id), _Record)
        if record is None:
            return None
        return task_saying(task_id, record.context_id, record.state, record.reason)

    def _path(self, task_id: str) -> Path:
        return self._folder / f"{task_id}.json"

    def _remove(self, path: Path) -> None:
        self._oldest_first.pop(path, None)
        with suppress(OSError):
            path.unlink()
            self._folder.rmdir()  # This succeeds only after the last file.
