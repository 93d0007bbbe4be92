"""Blocks of cells, as people write them: `B2` or `B2:D9`."""

import re
from functools import reduce
from typing import Annotated, NamedTuple

from pydantic import PlainValidator

from webassay.text import clip

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
MAX_CELLS = 200_000

_CELL = r"\$?([A-Z]{1,3})\$?([1-9][0-9]{0,6})"
_AREA = re.compile(f"{_CELL}(?::{_CELL})?", re.ASCII | re.IGNORECASE)


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int


def parse_area(text: object) -> Area:
    """Raises ValueError."""
    if not isinstance(text, str) or not (found := _AREA.fullmatch(text.strip())):
        raise ValueError(f"{clip(str(text), 60)!r} is not a cell or a range such as B2:D9")
    top, bottom = sorted([int(found[2]), int(found[4] or found[2])])
    left, right = sorted([_column(found[1]), _column(found[3] or found[1])])
    if bottom > LAST_ROW or right > LAST_COLUMN:
        raise ValueError(f"{text} lies outside the sheet")
    if (bottom - top + 1) * (right - left + 1) > MAX_CELLS:
        raise ValueError(f"{text} is over {MAX_CELLS:,} cells")
    return Area(top, left, bottom, right)


def _column(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + ord(letter) - 64, letters.upper(), 0)


WrittenArea = Annotated[Area, PlainValidator(parse_area)]
