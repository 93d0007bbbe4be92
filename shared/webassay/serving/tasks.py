"""Opens A2A tasks, and stores them in bounded memory."""

from collections import OrderedDict
from typing import Any

from a2a.server.agent_execution import RequestContext, SimpleRequestContextBuilder
from a2a.server.context import ServerCallContext
from a2a.server.events import EventQueue
from a2a.server.tasks import InMemoryTaskStore, TaskStore, TaskUpdater
from a2a.types import ListTasksRequest, ListTasksResponse, Role, Task, TaskState, TaskStatus
from a2a.utils.errors import UnsupportedOperationError

ENDED = (
    TaskState.TASK_STATE_COMPLETED,
    TaskState.TASK_STATE_FAILED,
    TaskState.TASK_STATE_CANCELED,
    TaskState.TASK_STATE_REJECTED,
)
_KEPT_TASKS = 1000
_KEPT_BYTES = 16_000_000
_KEPT_STATUS_MESSAGES = 20


def updater_for(context: RequestContext, queue: EventQueue) -> TaskUpdater:
    """Returns the updater through which a request's task reports its status and results."""
    return TaskUpdater(queue, context.task_id or "", context.context_id or "")


async def open_task(context: RequestContext, queue: EventQueue) -> TaskUpdater:
    """Announces the task, which the SDK needs before any status, even a rejection."""
    status = TaskStatus(state=TaskState.TASK_STATE_SUBMITTED)
    await queue.enqueue_event(
        Task(id=context.task_id, context_id=context.context_id, status=status)
    )
    return updater_for(context, queue)


class NewTasksOnly(SimpleRequestContextBuilder):
    """Refuses a message that names an existing task.

    The SDK would queue such a message, outside all our limits.
    """

    async def build(self, *args: Any, **options: Any) -> RequestContext:
        if options.get("task_id"):
            raise UnsupportedOperationError(
                "Each message starts a task of its own. Leave out taskId."
            )
        return await super().build(*args, **options)


class BoundedTaskStore(TaskStore):
    """Keeps every running task and the newest ended ones.

    A task's id is its owner's only credential on an open server, so `listable` is for servers
    whose callers all hold the token.
    """

    def __init__(self, *, listable: bool, kept_tasks: int = _KEPT_TASKS) -> None:
        self._listable = listable
        self._kept_tasks = kept_tasks
        self._tasks = InMemoryTaskStore()
        self._ended_sizes: OrderedDict[str, int] = OrderedDict()
        self._ended_bytes = 0

    async def save(self, task: Task, context: ServerCallContext) -> None:
        # A caller's message can be megabytes of page, or hold a token. Neither is kept.
        for index in reversed(range(len(task.history))):
            if task.history[index].role == Role.ROLE_USER:
                del task.history[index]
        del task.history[:-_KEPT_STATUS_MESSAGES]
        await self._tasks.save(task, context)
        if task.status.state in ENDED and task.id not in self._ended_sizes:
            self._ended_sizes[task.id] = task.ByteSize()
            self._ended_bytes += task.ByteSize()
        while len(self._ended_sizes) > 1 and (
            len(self._ended_sizes) > self._kept_tasks or self._ended_bytes > _KEPT_BYTES
        ):
            await self.delete(next(iter(self._ended_sizes)), context)

    async def get(self, task_id: str, context: ServerCallContext) -> Task | None:
        return await self._tasks.get(task_id, context)

    async def list(self, params: ListTasksRequest, context: ServerCallContext) -> ListTasksResponse:
        store = self._tasks if self._listable else InMemoryTaskStore()
        return await store.list(params, context)

    async def delete(self, task_id: str, context: ServerCallContext) -> None:
        self._ended_bytes -= self._ended_sizes.pop(task_id, 0)
        await self._tasks.delete(task_id, context)
