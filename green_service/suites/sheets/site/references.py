"""Reads the names of cells and ranges, such as `B2` and `B2:D9`."""

import re
from typing import Annotated, NamedTuple

from pydantic import PlainValidator

from webassay.text import clip

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
MAX_CELLS = 200_000

_CELL = r"\$?([A-Z]{1,3})\$?([1-9][0-9]{0,6})"
_AREA = re.compile(f"{_CELL}(?::{_CELL})?", re.ASCII | re.IGNORECASE)


class Area(NamedTuple):
    """A block of cells. Rows and columns count from 1, and all four edges are included."""

    top: int
    left: int
    bottom: int
    right: int


def parse_area(text: object) -> Area:
    """Returns the block of cells that a text names. Raises ValueError."""
    found = _AREA.fullmatch(text.strip()) if isinstance(text, str) else None
    if not found:
        raise ValueError(f"{clip(str(text), 60)!r} is not a cell or a range such as B2:D9")
    top, bottom = sorted([int(found[2]), int(found[4] or found[2])])
    left, right = sorted([_column(found[1]), _column(found[3] or found[1])])
    if bottom > LAST_ROW or right > LAST_COLUMN:
        raise ValueError(f"{text} lies outside the sheet")
    if (bottom - top + 1) * (right - left + 1) > MAX_CELLS:
        raise ValueError(f"{text} is over {MAX_CELLS:,} cells")
    return Area(top, left, bottom, right)


def _column(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


AreaText = Annotated[Area, PlainValidator(parse_area)]
