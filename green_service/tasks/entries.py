"""Reads the list of tasks in a file, for any format of entry."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from green_service.records.config import MAX_EPISODES
from green_service.records.task import Task
from webassay.errors import InputError, explain
from webassay.text import clip

Fields = dict[str, Any]


def entries(document: Any) -> list[Any]:
    """Returns a file's entries. It holds a list, an object with one under `tasks`, or one task."""
    listed = document.get("tasks", [document]) if isinstance(document, dict) else document
    return listed if isinstance(listed, list) else [listed]


def first_has(document: Any, *keys: str) -> bool:
    """Returns whether a file's first entry has any of these keys."""
    first = next(iter(entries(document)), None)
    return isinstance(first, dict) and any(key in first for key in keys)


def read_entries(
    document: Any, path: Path, id_key: str, build: Callable[[str, Fields], Task | list[Task]]
) -> list[Task]:
    """Returns what `build(id, fields)` gives for each entry. Raises InputError, which names the task."""
    listed = entries(document)
    if not 0 < len(listed) <= MAX_EPISODES:
        raise InputError(f"it holds {len(listed)} tasks. A file needs from 1 to {MAX_EPISODES}.")
    tasks = []
    for index, fields in enumerate(listed):
        name = f"{path.stem}.{index}"
        with naming_task(name):
            if not isinstance(fields, dict):
                raise ValueError("a task must be an object, with at least a goal")
            given = {key: value for key, value in fields.items() if value is not None}
            name = checked_id(given[id_key], id_key) if id_key in given else name
        with naming_task(name):
            built = build(name, given)
        tasks += built if isinstance(built, list) else [built]
        if len(tasks) > MAX_EPISODES:
            raise InputError(f"with its cases, it holds over {MAX_EPISODES} tasks.")
    return tasks


@contextmanager
def naming_task(name: str) -> Iterator[None]:
    """Turns a ValueError in the block into an InputError that names the task."""
    try:
        yield
    except ValueError as error:
        problem = explain(error)
        ending = "" if problem.endswith((".", "?")) else "."
        raise InputError(f"task {name!r}: {clip(problem, 1000)}{ending}") from None


def checked_id(given: Any, key: str) -> str:
    """Returns a task's id as text. Raises ValueError if it cannot be one."""
    name = str(given).strip()
    if type(given) not in (str, int, float) or not (0 < len(name) <= 200 and name.isprintable()):
        raise ValueError(f"{key}: must be one line of 1 to 200 characters")
    if name in (".", "..") or "/" in name or "\\" in name:
        raise ValueError(f"{key}: {name!r} looks like a path, and must hold no slash")
    return name
