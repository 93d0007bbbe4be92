"""Makes the workbook that an episode starts with."""

import re

import ironcalc
from ironcalc import CellType, UserModel

from .cells import Json, Refusal
from .entering import bound_formulas, type_in
from .reading import sheet_names

_DAYS_FROM_1900_TO_1904 = 1462
_ELAPSED_TIME = re.compile(r"\[(h+|m+|s+)\]")
_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
"""The parts of a number format that stand for no part of the value."""


def create_workbook(start: Json) -> UserModel:
    """Returns the starting workbook, made from a file or from rows, with its formats applied."""
    model = UserModel.from_xlsx(start["xlsx"]) if start["xlsx"] else UserModel("Workbook")
    model.pause_evaluation()
    if start["counts_from_1904"]:
        model = _with_dates_from_1900(model)
    for sheet, name in enumerate(start["sheets"]):
        if sheet:
            model.new_sheet()
        model.rename_sheet(sheet, name)
    # Every sheet exists by now, so formulas can name later ones.
    for sheet, rows in enumerate(start["sheets"].values()):
        type_in(model, sheet, 1, 1, rows)
        if len(rows) > 1 and rows[0] and all(isinstance(title, str) for title in rows[0]):
            model.update_range_style(sheet, 1, 1, 1, len(rows[0]), "font.b", "true")
        model.set_selected_sheet(0)
    names = sheet_names(model)
    for name, (top, left, bottom, right), code in start["formats"]:
        if name not in names:
            raise Refusal(f"formats names the sheet {name!r}, which it does not have")
        model.update_range_style(names.index(name), top, left, bottom, right, "num_fmt", code)
    bound_formulas(model)
    model.evaluate()
    return model


def is_date_format(code: str) -> bool:
    """Returns whether a number format shows a date, and not a number, a time or a duration."""
    code = code.lower()
    if _ELAPSED_TIME.search(code):
        return False
    letters = set(_LITERAL.sub("", code))
    shows_months = "m" in letters and not letters & {"h", "s"}  # Beside those, m is minutes.
    return shows_months or bool(letters & {"y", "d"})


def _with_dates_from_1900(model: UserModel) -> UserModel:
    """Converts the dates of a workbook that counts days from 1904, as ironcalc cannot."""
    book = ironcalc.load_from_bytes(model.to_bytes())
    for cell in book.get_all_cells():
        if book.get_cell_formula(*cell) or book.get_cell_type(*cell) != CellType.Number:
            continue
        days = book.get_cell_value(*cell)
        if isinstance(days, float) and is_date_format(book.get_cell_style(*cell)["num_fmt"]):
            book.update_cell_with_number(*cell, days + _DAYS_FROM_1900_TO_1904)
    converted = UserModel.from_bytes(book.to_bytes())
    converted.pause_evaluation()
    converted.set_selected_sheet(model.get_selected_sheet())
    return converted
