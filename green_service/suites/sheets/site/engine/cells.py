"""The types and limits that the engine's modules share."""

from collections.abc import Iterator
from typing import Any, NamedTuple

Json = dict[str, Any]
Cell = tuple[int, int, int]
"""A sheet's index, a row and a column."""

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
MAX_CELLS = 200_000


class Refusal(Exception):
    """Raised when a workbook or a change is over a limit, or makes no sense."""


class Area(NamedTuple):
    """A block of cells. Rows and columns count from 1, and all four edges are included."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    @property
    def width(self) -> int:
        return self.right - self.left + 1

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right

    def places(self) -> Iterator[tuple[int, int]]:
        """Yields the row and column of each cell, row by row."""
        for row in range(self.top, self.bottom + 1):
            for column in range(self.left, self.right + 1):
                yield row, column

    def ending_by(self, row: int, column: int) -> "Area":
        """Returns the area, cut off at this row and column where it runs to the sheet's edge."""
        bottom = max(row, self.top) if self.bottom == LAST_ROW else self.bottom
        right = max(column, self.left) if self.right == LAST_COLUMN else self.right
        return Area(self.top, self.left, bottom, right)


def require_workable(area: Area) -> None:
    """Raises Refusal if the area leaves the sheet, or has too many cells to change at once."""
    if area.bottom > LAST_ROW or area.right > LAST_COLUMN:
        raise Refusal("it does not fit on the sheet")
    if area.height * area.width > MAX_CELLS:
        raise Refusal(f"it covers over {MAX_CELLS:,} cells")
