"""What every grader returns, and an episode's grading."""

from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import BaseModel


class Verdict(BaseModel):
    passed: bool | None
    """None means that it could not be decided, which never counts as a pass."""
    score: float = 0
    reason: str
    kind: str = ""
    """The check that gave it."""

    @classmethod
    def of(cls, passed: bool, reason: str) -> Self:
        return cls(passed=passed, score=float(passed), reason=reason)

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
