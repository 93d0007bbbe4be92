"""WebArena's checks on the answer and on the final address."""

import re
from typing import Literal, Self

from pydantic import model_validator

from green_service.grading.check import Check, Text, Texts, all_found, later_field
from green_service.grading.reading.text import holds
from green_service.records.episode import EpisodeRecord, StopReason
from green_service.records.task import Task
from green_service.records.verdict import Verdict
from green_service.suites.webarena.checks.matching import (
    Alternatives,
    address_matches,
    alternatives,
    cleaned,
)
from webassay.text import clip

NO_ANSWER = "N/A"


class StringMatch(Check):
    """Passes when the answer is, or holds, these texts. To report the task infeasible answers N/A."""

    kind: Literal["string_match"] = "string_match"
    exact_match: Text | None = None
    must_include: Texts | None = None
    anywhere: bool = later_field(False)
    """Whether `success` takes a number inside a longer one, as WebArena's own evaluator does."""

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.exact_match is None and self.must_include is None:
            raise ValueError("give exact_match or must_include")
        return self

    def answers(self) -> list[str]:
        given = [self.exact_match, *(self.must_include or [])]
        return [text for text in given if text and text != NO_ANSWER]

    def grade(self, episode: EpisodeRecord) -> Verdict:
        gave_up = episode.end.stop_reason is StopReason.INFEASIBLE
        answer = cleaned(NO_ANSWER if gave_up else episode.answer)
        is_exact = self.exact_match is None or cleaned(self.exact_match) == answer
        if not (is_exact and self.must_include):
            return Verdict.of(is_exact, f"the answer was {clip(answer, 200)!r}")
        missing = [
            wanted
            for wanted in self.must_include
            if not any(self._is_in(answer, cleaned(o), episode.task) for o in alternatives(wanted))
        ]
        return all_found(self.must_include, missing, "the answer")

    def _is_in(self, answer: str, wanted: str, task: Task) -> bool:
        if not task.is_literal:
            return _holds(answer, wanted) and holds(answer, wanted)
        is_one_character = len(wanted) == 1 and len(self.must_include or []) == 1
        return (
            wanted in answer if self.anywhere and not is_one_character else _holds(answer, wanted)
        )


def _holds(answer: str, wanted: str) -> bool:
    """Returns whether the answer holds the text. A number or a single character must stand alone."""
    if wanted.isdigit() or len(wanted) == 1:
        edge = r"\d" if len(wanted) > 1 else r"\w"
        return bool(re.search(rf"(?<!{edge}){re.escape(wanted)}(?!{edge})", answer))
    return wanted in answer


class FinalUrlMatch(Check):
    """Passes when the final address holds the host and path, and the query, of one of these."""

    kind: Literal["final_url_match"] = "final_url_match"
    reference_url: Alternatives

    def grade(self, episode: EpisodeRecord) -> Verdict:
        url = episode.last_step.url
        matches = any(address_matches(reference, url) for reference in self.reference_url)
        return Verdict.of(matches, f"ended on {url}")
