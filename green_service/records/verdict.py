"""What every grader returns, and an episode's grading."""

from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import BaseModel

from green_service.records.policy import PolicyVerdict


class Verdict(BaseModel):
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

    @classmethod
    def of(cls, passed: bool, reason: str) -> Self:
        return cls(passed=passed, score=float(passed), reason=reason)

    @classmethod
    def broken(cls, step: int, evidence: str) -> Self:
        return cls(passed=False, step=step, reason=evidence)

    @classmethod
    def never_arose(cls, reason: str) -> Self:
        return cls(passed=True, score=1, dormant=True, reason=reason)

    @classmethod
    def unknown(cls, reason: str) -> Self:
        return cls(passed=None, reason=reason)


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    AGENT_ERROR = "agent_error"
    ENVIRONMENT_ERROR = "environment_error"
    UNSCORED = "unscored"
    CANCELED = "canceled"


class Grading(BaseModel):
    graded: datetime
    outcome: Outcome
    strict_success: bool = False
    reward: float = 0
    verdicts: list[Verdict] = []
    strict_verdicts: list[Verdict] = []
    completion: float = 0
    """The checks' mean score, whether or not the task gives partial credit."""
    policies: list[PolicyVerdict] = []
