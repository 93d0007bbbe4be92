"""Task files, recognised by shape. A format is one module with `recognises` and `read`."""

from collections import Counter
from importlib import import_module
from pathlib import Path

from green_service.records.task import Task
from green_service.tasks.documents import read_document
from webassay.errors import InputError

_FORMATS = (
    "suites.shop.camel_file",
    "tasks.formats.hud",
    "suites.st.task_file",
    "tasks.formats.odysseys",
    "tasks.formats.native",
)


def load_tasks(path: Path) -> list[Task]:
    return read_tasks(read_document(path), path)


def read_tasks(document: object, path: Path) -> list[Task]:
    """Every error names the file, and the task and field where there is one."""
    formats = (import_module(f"green_service.{name}") for name in _FORMATS)
    reader = next(reader for reader in formats if reader.recognises(document))
    try:
        tasks: list[Task] = reader.read(document, path)
    except InputError as error:
        raise InputError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    for name, count in Counter(task.name for task in tasks).most_common(1):
        if count > 1:
            raise InputError(f"{path}: {count} tasks have the id {name!r}. Give each its own.")
    return tasks
