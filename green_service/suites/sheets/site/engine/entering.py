"""Enters values and formulas in cells, as if they were typed."""

import re
from typing import Any

import ironcalc
from ironcalc import UserModel

from .cells import LAST_ROW, Cell

_SPARE_ROWS = 1000
# Quoted text is matched as well, so that what looks like `A:C` inside it is passed over.
_QUOTED_OR_COLUMNS = re.compile(
    r""""[^"]*"|'[^']*'|\[[^\[\]]*\]|(?<![\w$.:])(\$?[A-Z]{1,3}):(\$?[A-Z]{1,3})(?![\w$.!(])""",
    re.IGNORECASE,
)
_OPERAND = r"((?:'[^']+'!|\w+!)?\$?[A-Z]{1,3}\$?\d+|(?:TODAY|DATE)\([^()]*\))"
_SUBTRACTION = re.compile(rf"=[(\s]*{_OPERAND}\s*-\s*{_OPERAND}", re.IGNORECASE)


def bound_columns(formula: str, rows: int) -> str:
    """Turns `A:C` into `A$1:C$2000`. ironcalc's lookups would visit a million empty rows."""
    return _QUOTED_OR_COLUMNS.sub(
        lambda found: f"{found[1]}$1:{found[2]}${rows}" if found[1] else found[0], formula
    )


def rows_to_cover(model: UserModel) -> int:
    """Returns a row number well past the last used row, at which a whole column may be cut off."""
    sheets = range(len(model.get_worksheets_properties()))
    used = max(model.get_sheet_dimensions(sheet)[1] for sheet in sheets)
    return min((used // _SPARE_ROWS + 2) * _SPARE_ROWS, LAST_ROW)


def bound_formulas(model: UserModel) -> None:
    """Applies `bound_columns` to every formula in the workbook."""
    rows = rows_to_cover(model)
    for cell in ironcalc.load_from_bytes(model.to_bytes()).get_all_cells():
        formula = model.get_cell_formula(*cell) or ""
        bounded = bound_columns(formula, rows)
        if bounded != formula:
            type_in(model, *cell, [[bounded]])


def type_in(model: UserModel, sheet: int, top: int, left: int, rows: list[list[Any]]) -> None:
    """Enters rows of values as if they were typed, starting from the cell at `top` and `left`."""
    for row, values in enumerate(rows, top):
        for column, value in enumerate(values, left):
            cell = (sheet, row, column)
            if value is None or value == "":
                model.range_clear_contents(*cell, row, column)
                continue
            number_format = model.get_cell_style(*cell)["num_fmt"]
            is_general = number_format.lower() == "general"
            counts_days = is_general and _subtracts_dates(model, cell, str(value))
            model.set_user_input(*cell, str(value))
            # ironcalc gives a formula its operands' format, even over one that was chosen.
            if str(value).startswith("=") and (counts_days or not is_general):
                model.update_range_style(*cell, row, column, "num_fmt", number_format)


def _subtracts_dates(model: UserModel, cell: Cell, text: str) -> bool:
    """Returns whether a formula begins with one date minus another, which is no date itself.

    It tries each of the two in the cell, to see which format ironcalc gives it.
    """
    found = _SUBTRACTION.match(text)
    formats = []
    for operand in found.groups() if found else ():
        model.set_user_input(*cell, f"={operand}")
        formats.append(model.get_cell_style(*cell)["num_fmt"])
        model.update_range_style(*cell, *cell[1:], "num_fmt", "general")
    return bool(formats) and all("yy" in each.lower() for each in formats)
