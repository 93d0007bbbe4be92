"""Grades a run again from its record."""

from green_service.grading.outcome import grade
from green_service.records.damage import EVIDENCE, Damage
from green_service.records.result import Result
from green_service.store.attempts import final_attempt
from green_service.store.damage import DamageFinder
from green_service.store.folder import RunFolder
from green_service.store.results import build_result


def regrade(folder: RunFolder) -> tuple[Result, int]:
    """Grades each finished episode again. Returns the new result, and how many outcomes changed.

    An episode whose evidence is damaged keeps its grading. Judgements and overrides are records of
    their own, so they still apply.
    """
    status = folder.current_status()
    changed = 0
    finder = DamageFinder(folder, thorough=True)
    with folder.writing():
        for planned in folder.plan.episodes:
            attempts = folder.attempts(planned)
            attempt = final_attempt(attempts)
            damage = finder.of_episode(planned, attempts, must_have_ended=False)
            if attempt and attempt.end and not lacks_evidence(damage):
                before = attempt.grading
                now = grade(folder.episode(planned, attempt, attempt.end))
                attempt.add_grading(now)
                changed += before is None or before.outcome is not now.outcome
        return folder.write_result(build_result(folder, status, finder)), changed


def lacks_evidence(damage: list[Damage]) -> bool:
    """Returns whether an episode's damage keeps it from being graded again."""
    return any(found.part in EVIDENCE and not found.superseded for found in damage)
