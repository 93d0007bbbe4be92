"""Reads task files. A file's format is recognised by its shape, and suites add their own."""

import logging
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from green_service.extensions import warning_on_failure
from green_service.records.task import Task
from green_service.tasks.documents import read_document, read_text, spacing_hint
from green_service.tasks.formats import browser_use, hud, native, webvoyager
from green_service.tasks.formats.table import read_table
from green_service.tasks.scripts import script_mistakes
from green_service.tasks.spreadsheets import CSV_SUFFIXES
from green_service.tasks.suite import Suite, installed_suites, naming_suite
from webassay.errors import InputError

logger = logging.getLogger(__name__)

_MOST_WARNINGS = 10


def load_tasks(
    path: Path, environ: Mapping[str, str], given_vars: Mapping[str, str] = native.NO_VARS
) -> list[Task]:
    """Returns the tasks of a file in any format. Raises InputError."""
    if path.suffix.lower() in CSV_SUFFIXES:
        table: dict[str, object] = {"tasks": read_table(path)}
        if given_vars:  # A table has no place for `vars`, without which nothing is filled in.
            table["vars"] = {}
        return read_tasks(table, path, environ, given_vars)
    document = read_document(path)
    try:
        return read_tasks(document, path, environ, given_vars)
    except InputError as error:
        raise InputError(f"{error}{spacing_hint(read_text(path))}") from None


def read_tasks(
    document: object,
    path: Path,
    environ: Mapping[str, str],
    given_vars: Mapping[str, str] = native.NO_VARS,
) -> list[Task]:
    """Returns the tasks of a parsed file. An error names the file, the task and the field."""
    try:
        tasks = _read(document, path, environ, given_vars)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for name, count in Counter(task.name for task in tasks).items():
        if count > 1:
            raise InputError(f"{path}: {count} tasks have the id {name!r}. Give each its own.")
    # A mistake in a script spoils only the oracle and the audit, which refuse it.
    mistakes = {mistake: task.name for task in reversed(tasks) for mistake in script_mistakes(task)}
    for mistake, name in islice(reversed(mistakes.items()), _MOST_WARNINGS):
        logger.warning("%s: task %r: %s", path, name, mistake)
    return tasks


def _read(
    document: object, path: Path, environ: Mapping[str, str], given_vars: Mapping[str, str]
) -> list[Task]:
    for module in (webvoyager, browser_use):
        if module.recognises(document):
            tasks: list[Task] = module.read(document, path, environ)
            return tasks
    if suite := _suite_with_format(document):
        with naming_suite(suite.name, "read the file"):
            tasks = suite.read_file(document, path, environ)
        for task in tasks:
            task.suite = suite.name
        return tasks
    if hud.recognises(document):
        return hud.read(document, path, environ)
    return native.read(document, path, environ, given_vars)


def _suite_with_format(document: object) -> Suite | None:
    for suite in installed_suites():
        with warning_on_failure(), naming_suite(suite.name, "look at a task file"):
            if suite.recognises(document):
                return suite
    return None
