"""Makes a suite's tasks from the fields of a task file, which docs/guides/tasks.md describes."""

import os
from pathlib import Path
from typing import Any

from green_service.records.task import Task

_PLANNED_FIELDS = {
    *("actions", "max_steps", "episode_timeout", "shared"),
    *("tags", "split", "intent", "tier", "modality"),
}
"""A run is planned, scheduled and reported by these, as they are before any seed is drawn."""


def build_task(name: str, **fields: Any) -> Task:
    """Returns the task that a file would give for these fields. `checks` may hold Check objects."""
    # Imported late, so that a seeded suite can be listed without loading any check.
    from green_service.tasks.formats import native

    task = native.build(name, fields, Path(name), os.environ)
    if task.access:
        # A plan holds no secret, so a resumed run reads these from the task's file again.
        raise ValueError("basic_auth, headers, secrets and reset work only in a task file")
    return task


def fill_task(task: Task, **fields: Any) -> Task:
    """Returns a copy of a listed task with these fields filled in, for a suite's `draw`."""
    if planned := _PLANNED_FIELDS & fields.keys():
        raise ValueError(f"{min(planned)}: give it in the suite's `tasks`, and not for each seed")
    built = build_task(task.name, **fields)
    given = built.model_dump(exclude_defaults=True, by_alias=False)
    return task.model_copy(update={field: getattr(built, field) for field in given})
