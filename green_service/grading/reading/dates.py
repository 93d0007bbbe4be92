"""Finds the dates in a text, in figures or with the month's English name."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Literal

Order = Literal["dmy", "mdy"]

_MONTH_NAMES = """
    january february march april may june july august september october november december
"""
_MONTHS = {name[:3]: number for number, name in enumerate(_MONTH_NAMES.split(), start=1)}
MONTH = rf"(?:{'|'.join([*_MONTH_NAMES.split(), 'sept', *_MONTHS])})\b\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_JOIN = r"(?: ?[-/] ?|,? (?:to|or|and|until|through) (?:the )?|, )"
_OTHER_DAY = r"(?P<other_day>\d{1,2})(?:st|nd|rd|th)?\b"
_TIME = r"\d\d:\d\d(?::\d\d)?(?: [a-z]{3,4})?"
_YEAR = rf"(?:(?:,? (?:of )?|[-,]| \(| {_TIME} )(?P<year>\d{{4}})|(?:-| ')(?P<short_year>\d\d))\b"
_FORMS = [
    r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d{1,2})(?P=mark)(?P<day>\d{1,2})(?!\d)",
    r"(?P<first>\d{1,2})(?P<mark>[-/.])(?P<second>\d{1,2})(?P=mark)(?P<year>\d{4}|\d\d)\b(?!\.\d)",
    rf"(?:{_OTHER_DAY}{_JOIN})?{_DAY}(?:\.? (?:of )?|-)(?P<month>{MONTH})(?:{_YEAR})?",
    rf"(?P<year>(?:19|20)\d\d),? (?P<month>{MONTH}) {_DAY}(?!,? \d{{4}})",
    rf"(?P<month>{MONTH}) (?:the )?{_DAY}"
    rf"(?:{_JOIN}{_OTHER_DAY}(?![:.]\d| ?[ap]\.?m\b| (?!(?:at|in|of|or)\b)[a-z]))?(?:{_YEAR})?",
]
_PATTERNS = [re.compile(rf"(?<![\w.])(?<!\d:){form}", re.IGNORECASE) for form in _FORMS]
_LEAP_YEAR = 2000


@dataclass(frozen=True)
class Day:
    """A date, whose year may have been left out."""

    year: int | None
    month: int
    day: int

    def fits(self, other: "Day") -> bool:
        """Returns whether the two can be the same day."""
        has_same_year = self.year is None or other.year is None or self.year == other.year
        return has_same_year and (self.month, self.day) == (other.month, other.day)


@dataclass(frozen=True)
class DateMention:
    """A date at its place in a text. `03/04/2025` is two of these, at one place."""

    value: Day
    start: int
    end: int


def dates_in(text: str, order: Order | None = None) -> list[DateMention]:
    """Returns the dates in a plain text. `order` settles a date such as `03/04/2025`."""
    mentions: list[DateMention] = []
    for pattern in _PATTERNS:
        for found in pattern.finditer(text):
            mentions += [DateMention(day, *found.span()) for day in _readings(found, order)]
        # What one form has read, a later one must not read again in part.
        text = pattern.sub(lambda read: "#" * len(read[0]), text)
    return sorted(mentions, key=lambda mention: mention.start)


def _readings(found: re.Match[str], order: Order | None) -> list[Day]:
    parts = found.groupdict()
    written_year = parts["year"] or parts.get("short_year")
    year = int(written_year) if written_year else None
    if year is not None and year < 100:
        year += 2000 if year < 69 else 1900  # As POSIX reads it.
    if "first" not in parts:
        name = parts["month"].casefold()
        month = int(name) if name.isdigit() else _MONTHS[name[:3]]
        days = filter(None, [parts["day"], parts.get("other_day")])
        return list(_real_days(year, [(month, int(day)) for day in days]))
    first, second = int(parts["first"]), int(parts["second"])
    day_first = list(_real_days(year, [(second, first)]))
    month_first = list(_real_days(year, [(first, second)]))
    if order == "mdy":
        return month_first or day_first
    if order == "dmy" or parts["mark"] == ".":
        return day_first or month_first
    return list(dict.fromkeys(day_first + month_first))


def _real_days(year: int | None, months_and_days: list[tuple[int, int]]) -> Iterator[Day]:
    for month, day in months_and_days:
        with suppress(ValueError):
            date(year or _LEAP_YEAR, month, day)
            yield Day(year, month, day)
