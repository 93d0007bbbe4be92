"""Reads a run for the export formats, and notes whatever its record lacks."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from green_service.records.episode import Blob
from green_service.records.plan import PlannedEpisode, RunState
from green_service.records.result import EpisodeResult
from green_service.records.verdict import Outcome
from green_service.reports.output import check_output
from green_service.reports.stored_episode import StoredEpisode
from green_service.store.damage import damage_warnings
from green_service.store.folder import AlteredBlob, RunFolder
from green_service.store.results import build_result
from webassay.text import clip, counted

_MAX_NAMED = 20


@dataclass(frozen=True)
class ExportOptions:
    """What to leave out of an export."""

    only_passed: bool = False
    images: bool = True


def is_exemplary(episode: EpisodeResult) -> bool:
    """Returns whether an episode passed strictly, within any policies, on a sound record."""
    return episode.strict_success and episode.cup is not False and not episode.is_damaged


def label(episode: EpisodeResult) -> str:
    """Returns the name by which an episode is shown: its task, seed and repeat."""
    repeat = f" repeat {episode.repeat}" if episode.repeat else ""
    return f"{episode.task_name} seed {episode.seed}{repeat}"


def reasons(episode: EpisodeResult) -> list[str]:
    """Returns the reasons why an episode did not pass, each of them once."""
    if episode.success:
        return []
    details = episode.details
    overridden = {override.rubric for override in details.overrides}
    found = [f"Overridden{_on(o.rubric)}: {o.note}" for o in details.overrides if not o.passed]
    found.append(episode.error)
    found += [f"Damaged record: {damage}." for damage in episode.damage if not damage.superseded]
    found += [verdict.reason for verdict in details.verdicts if not verdict.passed]
    for judgement in details.judgements:
        if not judgement.verdict.passed and judgement.rubric not in overridden:
            found.append(f"The judge{_on(judgement.rubric)}: {judgement.verdict.reason}")
    if details.unjudged:
        found.append("A judge has yet to decide it.")
    return list(filter(None, dict.fromkeys(found)))


def _on(rubric: str | None) -> str:
    return f" on {rubric}" if rubric else ""


class ExportedRun:
    """A run that is being exported: its result, its episodes, and the gaps found so far."""

    def __init__(self, folder: RunFolder, options: ExportOptions) -> None:
        self.folder = folder
        self.options = options
        self.result = build_result(folder)
        self.names = _episode_names(folder.plan.episodes)
        """For each episode, a name that is unique in the run and safe as a file's name."""
        self._gaps: dict[tuple[str, str], None] = {}
        for episode in self.result.episodes:
            if episode.outcome is Outcome.CANCELED:
                lacks = "has no end record" if episode.attempts else "was not played, or is missing"
                self.note(episode, lacks)
            elif episode.outcome is Outcome.UNSCORED:
                self.note(episode, "is unscored")

    @property
    def warnings(self) -> list[str]:
        """A warning for each gap in the record that the export has met."""
        warnings = [f"{clip(name, 200)} {gap}." for name, gap in list(self._gaps)[:_MAX_NAMED]]
        more = len(self._gaps) - _MAX_NAMED
        if more > 0:
            warnings.append(f"... and {counted(more, 'more gap')} in the record.")
        if self.result.state is not RunState.FINISHED:
            warnings.insert(0, f"The run has not finished. {self.result.reason}".strip())
        return warnings + damage_warnings(self.result)

    def note(self, episode: EpisodeResult, gap: str) -> None:
        """Notes that an episode's record has a gap, once."""
        self._gaps[label(episode), gap] = None

    def episodes(self) -> Iterator[StoredEpisode]:
        """Yields the episodes that have steps, finished or not, reading one at a time."""
        for planned, result in zip(self.folder.plan.episodes, self.result.episodes, strict=True):
            if self.options.only_passed and not is_exemplary(result):
                continue
            episode = StoredEpisode(self.folder, planned, result)
            taken = len(result.details.action_history)
            if result.outcome is not Outcome.CANCELED and len(episode.steps) <= taken:
                self.note(result, f"has no readable record from step {len(episode.steps)} on")
            if episode.steps:
                yield episode

    def blob(self, episode: StoredEpisode, blob: Blob | None) -> bytes | None:
        """Returns a blob's content. If it cannot be read, notes that and returns None."""
        if not blob:
            return None
        try:
            return self.folder.read_blob(blob)
        except AlteredBlob:
            self.note(episode.result, f"has only part of {clip(blob, 80)}, or an altered copy")
        except OSError:
            self.note(episode.result, f"lacks {clip(blob, 80)}")
        return None

    def episode_folder(self, episode: StoredEpisode, output: Path) -> Path:
        """Returns the episode's folder in an export. Raises InputError if a run is in the way."""
        folder = output / self.names[episode.planned]
        check_output(folder, is_folder=True)
        return folder

    def write_screenshots(self, episode: StoredEpisode, folder: Path) -> dict[int, str]:
        """Writes the episode's screenshots, and returns each file's name by its step's index."""
        folder.mkdir(parents=True, exist_ok=True)
        for earlier in folder.glob("step-*.png"):  # An earlier export may have had more steps.
            earlier.unlink()
        names = {}
        for step in episode.steps:
            if image := self.blob(episode, step.screenshot):
                names[step.index] = f"step-{step.index:04d}.png"
                (folder / names[step.index]).write_bytes(image)
        return names


def _episode_names(episodes: list[PlannedEpisode]) -> dict[PlannedEpisode, str]:
    """Names each episode after its task alone where it can, since other tools look tasks up so."""
    plays = Counter(episode.task_name for episode in episodes)
    names = {}
    for episode in episodes:
        names[episode] = (
            re.sub(r"[^A-Za-z0-9._-]+", "_", episode.task_name)[:100].strip(".-") or "task"
        )
        if plays[episode.task_name] > 1:
            names[episode] += f"-seed{episode.seed}-repeat{episode.repeat}"
    uses = Counter(name.lower() for name in names.values())  # Some file systems ignore case.
    return {
        episode: name if uses[name.lower()] == 1 else f"{name}+{episode.index}"
        for episode, name in names.items()
    }
