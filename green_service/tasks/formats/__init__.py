"""Reads task files. A file's format is recognised by its shape, and suites add their own."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from green_service.extensions import warning_on_failure
from green_service.records.task import Task
from green_service.tasks.documents import read_document
from green_service.tasks.formats import hud, native
from green_service.tasks.suite import Suite, installed_suites, naming_suite
from webassay.errors import InputError


def load_tasks(path: Path, environ: Mapping[str, str]) -> list[Task]:
    """Returns the tasks of a file in any format. Raises InputError."""
    return read_tasks(read_document(path), path, environ)


def read_tasks(document: object, path: Path, environ: Mapping[str, str]) -> list[Task]:
    """Returns the tasks of a parsed file. An error names the file, the task and the field."""
    try:
        tasks = _read(document, path, environ)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for name, count in Counter(task.name for task in tasks).items():
        if count > 1:
            raise InputError(f"{path}: {count} tasks have the id {name!r}. Give each its own.")
    return tasks


def _read(document: object, path: Path, environ: Mapping[str, str]) -> list[Task]:
    if suite := _suite_with_format(document):
        with naming_suite(suite.name, "read the file"):
            tasks = suite.read_file(document, path, environ)
        for task in tasks:
            task.suite = suite.name
        return tasks
    if hud.recognises(document):
        return hud.read(document, path, environ)
    return native.read(document, path, environ)


def _suite_with_format(document: object) -> Suite | None:
    for suite in installed_suites():
        with warning_on_failure(), naming_suite(suite.name, "look at a task file"):
            if suite.recognises(document):
                return suite
    return None
