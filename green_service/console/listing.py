"""The runs in a results folder, each at a glance."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from green_service.records.plan import RunState, Status
from green_service.records.progress import Progress
from green_service.runs.files import read_record
from green_service.runs.results import build_result
from green_service.runs.store import RunFolder, current_status
from webassay.errors import InputError

NOTE = "note.txt"
MAX_NOTE = 2000
_WATCHED = ("plan.json", "status.json", "progress.json", NOTE)


@dataclass(frozen=True)
class Listed:
    id: str
    status: Status
    progress: Progress | None
    """None for a run whose plan cannot be read."""
    note: str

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


class Listing:
    def __init__(self, out: Path, only: str | None) -> None:
        self._out = out
        self._only = only
        self._known: dict[str, tuple[list[int], Listed]] = {}

    def path_of(self, run_id: str) -> Path | None:
        """Only of a real folder directly inside the results folder."""
        path = self._out / run_id
        is_plain = path.name == run_id and not run_id.startswith(".")
        with suppress(OSError, ValueError):
            run_id.encode()  # No address can hold a name that is not UTF-8.
            if is_plain and self._only in (None, run_id) and not path.is_symlink():
                return path if (path / "plan.json").is_file() else None
        return None

    def all(self) -> list[Listed]:
        names = [self._only] if self._only else [path.name for path in self._out.glob("*")]
        return [self.look_at(path) for path in map(self.path_of, names) if path]

    def look_at(self, path: Path) -> Listed:
        stamp = [_written(f"{path}/{name}") for name in _WATCHED]
        known_stamp, listed = self._known.get(path.name, ([], None))
        # A killed run changes no file, and one that is about to start has not taken its lock.
        if not listed or stamp != known_stamp or listed.is_playing:
            status = current_status(path)
            listed = Listed(path.name, status, _progress(path, status), _note(path / NOTE))
            self._known[path.name] = stamp, listed
        return listed


def _written(path: str) -> int:
    with suppress(OSError):
        return os.lstat(path).st_mtime_ns
    return 0


def _progress(path: Path, status: Status) -> Progress | None:
    if progress := read_record(path / "progress.json", Progress):
        return progress
    with suppress(InputError):
        folder = RunFolder.open(path)
        result = build_result(folder, status)
        return Progress.of(folder.plan, result.outcomes, result.usage.cost_usd)
    return None


def _note(path: Path) -> str:
    with suppress(OSError):
        return "" if path.is_symlink() else path.read_text("utf-8", "replace")[:MAX_NOTE]
    return ""
