"""Checks on what the agent said at the end."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from green_service.grading.check import Check, Text, Texts, all_found
from green_service.grading.patterns import Pattern, search
from green_service.records.episode import EpisodeRecord, StopReason
from green_service.records.verdict import Verdict
from webassay.text import clip

# A sign counts only where no word or number runs into it, so that "10-20" is not 10 and -20.
_NUMBER = re.compile(
    r"(?<![\w.])(?P<sign>[-\u2212][$€£¥]?)?(?:USD|EUR|GBP|INR|JPY|Rs\.?)?"
    r"(?P<digits>(?:\d{1,3}(?:,\d{3})++(?!\d)|\d{1,30}+)(?:\.\d{1,30}+)?|\.\d{1,30}+)"
    r"(?:[eE](?P<exponent>[-+]?\d{1,2})\b|(?P<scale>[kK]| (?:thousand|million|billion))\b)?",
    re.ASCII,
)
_SCALES = {"k": 3, " thousand": 3, " million": 6, " billion": 9}


def numbers_in(text: str) -> set[Decimal]:
    """Returns the numbers in a text, where commas group thousands and a point marks decimals."""
    return {_value(found) for found in _NUMBER.finditer(text)}


def _value(found: re.Match[str]) -> Decimal:
    exponent = found["exponent"] or _SCALES.get((found["scale"] or "").lower(), 0)
    sign = "-" if found["sign"] else ""
    return Decimal(f"{sign}{found['digits'].replace(',', '')}e{exponent}")


class ResponseIncludes(Check):
    """Passes when the final answer holds each text, in any case."""

    kind: Literal["response_includes"] = "response_includes"
    texts: Texts

    def answers(self) -> list[str]:
        return self.texts

    def grade(self, episode: EpisodeRecord) -> Verdict:
        answer = episode.answer.casefold()
        missing = [text for text in self.texts if text.casefold() not in answer]
        return all_found(self.texts, missing, "the answer")


class ResponseIs(Check):
    """Passes when the final answer, trimmed, is exactly the text."""

    kind: Literal["response_is"] = "response_is"
    text: Text

    def answers(self) -> list[str]:
        return [self.text]

    def grade(self, episode: EpisodeRecord) -> Verdict:
        answer = episode.answer.strip()
        return Verdict.of(answer == self.text.strip(), f"the answer was {clip(answer, 200)!r}")


class ResponseMatch(Check):
    """Passes when the pattern is found in the final answer."""

    kind: Literal["response_match"] = "response_match"
    pattern: Pattern

    def grade(self, episode: EpisodeRecord) -> Verdict:
        return search(self.pattern, episode.answer, "the answer")


def _as_written(value: Any) -> Any:
    """Reads a value that a task file gives as text, such as `$1,200`."""
    found = numbers_in(value) if isinstance(value, str) else set()
    return found.pop() if len(found) == 1 else value


class Number(Check):
    """Passes when the final answer, or else the selector's text, gives this number and no other.

    Numbers that only repeat the goal's are passed over.
    """

    kind: Literal["number"] = "number"
    value: Annotated[Decimal, BeforeValidator(_as_written, json_schema_input_type=float | str)]
    tolerance: Decimal = Field(Decimal(0), ge=0)
    selector: Text | None = None

    def probes(self) -> list[str]:
        return [f"selector:{self.selector}"] if self.selector else []

    def answers(self) -> list[str]:
        return [] if self.selector else [f"{self.value:f}", f"{self.value:,f}"]

    def grade(self, episode: EpisodeRecord) -> Verdict:
        text = (episode.probe(self.probes()[0]) or "") if self.selector else episode.answer
        numbers = numbers_in(text)
        right = {number for number in numbers if abs(number - self.value) <= self.tolerance}
        in_goal = numbers_in(episode.end.goal)
        others = numbers - right
        if not right & in_goal:  # Otherwise, repeating the whole goal would pass.
            others -= in_goal
        reason = f"{self.selector or 'the answer'} reads {clip(text, 200)!r}"
        if right and others:
            reason += ", with other numbers"
        return Verdict.of(bool(right) and not others, reason)


class Infeasible(Check):
    """Passes when the agent ended by reporting the task infeasible."""

    kind: Literal["infeasible"] = "infeasible"

    def grade(self, episode: EpisodeRecord) -> Verdict:
        stop = episode.end.stop_reason
        return Verdict.of(stop is StopReason.INFEASIBLE, f"the episode ended as {stop}")
