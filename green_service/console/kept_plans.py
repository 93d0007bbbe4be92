"""Keeps a copy of each plan whose tasks a queued job will play, in case its run is deleted."""

import shutil
from collections.abc import Collection
from pathlib import Path

from green_service.store.files import listing, write_atomically


class KeptPlans:
    """The copies in one folder. Each is a run's folder that holds only `plan.json`."""

    def __init__(self, out: Path, home: Path) -> None:
        self._out = out
        self._home = home

    def folder_with_plan(self, run_id: str) -> Path:
        """Returns the run's own folder, or that of the copy if the run has gone."""
        own = self._out / run_id
        if not (own / "plan.json").exists() and self.has(run_id):
            return self._home / run_id
        return own

    def has(self, run_id: str) -> bool:
        """Returns whether there is a copy of this run's plan."""
        return run_id in listing(self._home)

    def keep_only(self, run_ids: Collection[str]) -> None:
        """Copies the plans of these runs, and removes every other copy."""
        kept = set(listing(self._home))
        for run_id in kept.difference(run_ids):
            shutil.rmtree(self._home / run_id, ignore_errors=True)
        for run_id in set(run_ids) - kept:
            plan = self._out / run_id / "plan.json"
            if plan.is_file():
                write_atomically(self._home / run_id / "plan.json", plan.read_bytes())
