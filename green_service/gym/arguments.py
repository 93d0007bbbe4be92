"""Reads the arguments that `make` and `evaluate` share: tasks, settings and the results folder."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from green_service.records import task as records
from green_service.records.config import Config
from green_service.runs.settings import Values, given, unknown_settings
from green_service.tasks.catalogue import Catalogue
from green_service.tasks.formats import read_tasks
from webassay.errors import InputError


class Task(BaseModel, extra="forbid", hide_input_in_errors=True):
    """A task that is written in Python, with the fields of a task in the hud-python harness.

    docs/guides/tasks.md lists the set-up and evaluate functions.
    """

    prompt: str
    gym: str | None = None
    """`hud-browser` or `qa`."""
    setup: Any = None
    """A call such as `("goto", url)`, or a list of them."""
    evaluate: Any = None
    """A call, a function that takes the episode and returns a bool or a Verdict, or a list of them."""
    id: str | None = None
    system_prompt: str | None = None
    description: str | None = None
    config: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    sensitive_data: dict[str, Any] | None = Field(None, repr=False)


Named = str | os.PathLike[str] | Task | dict[str, Any]
"""An id, a glob, a suite or a file; or a task itself, also as a task file would hold it."""


def results_folder(out: str | os.PathLike[str] | None) -> Path:
    """Returns the folder that holds the runs. It stays the same if the program changes directory."""
    return Path(out or os.environ.get("WEBASSAY_OUT") or "results").absolute()


def check_names(settings: Values, known: Collection[str]) -> None:
    """Raises InputError for an unknown keyword, of which a file or a request is only warned."""
    if unknown := unknown_settings(given(settings), known):
        raise InputError(f"There is no setting {unknown[0]}")


def as_texts(variables: Mapping[str, object] | None) -> dict[str, str]:
    """Returns a task file's variables as `--var` would give them."""
    return {name: str(value) for name, value in (variables or {}).items()}


def choose(
    named: Sequence[Named], settings: Values, variables: Mapping[str, object] | None = None
) -> tuple[Config, list[records.Task]]:
    """Returns the config of a run of these tasks, and the tasks themselves. Raises InputError."""
    names: list[str] = []
    written: list[records.Task] = []
    for one in named:
        if isinstance(one, Task | dict):
            written += _read_written(one, f"task-{len(written) + 1}", as_texts(variables))
        elif isinstance(one, str | os.PathLike):
            names.append(os.fspath(one))
        else:
            raise TypeError(
                f"A task is a name, a path, a Task or a dict, not {type(one).__name__}."
            )
    if len({task.name for task in written}) < len(written):
        raise InputError("Two tasks have the same id. Give each its own.")
    config = Config.from_values({**settings, "tasks": names + [task.name for task in written]})
    catalogue = Catalogue(os.environ, as_texts(variables)).with_files(names)
    catalogue.add("(written)", written)
    return config, catalogue.choose(config)


def _read_written(
    task: Task | dict[str, Any], id: str, variables: dict[str, str]
) -> list[records.Task]:
    """Returns the tasks that a Task or a dict stands for, with the caller's functions as checks."""
    functions: dict[str, Callable[..., Any]] = {}
    if isinstance(task, Task):
        named = task.model_copy(update={"evaluate": _naming_functions(task.evaluate, functions)})
        fields = named.model_dump(mode="json")
    else:
        fields = _naming_functions(task, functions)
    tasks = read_tasks(fields | {"id": fields.get("id") or id}, Path("Task"), os.environ, variables)
    for read in tasks:
        read.functions = dict(functions)
    return tasks


def _naming_functions(value: Any, functions: dict[str, Callable[..., Any]]) -> Any:
    """Returns a value with a `python` check in place of each function, which is added to `functions`."""
    if callable(value):
        name = getattr(value, "__name__", type(value).__name__)
        if name in functions:
            name += f" #{len(functions) + 1}"
        functions[name] = value
        return {"python": name}
    if isinstance(value, list | tuple):
        return [_naming_functions(item, functions) for item in value]
    if isinstance(value, dict):
        named = {key: _naming_functions(item, functions) for key, item in value.items()}
        return named["python"] if list(value) == ["python"] and callable(value["python"]) else named
    return value
