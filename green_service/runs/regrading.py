"""Grades a run again from its record."""

from green_service.grading.episodes import grade
from green_service.records.result import Result
from green_service.runs.attempts import standing
from green_service.runs.results import build_result
from green_service.runs.store import RunFolder


def regrade(folder: RunFolder) -> tuple[Result, int]:
    """The new result, and how many gradings changed their outcome.

    Judgements and overrides are records of their own, so they still apply.
    """
    status, changed = folder.current_status(), 0
    with folder.writing():
        for planned in folder.plan.episodes:
            attempt = standing(folder.attempts(planned))
            if attempt and attempt.end:
                before, now = attempt.grading, grade(folder.episode(planned, attempt, attempt.end))
                attempt.add_grading(now)
                changed += before is None or before.outcome is not now.outcome
        return folder.write_result(build_result(folder, status)), changed
