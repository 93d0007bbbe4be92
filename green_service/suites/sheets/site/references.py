"""Reads the names of cells and ranges, such as `B2` and `B2:D9`."""

import re
from typing import Annotated

from pydantic import PlainValidator

from green_service.suites.sheets.site.engine.cells import LAST_COLUMN, LAST_ROW, MAX_CELLS, Area
from webassay.text import clip

_CELL = r"\$?([A-Z]{1,3})\$?([1-9][0-9]{0,6})"
_AREA = re.compile(f"{_CELL}(?::{_CELL})?", re.ASCII | re.IGNORECASE)


def parse_selection(text: object) -> Area:
    """Returns the block of cells that a text names, however large it is. Raises ValueError."""
    found = _AREA.fullmatch(text.strip()) if isinstance(text, str) else None
    if not found:
        raise ValueError(f"{clip(str(text), 60)!r} is not a cell or a range such as B2:D9")
    top, bottom = sorted([int(found[2]), int(found[4] or found[2])])
    left, right = sorted([_column(found[1]), _column(found[3] or found[1])])
    if bottom > LAST_ROW or right > LAST_COLUMN:
        raise ValueError(f"{text} lies outside the sheet")
    return Area(top, left, bottom, right)


def parse_area(text: object) -> Area:
    """Returns the block of cells that a text names. Raises ValueError, also for too many cells."""
    area = parse_selection(text)
    if area.height * area.width > MAX_CELLS:
        raise ValueError(f"{text} is over {MAX_CELLS:,} cells")
    return area


def _column(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


AreaText = Annotated[Area, PlainValidator(parse_area)]
SelectionText = Annotated[Area, PlainValidator(parse_selection)]
