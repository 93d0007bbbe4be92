"""The Odysseys suite, and the format of task file that it shares with other live-web benchmarks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from green_service.records.task import Task
from green_service.tasks.downloads import DownloadedSuite
from green_service.tasks.entries import first_has


class OdysseysSuite(DownloadedSuite):
    """Long tasks on the live web, which a model judges by rubrics."""

    position = 1000  # Last, since its format takes any file with a `task_id` that no other claims.
    path = "ljang0/Odysseys/a30d1bb54c5c9c3268269f57289abe93cbf673ba/data/odysseys.json"
    sha256 = "0bb7081d740eb6237b72e7e33524cc9489e769c5e236ec54879a8eb06ebc48e0"
    copy_variable = "WEBASSAY_ODYSSEYS_FILE"

    def recognises(self, document: Any) -> bool:
        if first_has(document, "confirmed_task"):
            return not first_has(document, "goal")
        # Such a file lacks its goals, and reading it here gives the message that names the field.
        return first_has(document, "task_id") and not first_has(
            document, "goal", "prompt", "scenario"
        )

    def read_file(self, document: Any, path: Path, environ: Mapping[str, str]) -> list[Task]:
        from green_service.suites.odysseys import task_file

        return task_file.read(document, path, environ)
