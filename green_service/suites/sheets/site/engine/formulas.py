"""Rewrites the references in a formula, when it is copied, or when cells are moved.

ironcalc's own paste is not used: after a cut to another sheet, its formulas read the wrong sheet.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from ironcalc import column_name_from_number, column_number_from_name, quote_name

from .cells import LAST_COLUMN, LAST_ROW, Area

_COLUMN, _ROW = r"\$?[A-Z]{1,3}", r"\$?[0-9]{1,7}"
# Texts and tables' columns are matched as well, so that what is inside them is passed over.
_TEXT_OR_REFERENCE = re.compile(
    rf"""
    "[^"]*" | \[[^\[\]]*\]
    | (?<![\w$.])
      (?: (?P<sheet> '(?:[^']|'')+' | [\w.]+ ) ! )?
      (?P<ends> {_COLUMN}{_ROW} (?: :{_COLUMN}{_ROW} )? | {_COLUMN}:{_COLUMN} | {_ROW}:{_ROW} )
      (?![\w$.!(\[])
    | '(?:[^']|'')+'
    """,
    re.VERBOSE,
)
_END = re.compile(r"(?:(\$?)([A-Z]+))?(?:(\$?)([0-9]+))?")
_BROKEN = "#REF!"


class _End(NamedTuple):
    """One end of a reference. A whole column has no row, and a whole row has no column."""

    row: int | None
    column: int | None
    row_is_fixed: bool
    column_is_fixed: bool

    def moved(self, down: int, across: int) -> "_End":
        row = None if self.row is None else self.row + down
        column = None if self.column is None else self.column + across
        return self._replace(row=row, column=column)

    @property
    def is_on_the_sheet(self) -> bool:
        has_good_row = self.row is None or 1 <= self.row <= LAST_ROW
        return has_good_row and (self.column is None or 1 <= self.column <= LAST_COLUMN)

    def __str__(self) -> str:
        text = ""
        if self.column is not None:
            text += "$" if self.column_is_fixed else ""
            text += column_name_from_number(self.column)
        if self.row is not None:
            text += "$" if self.row_is_fixed else ""
            text += str(self.row)
        return text


class _Reference(NamedTuple):
    """A cell or a range in a formula, and its sheet's name if the formula gives one."""

    sheet: str | None
    ends: list[_End]

    def __str__(self) -> str:
        if not all(end.is_on_the_sheet for end in self.ends):
            return _BROKEN
        cells = ":".join(map(str, self.ends))
        return cells if self.sheet is None else f"{quote_name(self.sheet)}!{cells}"


class Move(NamedTuple):
    """A cut and its paste: which cells leave which sheet, and where they go."""

    from_sheet: str
    area: Area
    to_sheet: str
    down: int
    across: int

    def takes(self, sheet: str, ends: list[_End]) -> bool:
        """Returns whether all of a reference's cells are among those that move."""
        return sheet.casefold() == self.from_sheet.casefold() and all(
            end.row and end.column and self.area.holds(end.row, end.column) for end in ends
        )

    def overwrites(self, sheet: str, ends: list[_End]) -> bool:
        """Returns whether all of a reference's cells are among those that the moved ones land on."""
        return sheet.casefold() == self.to_sheet.casefold() and all(
            end.row
            and end.column
            and self.area.holds(end.row - self.down, end.column - self.across)
            for end in ends
        )


def copied(formula: str, down: int, across: int) -> str:
    """Returns a formula as it reads in a cell this far away. Parts marked with `$` stay."""

    def shift(reference: _Reference) -> _Reference:
        ends = [
            end.moved(0 if end.row_is_fixed else down, 0 if end.column_is_fixed else across)
            for end in reference.ends
        ]
        return _Reference(reference.sheet, ends)

    return _rewrite(formula, shift)


def after_move(formula: str, move: Move, old_home: str, new_home: str) -> str:
    """Returns a formula that reads the same cells after a move as it did before.

    The homes are the sheets that the formula itself is on, before and after.
    """

    def follow(reference: _Reference) -> _Reference | str:
        sheet, ends = reference.sheet or old_home, reference.ends
        if move.takes(sheet, ends):
            sheet = move.to_sheet
            ends = [end.moved(move.down, move.across) for end in ends]
        elif move.overwrites(sheet, ends):
            return _BROKEN
        needs_no_name = reference.sheet is None and sheet == new_home
        return _Reference(None if needs_no_name else sheet, ends)

    return _rewrite(formula, follow)


def _rewrite(formula: str, change: Callable[[_Reference], _Reference | str]) -> str:
    """Applies `change` to each reference of a formula that is written as ironcalc writes it."""

    def rewritten(found: re.Match[str]) -> str:
        reference = _read_reference(found)
        return found[0] if reference is None else str(change(reference))

    return _TEXT_OR_REFERENCE.sub(rewritten, formula)


def _read_reference(found: re.Match[str]) -> _Reference | None:
    """Returns the reference that was matched, or None for a text or a name such as ZZZ1."""
    if not found["ends"]:
        return None
    ends = []
    for text in found["ends"].split(":"):
        parts = _END.fullmatch(text)
        assert parts
        column_mark, letters, row_mark, digits = parts.groups()
        if letters and len(letters) == 3 and letters > "XFD":
            return None
        row = int(digits) if digits else None
        column = column_number_from_name(letters) if letters else None
        ends.append(_End(row, column, bool(row_mark), bool(column_mark)))
    if not all(end.is_on_the_sheet for end in ends):
        return None
    sheet = found["sheet"]
    if sheet and sheet.startswith("'"):
        sheet = sheet[1:-1].replace("''", "'")
    return _Reference(sheet, ends)
