"""Reads the arguments that `make` and `evaluate` share: tasks, settings and the results folder."""

import os
from collections.abc import Collection, Sequence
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

    docs/tasks.md lists the set-up and evaluate functions.
    """

    prompt: str
    gym: str | None = None
    """`hud-browser` or `qa`."""
    setup: Any = None
    """A call such as `("goto", url)`, or a list of them."""
    evaluate: Any = None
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


def choose(named: Sequence[Named], settings: Values) -> tuple[Config, list[records.Task]]:
    """Returns the config of a run of these tasks, and the tasks themselves. Raises InputError."""
    names: list[str] = []
    written: list[records.Task] = []
    for one in named:
        if isinstance(one, Task | dict):
            fields = one.model_dump(mode="json") if isinstance(one, Task) else one
            fields = fields | {"id": fields.get("id") or f"task-{len(written) + 1}"}
            written += read_tasks(fields, Path("Task"), os.environ)
        elif isinstance(one, str | os.PathLike):
            names.append(os.fspath(one))
        else:
            raise TypeError(
                f"A task is a name, a path, a Task or a dict, not {type(one).__name__}."
            )
    if len({task.name for task in written}) < len(written):
        raise InputError("Two tasks have the same id. Give each its own.")
    config = Config.from_values({**settings, "tasks": names + [task.name for task in written]})
    catalogue = Catalogue(os.environ).with_files(names)
    catalogue.add("(written)", written)
    return config, catalogue.choose(config)
