"""Offers task files in WebArena's own format, to be played on any site without its package."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from green_service.records.task import Task
from green_service.tasks.entries import first_has
from green_service.tasks.suite import Suite
from webassay.errors import InputError
from webassay.text import counted

OBSTACLE = "obstacle"
"""The key of `Task.setup` that says why a task cannot be played."""


class WebArenaFiles(Suite):
    """Has no tasks of its own, and only reads files."""

    is_listed = False
    position = 200  # After ST-WebAgentBench, whose files extend this format.

    def tasks(self, environ: Mapping[str, str]) -> list[Task]:
        raise InputError("Name the file itself, as in: webassay run config_files/1.json")

    def recognises(self, document: Any) -> bool:
        return first_has(document, "sites") and first_has(document, "eval")

    def read_file(self, document: Any, path: Path, environ: Mapping[str, str]) -> list[Task]:
        from green_service.suites.webarena import task_file

        return task_file.read(document, path, environ)

    async def preflight(self, tasks: list[Task], environ: Mapping[str, str]) -> list[str]:
        names: dict[str, list[str]] = {}
        for task in tasks:
            if obstacle := task.setup.get(OBSTACLE):
                names.setdefault(str(obstacle), []).append(task.name)
        return [
            f"{counted(len(own), 'task')} in WebArena's format, such as {own[0]!r}: {obstacle}"
            for obstacle, own in names.items()
        ]
