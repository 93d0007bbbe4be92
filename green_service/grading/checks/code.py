"""The check that is the user's own Python function."""

from typing import Literal

from pydantic import Field

from green_service.grading.check import Check
from green_service.records.episode import EpisodeRecord
from green_service.records.verdict import Verdict


class Python(Check):
    """Passes when the user's function, given the episode, returns True or a passing Verdict.

    The function runs once the episode has ended (see grading/code), and its verdict is kept with
    the grading. This class only looks that verdict up.
    """

    kind: Literal["python"] = "python"
    function: str = Field(max_length=1000, json_schema_extra={"examples": ["checks.py:is_valid"]})
    """`FILE.py:NAME`, where the file's path starts at the task file."""
    timeout: float = Field(30, gt=0, le=600)
    """In seconds."""

    @property
    def file(self) -> str | None:
        """The file's path as the task gives it. None for a function of a Python program."""
        file = self.function.rpartition(":")[0]
        return file if file.endswith(".py") else None

    def grade(self, episode: EpisodeRecord) -> Verdict:
        not_run = Verdict.unknown(f"{self.function} has not been run on this episode")
        return episode.code_verdicts.get(self.function, not_run)
