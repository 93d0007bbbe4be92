"""Holds the baseline's rule for setting a date, by typing it or through a pop-up calendar."""

import calendar
import re
from collections.abc import Iterator
from datetime import date

from webassay.calls import Call
from white_service.baseline.goal import Goal
from white_service.baseline.page import Page

_MONTHS = list(calendar.month_name)[1:]
_HEADING = re.compile(rf"\b({'|'.join(_MONTHS)})\s+(\d{{4}})\b")


def set_date(goal: Goal, page: Page) -> Iterator[Call]:
    """Set the date that the goal gives."""
    if not goal.date or len(page.fields) != 1:
        return
    written, wanted = goal.date
    field = page.fields[0]
    if field.value == written:
        return
    if heading := _HEADING.search(page.text):
        yield from _in_calendar(page, wanted, int(heading[2]), _MONTHS.index(heading[1]) + 1)
    elif field.read_only:
        yield Call("click", [field.bid])
    else:
        yield Call("fill", [field.bid, written])


def _in_calendar(page: Page, wanted: date, year: int, month: int) -> Iterator[Call]:
    """Yields the actions that lead to the date in a calendar that shows this year and month."""
    months_ahead = (wanted.year - year) * 12 + wanted.month - month
    if months_ahead == 0:
        days = [day for day in page.controls if day.name == str(wanted.day)]
        # A grid may begin with the end of the month before, and end with the start of the next.
        if wanted.day > 15:
            days.reverse()
        yield from (Call("click", [day.bid]) for day in days)
        return
    # Calendars turn a month with the page keys, and jQuery UI's turns a year with Control added.
    key, arrow = ("PageDown", "next") if months_ahead > 0 else ("PageUp", "prev")
    if abs(months_ahead) > 6:
        yield Call("keyboard_press", [f"Control+{key}"])
    yield from (Call("click", [c.bid]) for c in page.controls if c.name.lower().startswith(arrow))
    yield Call("keyboard_press", [key])
