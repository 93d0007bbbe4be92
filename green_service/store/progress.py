"""Keeps a playing run's `progress.json` up to date."""

from collections import Counter
from collections.abc import Iterable
from time import monotonic

from green_service.records.plan import PlannedEpisode
from green_service.records.progress import Progress
from green_service.records.result import EpisodeResult
from green_service.records.verdict import Outcome
from green_service.store.folder import RunFolder
from green_service.store.results import episode_result


class ProgressWriter:
    """Counts outcomes as episodes end, and estimates the time that is left.

    An episode that is still `due` counts as canceled, as it would if the run stopped now.
    """

    def __init__(self, folder: RunFolder, due: Iterable[PlannedEpisode]) -> None:
        self._folder = folder
        self._outcomes: Counter[Outcome] = Counter()
        self._has_policies = folder.plan.has_policies
        self._passed_under_policy = 0
        unplayed = set(due)
        for planned in folder.plan.episodes:
            if planned in unplayed:
                self._outcomes[Outcome.CANCELED] += 1
            else:
                self._count(episode_result(folder.plan, planned, folder.attempts(planned)))
        self._began = monotonic()
        self._ended = 0
        self._expected_end: float | None = None

    def add(self, episode: EpisodeResult) -> None:
        """Counts a due episode that has just ended."""
        self._outcomes[Outcome.CANCELED] -= 1
        self._count(episode)
        self._ended += 1
        pace = (monotonic() - self._began) / self._ended
        self._expected_end = monotonic() + pace * self._outcomes[Outcome.CANCELED]

    def write(self, playing: Iterable[int], cost_usd: float | None) -> None:
        """Stores the progress. `playing` holds the index of each episode in flight."""
        progress = Progress.of(self._folder.plan, self._outcomes, cost_usd)
        progress.playing = sorted(playing)
        if self._has_policies:
            progress.passed_under_policy = self._passed_under_policy
        if self._expected_end:
            progress.seconds_left = max(self._expected_end - monotonic(), 1)
        self._folder.write_progress(progress)

    def _count(self, episode: EpisodeResult) -> None:
        self._outcomes[episode.outcome] += 1
        if episode.details.policies:
            self._has_policies = True
        if episode.success and episode.details.complied:
            self._passed_under_policy += 1
