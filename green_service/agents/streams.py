"""Puts the events of an A2A stream together into the task that they describe."""

from a2a.types import StreamResponse, Task, TaskArtifactUpdateEvent


def apply_event(task: Task, event: StreamResponse) -> None:
    """Changes the task as one event of its stream says."""
    if event.HasField("task"):
        task.CopyFrom(event.task)
    elif event.HasField("status_update"):
        task.id, task.context_id = event.status_update.task_id, event.status_update.context_id
        task.status.CopyFrom(event.status_update.status)
    elif event.HasField("artifact_update"):
        task.id, task.context_id = event.artifact_update.task_id, event.artifact_update.context_id
        _add_artifact(task, event.artifact_update)


def _add_artifact(task: Task, update: TaskArtifactUpdateEvent) -> None:
    same = [known for known in task.artifacts if known.artifact_id == update.artifact.artifact_id]
    if not same:
        task.artifacts.append(update.artifact)
    elif not update.append:
        same[0].CopyFrom(update.artifact)
    else:
        parts = same[0].parts
        for part in update.artifact.parts:
            # Text comes a few characters at a time, and only the whole of it can be read.
            if parts and parts[-1].HasField("text") and part.HasField("text"):
                parts[-1].text += part.text
            else:
                parts.append(part)
