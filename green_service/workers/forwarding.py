"""What a worker on another machine needs of green's: some variables, and a task's files."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from green_service.records.credentials import ALLOW_VARIABLE
from green_service.records.task import Task

FORWARDED = (
    *("WA_", "VWA_", "SNOW_", "DATASET", "GITLAB", "SUITECRM", "SHOPPING_ADMIN"),
    *("OPENAI_", "HF_TOKEN", "WEBASSAY_BENCHMARK_", "WEBASSAY_LOG"),
)
"""Their names start with one of these."""


def forwarded(environ: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environ.items() if name.startswith(FORWARDED)}


def files_of(task: Task) -> set[str]:
    """Loading a task makes each of its paths absolute."""
    return {
        value
        for holder in _holders(task)
        for value in holder.values()
        if isinstance(value, str) and value.startswith("/") and os.path.isfile(value)  # noqa: PTH113
    }


def _holders(task: Task) -> list[dict[str, Any]]:
    sites: Any = task.setup.get("sites", {})
    return [task.attachments, task.setup, *sites.values()]


@dataclass(frozen=True)
class TaskFiles:
    variables: dict[str, str]
    files: dict[str, bytes]

    @classmethod
    def pack(cls, task: Task, environ: Mapping[str, str]) -> Self:
        names = {*task.access.variables, ALLOW_VARIABLE} if task.access else set()
        return cls(
            variables={name: environ[name] for name in names if name in environ},
            files={file: Path(file).read_bytes() for file in files_of(task)},
        )

    def unpack(self, task: Task, into: Path) -> None:
        """Makes the task name the copies."""
        copies = {file: into / str(n) / Path(file).name for n, file in enumerate(self.files)}
        for file, copy in copies.items():
            copy.parent.mkdir(parents=True)
            copy.write_bytes(self.files[file])
        for holder in _holders(task):
            for key, value in holder.items():
                if isinstance(value, str) and value in copies:
                    holder[key] = str(copies[value])
