"""Gathers what a worker on another machine needs from this one: variables and a task's files."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from green_service.grading.checks.back_end import back_end_checks
from green_service.records.credentials import ALLOW_VARIABLE
from green_service.records.task import Task
from green_service.tasks.suite import installed_suites


def forwarded(environ: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables that every remote worker is sent: those that the suites ask for."""
    asked_for = [prefix for suite in installed_suites() for prefix in suite.variables]
    prefixes = ("WEBASSAY_LOG", *asked_for)
    return {name: value for name, value in environ.items() if name.startswith(prefixes)}


def local_files(task: Task) -> set[str]:
    """Returns the files of this machine that a task names. Loading has made their paths absolute."""
    return {
        value
        for holder in _holders(task)
        for value in holder.values()
        if isinstance(value, str) and value.startswith("/") and os.path.isfile(value)  # noqa: PTH113
    }


def _holders(task: Task) -> list[dict[str, Any]]:
    """Returns the dictionaries of a task whose values may be paths."""
    sites: Any = task.setup.get("sites", {})
    return [task.attachments, task.setup, *sites.values()]


@dataclass(frozen=True)
class TaskFiles:
    """The variables and the files that one task needs, packed to be sent to another machine."""

    variables: dict[str, str]
    files: dict[str, bytes]

    @classmethod
    def pack(cls, task: Task, environ: Mapping[str, str]) -> Self:
        """Reads the task's files, and the variables that its credentials and its checks name."""
        names = {name for check in back_end_checks(task) for name in check.variables}
        if task.access:
            names |= task.access.variables
        if names:
            names.add(ALLOW_VARIABLE)
        return cls(
            variables={name: environ[name] for name in names if name in environ},
            files={file: Path(file).read_bytes() for file in local_files(task)},
        )

    def unpack(self, task: Task, into: Path) -> None:
        """Writes the files into a folder, and makes the task name those copies."""
        copies = {file: into / str(n) / Path(file).name for n, file in enumerate(self.files)}
        for file, copy in copies.items():
            copy.parent.mkdir(parents=True)
            copy.write_bytes(self.files[file])
        for holder in _holders(task):
            for key, value in holder.items():
                if isinstance(value, str) and value in copies:
                    holder[key] = str(copies[value])
