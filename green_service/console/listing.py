"""The runs in a results folder, each at a glance."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic

from green_service.records.plan import RunState, Status
from green_service.records.progress import Progress
from green_service.store.checksums import problem_with
from green_service.store.files import read_record
from green_service.store.folder import RunFolder, current_status, holds_a_run
from green_service.store.results import build_result
from webassay.errors import InputError

NOTE = "note.txt"
MAX_NOTE = 2000
_WATCHED = ("plan.json", "status.json", "progress.json", NOTE)

MAX_INSPECTED_EPISODES = 1000
"""A larger run is listed as the last command that wrote to it found it."""
_INSPECTION_SECONDS = 0.3
"""What one request for the list may spend on starting to look for damage."""
_REST_FACTOR = 50
"""A run is inspected again after this many times as long as its inspection took."""


@dataclass(frozen=True)
class Listed:
    id: str
    status: Status
    progress: Progress | None
    """None for a run whose plan cannot be read."""
    note: str
    has_plan: bool = True
    """False if the plan's file is gone. Such a run has no page."""

    @property
    def state(self) -> str:
        return self.status.state if self.progress else "unreadable"

    @property
    def is_playing(self) -> bool:
        return self.state == RunState.RUNNING

    @property
    def rate(self) -> float:
        """While it plays, of the episodes that have ended. Afterwards, of all."""
        if not self.progress:
            return 0
        among = self.progress.ended if self.is_playing else self.progress.total
        return round(100 * self.progress.passed / among, 1) if among else 0


class RunList:
    def __init__(self, out: Path, only: str | None) -> None:
        self._out = out
        self._only = only
        self._known: dict[str, tuple[list[int], Listed]] = {}
        self._next_inspection: dict[str, float] = {}

    def path_of(self, run_id: str) -> Path | None:
        """Only of a real folder directly inside the results folder."""
        path = self._folder_named(run_id)
        return path if path and os.path.isfile(path / "plan.json") else None  # noqa: PTH113

    def all(self) -> list[Listed]:
        """Every run, from its small files alone."""
        names = [self._only] if self._only else [path.name for path in self._out.glob("*")]
        paths = map(self._folder_named, names)
        return [self._glance(path) for path in paths if path and holds_a_run(path)]

    def look_at(self, path: Path) -> Listed:
        """One run, inspected for damage."""
        return self._inspected(self._glance(path))

    def inspected(self, runs: list[Listed]) -> list[Listed]:
        """The same runs, of which as many as time allows have been inspected for damage.

        The list refreshes itself, and each request starts with those that have waited longest.
        """
        deadline, by_id = monotonic() + _INSPECTION_SECONDS, {run.id: run for run in runs}
        for run in sorted(runs, key=lambda run: self._next_inspection.get(run.id, 0)):
            by_id[run.id] = self._inspected(run)
            if monotonic() > deadline:
                break
        return list(by_id.values())

    def _folder_named(self, run_id: str) -> Path | None:
        path = self._out / run_id
        is_plain = path.name == run_id and not run_id.startswith(".")
        with suppress(OSError, ValueError):
            run_id.encode()  # No address can hold a name that is not UTF-8.
            if is_plain and self._only in (None, run_id) and not path.is_symlink():
                return path
        return None

    def _glance(self, path: Path) -> Listed:
        stamp = _stamp(path)
        known_stamp, listed = self._known.get(path.name, ([], None))
        # A killed run changes no file, and one that is about to start has not taken its lock.
        if not listed or stamp != known_stamp or listed.is_playing:
            listed = Listed(path.name, current_status(path), None, _note(path / NOTE))
            if not (path / "plan.json").is_file():
                listed = replace(listed, has_plan=False)
            elif problem_with(path / "progress.json", Progress):
                listed = _from_the_record(path, listed)
            else:
                listed = replace(listed, progress=read_record(path / "progress.json", Progress))
            self._known[path.name] = stamp, listed
            self._next_inspection.pop(path.name, None)
        return listed

    def _inspected(self, run: Listed) -> Listed:
        if not run.progress or run.is_playing or run.progress.total > MAX_INSPECTED_EPISODES:
            return run
        began, path = monotonic(), self._out / run.id
        if began >= self._next_inspection.get(run.id, 0):
            stamp = _stamp(path)
            run = _from_the_record(path, run)
            self._known[run.id] = stamp, run
            self._next_inspection[run.id] = monotonic() + _REST_FACTOR * (monotonic() - began)
        return run


def _stamp(path: Path) -> list[int]:
    return [_written(f"{path}/{name}") for name in _WATCHED]


def _written(path: str) -> int:
    with suppress(OSError):
        return os.lstat(path).st_mtime_ns
    return 0


def _from_the_record(path: Path, run: Listed) -> Listed:
    """The run with the state and progress that its episodes' own files give."""
    try:
        folder = RunFolder.open(path)
    except InputError:
        return replace(run, progress=None)
    status = folder.current_status()
    result = build_result(folder, status)
    status.state, status.reason = result.state, result.reason
    return replace(run, status=status, progress=Progress.of_result(folder.plan, result))


def _note(path: Path) -> str:
    with suppress(OSError):
        return "" if path.is_symlink() else path.read_text("utf-8", "replace")[:MAX_NOTE]
    return ""
