"""Lists the runs in a results folder, with a cached summary of each."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic

from green_service.records.plan import RunState, Status
from green_service.records.progress import Progress
from green_service.records.verdict import Outcome
from green_service.store.checksums import problem_with
from green_service.store.files import listing, modified_at, read_record
from green_service.store.folder import RunFolder, current_status, holds_a_run
from green_service.store.results import build_result
from webassay.errors import InputError

NOTE = "note.txt"
MAX_NOTE = 2000
_WATCHED = ("plan.json", "status.json", "progress.json", "episodes", NOTE)

MAX_INSPECTED_EPISODES = 1000
"""A larger run is inspected only if a glance at its folder shows that its summary is wrong."""
_INSPECTION_SECONDS = 0.3
"""What one request for the list may spend on starting to look for damage."""
_REST_FACTOR = 50
"""A run is inspected again after this many times as long as its inspection took."""


@dataclass(frozen=True)
class RunSummary:
    """What the list of runs shows of one run."""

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
    def playing(self) -> list[int]:
        """The indexes of the episodes that are being played."""
        return self.progress.playing if self.progress and self.is_playing else []

    @property
    def rate(self) -> float:
        """The percentage passed: of the ended episodes while the run plays, and then of all."""
        return self._percentage(self.progress.passed) if self.progress else 0

    @property
    def cup_rate(self) -> float | None:
        """Completion under policy, of the same episodes as `rate`. None without policies."""
        if not self.progress or self.progress.passed_under_policy is None:
            return None
        return self._percentage(self.progress.passed_under_policy)

    @property
    def shares(self) -> dict[str, int]:
        """The parts of its bar: the outcomes, with the passes that are not within policy apart."""
        if not self.progress:
            return {}
        shares = {outcome.value: count for outcome, count in self.progress.outcomes.items()}
        within = self.progress.passed_under_policy
        if within is None:
            return shares
        outside = shares.pop(Outcome.PASSED, 0) - within
        return {Outcome.PASSED.value: within, "passed_against_policy": outside} | shares

    @property
    def started(self) -> str:
        """When it began, as the list shows that."""
        return f"{self.progress.created:%Y-%m-%d %H:%M}" if self.progress else ""

    def _percentage(self, episodes: int) -> float:
        assert self.progress
        among = self.progress.ended if self.is_playing else self.progress.total
        return round(100 * episodes / among, 1) if among else 0


class RunList:
    """Summarises the runs in `out`, or only the one that `only_run` names."""

    def __init__(self, out: Path, only_run: str | None) -> None:
        self._out = out
        self._only_run = only_run
        self._cache: dict[str, tuple[list[float], RunSummary]] = {}
        self._next_inspection: dict[str, float] = {}
        self._task_names: dict[str, tuple[float, str]] = {}

    def path_of(self, run_id: str) -> Path | None:
        """Returns a run's folder, if it is a real folder directly inside the results folder."""
        path = self._folder_named(run_id)
        return path if path and os.path.isfile(path / "plan.json") else None  # noqa: PTH113

    def all(self) -> list[RunSummary]:
        """Returns a summary of every run, from its small files alone."""
        names = [self._only_run] if self._only_run else [path.name for path in self._out.glob("*")]
        paths = map(self._folder_named, names)
        return [self._summary(path) for path in paths if path and holds_a_run(path)]

    def task_names(self, run_id: str) -> str:
        """Returns the names of a run's tasks as one text, for a search. Each plan is read once."""
        plan = self._out / run_id / "plan.json"
        written = modified_at(plan)
        cached_at, names = self._task_names.get(run_id, (None, ""))
        if written != cached_at:
            names = ""
            with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
                names = " ".join(task["name"] for task in json.loads(plan.read_bytes())["tasks"])
            self._task_names[run_id] = written, names
        return names

    def inspect(self, path: Path) -> RunSummary:
        """Returns the summary of one run, inspected for damage."""
        return self._inspect_if_due(self._summary(path))

    def inspect_some(self, runs: list[RunSummary]) -> list[RunSummary]:
        """Returns the same runs, after inspecting as many for damage as time allows.

        The list refreshes itself, and each request starts with those that have waited longest.
        """
        deadline = monotonic() + _INSPECTION_SECONDS
        by_id = {run.id: run for run in runs}
        for run in sorted(runs, key=lambda run: self._next_inspection.get(run.id, 0)):
            by_id[run.id] = self._inspect_if_due(run)
            if monotonic() > deadline:
                break
        return list(by_id.values())

    def _folder_named(self, run_id: str) -> Path | None:
        path = self._out / run_id
        is_plain = path.name == run_id and not run_id.startswith(".")
        with suppress(OSError, ValueError):  # No folder can have a name that raises these.
            run_id.encode()  # No address can hold a name that is not UTF-8.
            if is_plain and self._only_run in (None, run_id) and not path.is_symlink():
                return path
        return None

    def _summary(self, path: Path) -> RunSummary:
        stamp = _stamp(path)
        cached_stamp, summary = self._cache.get(path.name, ([], None))
        # A killed run changes no file, and one that is about to start has not taken its lock.
        if not summary or stamp != cached_stamp or summary.is_playing:
            summary = RunSummary(path.name, current_status(path), None, _read_note(path / NOTE))
            if not (path / "plan.json").is_file():
                summary = replace(summary, has_plan=False)
            elif problem_with(path / "progress.json", Progress):
                summary = _rebuilt(path, summary)
            else:
                summary = replace(summary, progress=read_record(path / "progress.json", Progress))
            self._cache[path.name] = stamp, summary
            self._next_inspection.pop(path.name, None)
        return summary

    def _inspect_if_due(self, run: RunSummary) -> RunSummary:
        if not run.progress or run.is_playing:
            return run
        began = monotonic()
        path = self._out / run.id
        if began >= self._next_inspection.get(run.id, 0):
            stamp = _stamp(path)
            if run.progress.total <= MAX_INSPECTED_EPISODES or _is_outdated(path, run.progress):
                run = _rebuilt(path, run)
            self._cache[run.id] = stamp, run
            self._next_inspection[run.id] = monotonic() + _REST_FACTOR * (monotonic() - began)
        return run


def _stamp(path: Path) -> list[float]:
    # The paths are joined as text, which is faster over a thousand runs.
    return [modified_at(f"{path}/{name}") for name in _WATCHED]


def _is_outdated(path: Path, progress: Progress) -> bool:
    """Returns whether a run's stored progress is wrong, as far as its plan and folders show."""
    try:
        plan = RunFolder.open(path).plan
    except InputError:
        return True
    # A task whose policies are drawn from its seed has only a tier in the plan.
    if progress.lacks_policy_count and any(task.policies or task.tier for task in plan.tasks):
        return True
    return len(listing(path / "episodes")) < progress.ended


def _rebuilt(path: Path, run: RunSummary) -> RunSummary:
    """Returns the summary with the state and progress that its episodes' own files give."""
    try:
        folder = RunFolder.open(path)
    except InputError:
        return replace(run, progress=None)
    status = folder.current_status()
    result = build_result(folder, status)
    status.state = result.state
    status.reason = result.reason
    return replace(run, status=status, progress=Progress.of_result(folder.plan, result))


def _read_note(path: Path) -> str:
    try:
        # A link in a stranger's run could point at any file of this machine.
        return "" if path.is_symlink() else path.read_text("utf-8", "replace")[:MAX_NOTE]
    except OSError:
        return ""
