"""Describes what is wrong with a file in a run's folder."""

from enum import StrEnum

from pydantic import BaseModel


class Problem(StrEnum):
    """The ways in which a file can be damaged."""

    MISSING = "missing"
    UNREADABLE = "unreadable"
    ALTERED = "altered"


class Part(StrEnum):
    """The kinds of file in a run's record."""

    PLAN = "plan"
    STATUS = "status"
    JUDGING = "judging"
    END = "end"
    GRADING = "grading"
    JUDGEMENT = "judgement"
    OVERRIDE = "override"
    STEPS = "steps"
    TASK = "task"
    BLOB = "blob"
    TRANSCRIPT = "transcript"
    CHECKSUMS = "checksums"


EVIDENCE = frozenset({Part.END, Part.STEPS, Part.TASK, Part.BLOB})
"""The parts that a grading is made from."""


class Damage(BaseModel):
    """One damaged file, and what is wrong with it."""

    file: str
    """Its path inside the run folder."""
    part: Part
    problem: Problem
    superseded: bool = False
    """A later record counts in its place, so no verdict rests on it."""

    def __str__(self) -> str:
        said = {
            Problem.MISSING: "is missing",
            Problem.UNREADABLE: "cannot be read",
            Problem.ALTERED: "is not as it was written",
        }
        return f"{self.file} {said[self.problem]}"
