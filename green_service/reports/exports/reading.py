"""A run as far as it can be read, with a note of whatever cannot."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from green_service.records.episode import Blob, Step
from green_service.records.plan import RunState
from green_service.records.result import EpisodeResult
from green_service.records.verdict import Outcome
from green_service.store.attempts import standing
from green_service.store.damage import damage_warnings
from green_service.store.folder import AlteredBlob, RunFolder
from green_service.store.results import build_result
from webassay.text import clip, counted

_MAX_NAMED = 20


@dataclass(frozen=True)
class ExportedEpisode:
    name: str
    """Unique in the run, and safe as a file's name."""
    result: EpisodeResult
    goal: str
    steps: list[Step]


def label(episode: EpisodeResult) -> str:
    repeat = f" repeat {episode.repeat}" if episode.repeat else ""
    return f"{episode.task_name} seed {episode.seed}{repeat}"


def reasons(episode: EpisodeResult) -> list[str]:
    """Why it did not pass."""
    details = episode.details
    overridden = {override.rubric for override in details.overrides}
    unmet = [
        *(f"Overridden{_on(o.rubric)}: {o.note}" for o in details.overrides if not o.passed),
        episode.error,
        *(f"Damaged record: {damage}." for damage in episode.damage if not damage.superseded),
        *(verdict.reason for verdict in details.verdicts if not verdict.passed),
        *(
            f"The judge{_on(j.rubric)}: {j.verdict.reason}"
            for j in details.judgements
            if not j.verdict.passed and j.rubric not in overridden
        ),
        "A judge has yet to decide it." if details.unjudged else "",
    ]
    return [] if episode.success else list(filter(None, dict.fromkeys(unmet)))


def _on(rubric: str | None) -> str:
    return f" on {rubric}" if rubric else ""


class Reading:
    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self.result = build_result(folder, folder.current_status())
        self._gaps: dict[tuple[str, str], None] = {}
        for episode in self.result.episodes:
            if episode.outcome is Outcome.CANCELED:
                lacks = "has no end record" if episode.attempts else "was not played, or is missing"
                self.note(episode, lacks)
            elif episode.outcome is Outcome.UNSCORED:
                self.note(episode, "is unscored")

    @property
    def warnings(self) -> list[str]:
        warnings = [f"{clip(name, 200)} {gap}." for name, gap in list(self._gaps)[:_MAX_NAMED]]
        if (more := len(self._gaps) - _MAX_NAMED) > 0:
            warnings.append(f"... and {counted(more, 'more gap')} in the record.")
        if self.result.state is not RunState.FINISHED:
            warnings.insert(0, f"The run has not finished. {self.result.reason}".strip())
        return warnings + damage_warnings(self.result)

    def note(self, episode: EpisodeResult, gap: str) -> None:
        self._gaps[label(episode), gap] = None

    def plays(self) -> Iterator[ExportedEpisode]:
        """The episodes that have steps, one at a time, finished or not."""
        plan = self.folder.plan
        for planned, result, name in zip(
            plan.episodes, self.result.episodes, self._names(), strict=True
        ):
            attempts = self.folder.attempts(planned)
            attempt = standing(attempts) or next(reversed(attempts), None)
            steps = attempt.steps() if attempt else []
            if result.outcome is not Outcome.CANCELED and len(steps) <= result.steps:
                self.note(result, f"has no readable record from step {len(steps)} on")
            if steps:
                goal = result.details.goal or plan.tasks_by_name[planned.task_name].goal or ""
                yield ExportedEpisode(name, result, goal, steps)

    def blob(self, play: ExportedEpisode, blob: Blob | None) -> bytes | None:
        try:
            return self.folder.read_blob(blob) if blob else None
        except AlteredBlob:
            self.note(play.result, f"has only part of {clip(blob or '', 80)}, or an altered copy")
        except OSError:
            self.note(play.result, f"lacks {clip(blob or '', 80)}")
        return None

    def screenshot(self, play: ExportedEpisode, step: Step) -> bytes | None:
        return self.blob(play, step.screenshot)

    def _names(self) -> list[str]:
        """The task's own name where that is enough, since other tools look tasks up by it."""
        episodes = self.folder.plan.episodes
        plays = Counter(episode.task_name for episode in episodes)
        names = [
            (re.sub(r"[^A-Za-z0-9._-]+", "_", e.task_name)[:100].strip(".-") or "task")
            + (f"-seed{e.seed}-repeat{e.repeat}" if plays[e.task_name] > 1 else "")
            for e in episodes
        ]
        uses = Counter(name.lower() for name in names)  # some file systems ignore case
        return [
            name if uses[name.lower()] == 1 else f"{name}+{episode.index}"
            for name, episode in zip(names, episodes, strict=True)
        ]
