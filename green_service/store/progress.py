"""Keeps a playing run's `progress.json` up to date."""

from collections import Counter
from collections.abc import Iterable
from time import monotonic

from green_service.records.plan import PlannedEpisode
from green_service.records.progress import Progress
from green_service.records.verdict import Outcome
from green_service.store.folder import RunFolder
from green_service.store.results import episode_result


class ProgressWriter:
    def __init__(self, folder: RunFolder, due: Iterable[PlannedEpisode]) -> None:
        self._folder = folder
        plan, unplayed = folder.plan, set(due)
        self._outcomes = Counter(
            Outcome.CANCELED
            if e in unplayed
            else episode_result(plan, e, folder.attempts(e)).outcome
            for e in plan.episodes
        )
        self._began, self._ended = monotonic(), 0
        self._due_at: float | None = None

    def add(self, outcome: Outcome) -> None:
        self._outcomes[Outcome.CANCELED] -= 1
        self._outcomes[outcome] += 1
        self._ended += 1
        pace = (monotonic() - self._began) / self._ended
        self._due_at = monotonic() + pace * self._outcomes[Outcome.CANCELED]

    def write(self, playing: Iterable[int], cost_usd: float | None) -> None:
        progress = Progress.of(self._folder.plan, self._outcomes, cost_usd)
        progress.playing = sorted(playing)
        if self._due_at:
            progress.seconds_left = max(self._due_at - monotonic(), 1)
        self._folder.write_progress(progress)
