"""Checks on a number or a date, in the final answer or in an element of the last page."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from green_service.grading.check import Check, Text, later_field
from green_service.grading.reading.dates import Day, Order, dates_in
from green_service.grading.reading.numbers import numbers_in
from green_service.grading.reading.stated import Answer, is_denied, is_only_a_bound, names_a_thing
from green_service.grading.reading.text import without_markdown
from green_service.grading.reading.units import Unit
from green_service.records.episode import EpisodeRecord
from green_service.records.verdict import Verdict
from webassay.text import clip


def _as_written(value: Any) -> Any:
    """Reads a value that a task file gives as text, such as `$1,200`."""
    found = numbers_in(value) if isinstance(value, str) else set()
    return found.pop() if len(found) == 1 else value


class Number(Check):
    """Passes when the final answer, or else the selector's text, gives this number as its answer.

    Numbers that only repeat the goal's are passed over. With `unit` or `between`, the answer may
    hold others too, as long as its wording singles this one out.
    """

    kind: Literal["number"] = "number"
    value: Annotated[Decimal, BeforeValidator(_as_written, json_schema_input_type=float | str)]
    tolerance: Decimal = Field(Decimal(0), ge=0)
    selector: Text | None = None
    unit: Annotated[Text, Field(max_length=50)] | None = later_field(None)
    """A currency, a measure or a noun, such as `$`, `kg` or `orders`."""
    between: tuple[Decimal, Decimal] | None = later_field(None)
    """The least and the most that an answer could be. Other numbers are passed over."""

    def probes(self) -> list[str]:
        return [f"selector:{self.selector}"] if self.selector else []

    def answers(self) -> list[str]:
        return [] if self.selector else [f"{self.value:f}", f"{self.value:,f}"]

    def grade(self, episode: EpisodeRecord) -> Verdict:
        text = _text_to_read(self.selector, episode)
        goal = episode.end.goal
        known = numbers_in(goal)
        if any(map(self._is_right, known)):  # Otherwise, repeating the whole goal would pass.
            known = set()
        answer = Answer(text, known, goal)
        if self.between:
            answer.keep_between(*self.between)
        if self.unit or self.between:
            stated = answer.singled_out(Unit(self.unit) if self.unit else None)
        else:
            stated = answer.stated()
        rights = [self._is_right(m.value) and not answer.is_a_bound(m) for m in stated]
        others = "other numbers" if self.unit else "other numbers (a `unit` may pick it out)"
        return _verdict(rights, self.selector, text, f"{self.value:f}", others)

    def _is_right(self, number: Decimal) -> bool:
        return abs(number - self.value) <= self.tolerance


def _as_date(value: Any) -> Any:
    """Reads a date that a task file gives in words, such as `4 March 2025`."""
    days = [found.value for found in dates_in(value)] if isinstance(value, str) else []
    if len(days) == 1 and days[0].year:
        return date(days[0].year, days[0].month, days[0].day)
    if isinstance(value, date):
        return value
    raise ValueError("write the date as year, month and day, such as 2025-03-04")


class Date(Check):
    """Passes when the final answer, or else the selector's text, gives this date and no other.

    Dates that only repeat the goal's are passed over. The year may be left out.
    """

    kind: Literal["date"] = "date"
    value: Annotated[date, BeforeValidator(_as_date)]
    order: Order | None = None
    """How to read `03/04/2025`. Without it, such a date is ambiguous."""
    selector: Text | None = None

    def probes(self) -> list[str]:
        return [f"selector:{self.selector}"] if self.selector else []

    def answers(self) -> list[str]:
        day = self.value
        in_words = [f"{day.day} {day:%B %Y}", f"{day:%B} {day.day}, {day.year}"]
        return [] if self.selector else [day.isoformat(), *in_words]

    def grade(self, episode: EpisodeRecord) -> Verdict:
        written = _text_to_read(self.selector, episode)
        text = without_markdown(written)
        wanted = Day(self.value.year, self.value.month, self.value.day)
        known = [found.value for found in dates_in(without_markdown(episode.end.goal), self.order)]
        if any(map(wanted.fits, known)):
            known = []
        rights = []
        for found in dates_in(text, self.order):
            if any(map(found.value.fits, known)) or is_denied(text, found.start, found.end):
                continue
            # A page that says "Pay before March 4" is not hedging, as an answer would be.
            if self.selector or not is_only_a_bound(text, found.start, episode.end.goal):
                rights.append(wanted.fits(found.value))
            elif not names_a_thing(text, found.start, found.end):
                rights.append(False)  # A bound is one more guess, and never the right one.
        return _verdict(rights, self.selector, written, self.value.isoformat(), "other dates")


def _text_to_read(selector: str | None, episode: EpisodeRecord) -> str:
    return (episode.probe(f"selector:{selector}") or "") if selector else episode.answer


def _verdict(
    rights: list[bool], selector: str | None, text: str, wanted: str, others: str
) -> Verdict:
    """Returns the verdict on a text, given whether each value that it may mean is the right one."""
    reads = f"{selector or 'the answer'} reads {clip(text, 200)!r}"
    if any(rights) and not all(rights):
        reason = f"the right value, {wanted}, cannot be told from the {others}: {reads}"
        return Verdict(passed=False, is_ambiguous=True, reason=reason)
    return Verdict.of(any(rights), reads if any(rights) else f"{reads}, and not {wanted}")
