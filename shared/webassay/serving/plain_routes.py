"""Serves `/sendMessage` and the other plain JSON routes that older evaluators' clients call."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any
from uuid import uuid4

from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import RequestHandler
from a2a.server.routes.common import create_event_source_response
from a2a.types import (
    Artifact,
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)
from a2a.utils.errors import A2AError, TaskNotCancelableError, TaskNotFoundError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from webassay.serving.tasks import ENDED
from webassay.text import encodable
from webassay.wire import json_objects, state_name

Json = dict[str, Any]
_SEND_BODY = '{"message": {"parts": [{"kind": "text", "text": "..."}]}}'


def plain_routes(handler: RequestHandler) -> list[Route]:
    """Returns the four routes, each of which translates to and from the A2A handler."""

    async def send(body: Json) -> Response:
        request = _send_request(body)
        request.configuration.return_immediately = True
        return _task_response(await handler.on_message_send(request, ServerCallContext()))

    async def stream(body: Json) -> Response:
        events = handler.on_message_send_stream(_send_request(body), ServerCallContext())
        # The first event is awaited before the headers go out, so that a refusal can be a 400.
        task = await anext(events)
        assert isinstance(task, Task), "both services answer every message with a task"
        return create_event_source_response(
            json.dumps(item) async for item in _plain_events(task, events)
        )

    async def get(body: Json) -> Response:
        request = GetTaskRequest(id=_task_id(body))
        return _task_response(await handler.on_get_task(request, ServerCallContext()))

    async def cancel(body: Json) -> Response:
        request = CancelTaskRequest(id=_task_id(body))
        try:
            return _task_response(await handler.on_cancel_task(request, ServerCallContext()))
        except TaskNotCancelableError:  # The task has ended, so show how.
            return await get(body)

    answers = {
        "/sendMessage": send,
        "/sendMessageStream": stream,
        "/getTask": get,
        "/cancelTask": cancel,
    }
    return [_route(path, answer) for path, answer in answers.items()]


def _route(path: str, answer: Callable[[Json], Awaitable[Response]]) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            body = await request.json()
            if not isinstance(body, dict):
                raise ValueError("it must be a JSON object")
            return await answer(body)
        except TaskNotFoundError:
            return JSONResponse({"error": "No task has that id."}, 404)
        except (ValueError, A2AError) as problem:
            return JSONResponse({"error": encodable(f"The body is not valid: {problem}")}, 400)

    return Route(path, endpoint, methods=["POST"])


def _task_id(body: Json) -> str:
    task_id = body.get("taskId")
    if not isinstance(task_id, str) or not task_id:
        raise ValueError('it must be like {"taskId": "..."}')
    if "\N{REPLACEMENT CHARACTER}" in task_id:  # The guard puts it in place of a lone surrogate.
        raise ValueError("taskId is not valid Unicode")
    return task_id


def _send_request(body: Json) -> SendMessageRequest:
    try:
        given = body["message"]
        texts = [
            json.dumps(p["data"]) if "data" in p else encodable(p["text"]) for p in given["parts"]
        ]
        message = Message(
            role=Role.ROLE_USER,
            message_id=uuid4().hex,
            context_id=given.get("contextId"),
            parts=[Part(text=text) for text in texts],
        )
    except (LookupError, TypeError, AttributeError):
        message = Message()
    if not message.parts:
        raise ValueError(f"it must be like {_SEND_BODY}")
    return SendMessageRequest(message=message)


async def _plain_events(opened: Task, events: AsyncIterator[object]) -> AsyncIterator[Json]:
    """Yields a stream in the order that these clients expect.

    That is the task as submitted and as working, then logs and artifacts, and then the ended task.
    """
    task = Task(id=opened.id)
    for state in (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING):
        task.status.state = state
        yield _plain_task(task)
    async for event in events:
        if isinstance(event, TaskArtifactUpdateEvent):
            task.artifacts.append(event.artifact)
            yield {"type": "artifact", "artifact": _plain_artifact(event.artifact)}
        elif isinstance(event, TaskStatusUpdateEvent):
            task.status.CopyFrom(event.status)
            if event.status.state not in ENDED:
                yield {"type": "log", "message": _status_text(event.status)}
    yield _plain_task(task)


def _task_response(task: object) -> Response:
    assert isinstance(task, Task), "both services answer every message with a task"
    return JSONResponse(_plain_task(task))


def _plain_task(task: Task) -> Json:
    return {
        "task": {
            "id": task.id,
            "status": state_name(task.status.state).replace("canceled", "cancelled"),
            "message": _status_text(task.status),
            "artifacts": [_plain_artifact(artifact) for artifact in task.artifacts],
        }
    }


def _plain_artifact(artifact: Artifact) -> Json:
    data = next(iter(json_objects(artifact.parts)), {})
    # These clients expect the fields of their one episode at the top.
    episodes = data.get("episodes", [])
    if len(episodes) == 1:
        data = episodes[0] | data
    return {"name": artifact.name, "mimeType": "application/json", "data": data}


def _status_text(status: TaskStatus) -> str:
    return "\n".join(part.text for part in status.message.parts)
