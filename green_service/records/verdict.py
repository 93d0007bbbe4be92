"""The verdict that every grader returns, and the grading that an episode's verdicts add up to."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import BaseModel, Field

from green_service.records.policy import PolicyVerdict


class Verdict(BaseModel):
    """A grader's answer on one episode: whether it passed, its score, and the reason."""

    passed: bool | None
    """None means that it could not be decided, which never counts as a pass."""
    score: float = 0
    reason: str
    kind: str = ""
    """The check that gave it."""
    step: int | None = None
    """The step at which a rule was broken."""
    dormant: bool = False
    """It passed because what it guards against never came up."""
    is_ambiguous: bool = Field(default=False, exclude_if=lambda value: not value)
    """It failed although the right value was given, since that could not be told from others."""

    @classmethod
    def of(cls, passed: bool, reason: str) -> Self:
        """Returns a pass with full score, or a failure with none."""
        return cls(passed=passed, score=float(passed), reason=reason)

    @classmethod
    def broken(cls, step: int, evidence: str) -> Self:
        """Returns a failure for a rule that was broken at this step."""
        return cls(passed=False, step=step, reason=evidence)

    @classmethod
    def never_arose(cls, reason: str) -> Self:
        """Returns a pass for a rule that the episode never put to the test."""
        return cls(passed=True, score=1, dormant=True, reason=reason)

    @classmethod
    def unknown(cls, reason: str) -> Self:
        """Returns a verdict that is undecided, for this reason."""
        return cls(passed=None, reason=reason)


def all_true(answers: Iterable[bool | None]) -> bool | None:
    """Returns False if any answer is False, else None if any is undecided, and else True."""
    given = set(answers)
    if False in given:
        return False
    return None if None in given else True


def all_pass(verdicts: Iterable[Verdict]) -> bool | None:
    """Returns whether every verdict passed, or None if that rests on an undecided one."""
    return all_true(verdict.passed for verdict in verdicts)


class Outcome(StrEnum):
    """How an episode counts in the result."""

    PASSED = "passed"
    FAILED = "failed"
    AGENT_ERROR = "agent_error"
    ENVIRONMENT_ERROR = "environment_error"
    UNSCORED = "unscored"
    CANCELED = "canceled"


ERROR_OUTCOMES = (Outcome.AGENT_ERROR, Outcome.ENVIRONMENT_ERROR)
"""The outcomes that `webassay rerun --errors` plays again."""


class Grading(BaseModel):
    """An episode's outcome by its checks alone, before any judge or override."""

    graded: datetime
    outcome: Outcome
    strict_success: bool = False
    reward: float = 0
    verdicts: list[Verdict] = []
    strict_verdicts: list[Verdict] = []
    completion: float = 0
    """The checks' mean score, whether or not the task gives partial credit."""
    policies: list[PolicyVerdict] = []
    code_verdicts: dict[str, Verdict] = Field(default={}, exclude_if=lambda value: not value)
    """What each `python` check's function said. A regrading that may run no code keeps these."""
