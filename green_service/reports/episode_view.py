"""One episode as the step viewer shows it, as far as its record goes."""

from contextlib import suppress
from dataclasses import dataclass

from green_service.records.episode import Blob, Step
from green_service.records.plan import PlannedEpisode, RunState
from green_service.records.result import EpisodeResult
from green_service.records.task import Task
from green_service.reports.pictures import Pictures
from green_service.store.attempts import standing
from green_service.store.damage import Inspector
from green_service.store.files import read_record
from green_service.store.folder import RunFolder
from green_service.store.results import episode_result


@dataclass(frozen=True)
class Finding:
    """A verdict of any grader's."""

    group: str
    title: str
    status: str
    reason: str
    step: int | None


class EpisodeView:
    """An episode's steps and verdicts. A caller that already has its `result` saves reading it."""

    def __init__(
        self,
        folder: RunFolder,
        planned: PlannedEpisode,
        pictures: Pictures,
        result: EpisodeResult | None = None,
    ) -> None:
        self.folder, self.planned, self._pictures = folder, planned, pictures
        self.attempts = folder.attempts(planned)
        self.attempt = standing(self.attempts) or next(reversed(self.attempts), None)
        if result is None:
            result = episode_result(folder.plan, planned, self.attempts)
            result.damage = Inspector(folder).of_episode(
                planned, self.attempts, must_have_ended=_has_finished(folder)
            )
        self.result = result
        self.task = folder.plan.tasks_by_name[planned.task_name]
        self._sources: dict[Blob, str] = {}
        self.steps: list[Step] = []
        self.missing: set[str] = set()
        """What should be on record and is not. It grows as texts and pictures are asked for."""
        if attempt := self.attempt:
            self.task = read_record(attempt.path / "task.json", Task) or self.task
            self.steps = attempt.steps()
            if not attempt.end:
                if (attempt.path / "end.json").exists() or _has_finished(folder):
                    self.missing.add("its end record")
            elif not attempt.grading:
                self.missing.add("its grading")
            if attempt.end and self.result.steps and len(self.steps) <= self.result.steps:
                self.missing.add("some steps")
        elif _has_finished(folder):
            self.missing.add("its whole record")
        self.findings = _findings(self.task, self.result)

    @property
    def goal(self) -> str:
        return self.result.details.goal or self.task.goal or ""

    def text(self, blob: Blob | None) -> str:
        if blob:
            with suppress(OSError):
                return self.folder.read_blob(blob).decode(errors="replace")
            self.missing.add("some page text")
        return ""

    def picture(self, blob: Blob | None) -> str | None:
        if blob and blob not in self._sources:
            with suppress(OSError):
                self.folder.read_blob(blob)  # It raises if the picture is damaged.
                self._sources[blob] = self._pictures.source(self.folder, blob)
            if blob not in self._sources:
                self.missing.add("some screenshots")
        return self._sources.get(blob or "")

    def goal_pictures(self) -> list[str]:
        blobs = self.steps[0].goal_images if self.steps else []
        return list(filter(None, map(self.picture, blobs)))

    def findings_at(self, step: Step) -> list[Finding]:
        return [finding for finding in self.findings if finding.step == step.index]

    @staticmethod
    def mark(step: Step) -> list[float] | None:
        """Where the action was aimed: a point, or else its element's box."""
        for x, y in (("x", "y"), ("from_x", "from_y")):
            left, top = step.arguments.get(x), step.arguments.get(y)
            if isinstance(left, int | float) and isinstance(top, int | float):
                return [left, top, 0, 0]
        return step.target.box if step.target else None


def _has_finished(folder: RunFolder) -> bool:
    return folder.status.state is RunState.FINISHED


def _status(passed: bool | None) -> str:
    return {True: "passed", False: "failed", None: "unknown"}[passed]


def _findings(task: Task, episode: EpisodeResult) -> list[Finding]:
    details, rubrics = episode.details, {r.id: f"{r.id}: {r.requirement}" for r in task.rubrics}
    judged = {judgement.rubric for judgement in details.judgements}
    judges = [judgement.verdict for judgement in details.judgements]
    return [
        *(
            Finding("Checks", v.kind, _status(v.passed), v.reason, v.step)
            for v in details.verdicts
            if v not in judges
        ),
        *(
            Finding("Policies", p.description, p.status, p.evidence, p.step)
            for p in sorted(details.policies, key=lambda p: p.status != "violated")
        ),
        *(
            Finding(
                "Judge",
                rubrics.get(j.rubric or "", j.model),
                _status(j.verdict.passed),
                j.verdict.reason,
                j.verdict.step,
            )
            for j in details.judgements
        ),
        *(
            Finding("Judge", title, "not judged", "", None)
            for rubric, title in rubrics.items()
            if rubric not in judged
        ),
        *(
            Finding("Overrides", rubrics.get(o.rubric or "", ""), _status(o.passed), o.note, None)
            for o in details.overrides
        ),
    ]
