"""Prepares one episode for the step viewer's template."""

import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from green_service.grading.rulings import overrides_in_force
from green_service.records.damage import EVIDENCE
from green_service.records.episode import Blob, Step
from green_service.records.judgement import Override
from green_service.records.plan import PlannedEpisode
from green_service.records.policy import PolicyStatus
from green_service.records.result import EpisodeResult
from green_service.records.task import Task
from green_service.records.verdict import Verdict
from green_service.reports.pictures import Pictures
from green_service.reports.stored_episode import StoredEpisode
from green_service.store.attempts import Attempt
from green_service.store.folder import RunFolder
from green_service.store.results import episode_result
from webassay.protocol import MODEL_CALLS_KEY
from webassay.text import load_json

_STATUSES = {True: "passed", False: "failed", None: "unknown"}


@dataclass(frozen=True)
class Finding:
    """One verdict of a check, a policy, a judge or a person, as the viewer lists it."""

    group: str
    title: str
    status: str
    reason: str
    step: int | None = None

    @property
    def is_fault(self) -> bool:
        """Whether it says that something went wrong."""
        return self.status in ("failed", PolicyStatus.VIOLATED)


@dataclass(frozen=True)
class AttemptSummary:
    """One of an episode's attempts, as the viewer lists it."""

    attempt: Attempt
    result: EpisodeResult | None
    """None for an attempt that is unfinished, or that the environment spoiled."""
    findings: list[Finding]
    """What a judge or a person said of it. They are left out for the attempt on show."""


class EpisodeView(StoredEpisode):
    """An episode with its verdicts, texts and pictures."""

    def __init__(
        self,
        folder: RunFolder,
        planned: PlannedEpisode,
        pictures: Pictures,
        result: EpisodeResult | None = None,
        earlier: Attempt | None = None,
    ) -> None:
        super().__init__(folder, planned, result, earlier)
        self._pictures = pictures
        self._sources: dict[Blob, str] = {}
        self.findings = _findings(self.task, self.result, self.attempt)
        self.missing: set[str] = set()
        """What turned out unreadable when it was asked for, and the result's `damage` omits."""

    def _note_unreadable(self, what: str) -> None:
        # The damage comes from a quick inspection, which does not hash every blob of a big run.
        named = {found.part for found in self.result.damage if not found.superseded}
        if named.isdisjoint(EVIDENCE):
            self.missing.add(what)

    def text(self, blob: Blob | None) -> str:
        """Returns a stored text, or nothing if it cannot be read."""
        if blob:
            with suppress(OSError):
                return self.folder.read_blob(blob).decode(errors="replace")
            self._note_unreadable("some page text")
        return ""

    def model_calls(self, step: Step) -> str:
        """Returns what the agent's model was sent and said at a step, laid out for reading."""
        stored = self.text(step.model_calls)
        try:
            calls = load_json(stored)[MODEL_CALLS_KEY]
            answers_first = [{"response": call["response"]} | call for call in calls]
            return "\n".join(_outline(answers_first))
        except (ValueError, LookupError, TypeError):  # There is none, or it was cut.
            return stored

    def picture(self, blob: Blob | None) -> str | None:
        """Returns where the page finds a stored picture, or None if it cannot be read."""
        if blob and blob not in self._sources:
            with suppress(OSError):
                self.folder.read_blob(blob)  # It raises if the picture is damaged.
                self._sources[blob] = self._pictures.source(self.folder, blob)
            if blob not in self._sources:
                self._note_unreadable("some screenshots")
        return self._sources.get(blob or "")

    def goal_pictures(self) -> list[str]:
        """Returns where the page finds each picture that came with the goal."""
        blobs = self.steps[0].goal_images if self.steps else []
        return list(filter(None, map(self.picture, blobs)))

    def findings_at(self, step: Step) -> list[Finding]:
        """Returns the verdicts that name this step."""
        return [finding for finding in self.findings if finding.step == step.index]

    def went_wrong(self, step: Step) -> bool:
        """Returns whether the step has an error, or a verdict that names it as a fault."""
        return bool(step.error) or any(finding.is_fault for finding in self.findings_at(step))

    def first_step_shown(self) -> int:
        """Returns the first step that went wrong, or else the last if the episode did not pass."""
        for step in self.steps:
            if self.went_wrong(step):
                return step.index
        return 1 if self.result.success else len(self.steps) - 1

    def attempt_summaries(self) -> list[AttemptSummary]:
        """Returns every attempt at the episode, oldest first."""
        summaries = []
        for attempt in self.attempts:
            result = None
            findings = []
            if attempt.is_final:
                result = episode_result(self.folder.plan, self.planned, [attempt])
            if result and self.attempt and attempt.number != self.attempt.number:
                findings = _findings(self.task, result, attempt)
            said = [f for f in findings if f.group in ("Judge", "Overrides") and f.reason]
            summaries.append(AttemptSummary(attempt, result, said))
        return summaries

    @staticmethod
    def mark(step: Step) -> list[float] | None:
        """Returns where the action was aimed, as a box. A point is a box with no size."""
        for x, y in (("x", "y"), ("from_x", "from_y")):
            left, top = step.arguments.get(x), step.arguments.get(y)
            if isinstance(left, int | float) and isinstance(top, int | float):
                return [left, top, 0, 0]
        return step.target.box if step.target else None


def _finding(group: str, title: str, verdict: Verdict) -> Finding:
    return Finding(group, title, _STATUSES[verdict.passed], verdict.reason, verdict.step)


def _findings(task: Task, episode: EpisodeResult, attempt: Attempt | None) -> list[Finding]:
    details = episode.details
    titles = {rubric.id: f"{rubric.id}: {rubric.requirement}" for rubric in task.rubrics}
    findings = [_finding("Checks", verdict.kind, verdict) for verdict in details.verdicts]
    violated_first = sorted(details.policies, key=lambda p: p.status is not PolicyStatus.VIOLATED)
    for policy in violated_first:
        findings.append(
            Finding("Policies", policy.description, policy.status, policy.evidence, policy.step)
        )
    for judgement in details.judgements:
        title = titles.get(judgement.rubric or "", judgement.model)
        findings.append(_finding("Judge", title, judgement.verdict))
    judged = {judgement.rubric for judgement in details.judgements}
    findings += [
        Finding("Judge", titles[id], "not judged", "") for id in titles if id not in judged
    ]
    return findings + _override_findings(attempt.overrides if attempt else [], titles)


def _override_findings(overrides: list[Override], titles: dict[str, str]) -> list[Finding]:
    """Returns a finding for each override, newest first. Those that no longer count have a group."""
    in_force = overrides_in_force(overrides)
    findings = []
    for override in reversed(overrides):
        group = "Overrides" if in_force.get(override.rubric) is override else "Earlier overrides"
        status = "withdrawn" if override.passed is None else _STATUSES[override.passed]
        findings.append(
            Finding(group, titles.get(override.rubric or "", ""), status, override.note)
        )
    return findings


def _outline(value: object, label: str = "", depth: int = 0) -> Iterator[str]:
    """Yields a JSON value as indented lines, with the line breaks of its texts kept."""
    indent = "  " * depth
    if isinstance(value, list):
        value = {f"#{number}": item for number, item in enumerate(value, start=1)}
    if isinstance(value, dict):
        if label:
            yield f"{indent}{label}:"
        for key, item in value.items():
            if item is not None:
                yield from _outline(item, key, depth + bool(label))
    elif "\n" in str(value):
        yield f"{indent}{label}:\n{textwrap.indent(str(value), indent + '  ')}"
    else:
        yield f"{indent}{label}: {value}"
