"""Reads a workbook: the state for the checks, and the view for the page."""

import ironcalc
from ironcalc import CellType, UserModel

from .cells import LAST_COLUMN, LAST_ROW, MAX_CELLS, Cell, Json, Refusal

_ROWS, _COLUMNS = 20, 10
_MAX_CHARACTERS = 5_000_000
_MAX_SHEETS = 100


def sheet_names(model: UserModel) -> list[str]:
    return [sheet["name"] for sheet in model.get_worksheets_properties()]


def filled_cells(model: UserModel) -> list[Cell]:
    """Returns the cells that show a text or hold a formula, in order, and not those only styled."""
    cells = sorted(ironcalc.load_from_bytes(model.to_bytes()).get_all_cells())
    return [c for c in cells if model.get_formatted_cell_value(*c) or model.get_cell_formula(*c)]


def data_end(model: UserModel, sheet: int) -> tuple[int, int]:
    """Returns the last row and the last column of a sheet in which a cell is filled."""
    last_row = last_column = 1
    for cell_sheet, row, column in filled_cells(model):
        if cell_sheet == sheet:
            last_row = max(last_row, row)
            last_column = max(last_column, column)
    return last_row, last_column


def contents(model: UserModel, filled: list[Cell]) -> Json:
    """Returns the state that checks read: every filled cell's text and formula, by sheet."""
    names = sheet_names(model)
    if len(names) > _MAX_SHEETS:
        raise Refusal(f"a workbook may have at most {_MAX_SHEETS} sheets")
    if len(filled) > MAX_CELLS:
        raise Refusal(f"a workbook may have at most {MAX_CELLS:,} filled cells")
    texts: Json = {name: {} for name in names}
    formulas: Json = {name: {} for name in names}
    characters = 0
    for cell in filled:
        sheet, row, column = cell
        text = model.get_formatted_cell_value(*cell)
        formula = model.get_cell_formula(*cell) or ""
        reference = f"{ironcalc.column_name_from_number(column)}{row}"
        if text:
            texts[names[sheet]][reference] = text
        if formula:
            formulas[names[sheet]][reference] = formula
        characters += len(text) + len(formula)
        if characters > _MAX_CHARACTERS:
            raise Refusal(f"a workbook may hold at most {_MAX_CHARACTERS:,} characters")
    return {"current": names[model.get_selected_sheet()], "sheets": texts, "formulas": formulas}


def outlines(model: UserModel, filled: list[Cell]) -> list[dict[int, list[list[int]]]]:
    """Returns, for each sheet and column, the first and last row of each run of filled cells.

    With these the page finds the edge of the data, as for Ctrl+Down, without asking the server.
    """
    sheets: list[dict[int, list[list[int]]]] = [{} for _ in sheet_names(model)]
    for sheet, row, column in filled:
        runs = sheets[sheet].setdefault(column, [])
        if runs and runs[-1][1] == row - 1:
            runs[-1][1] = row
        else:
            runs.append([row, row])
    return sheets


def view(model: UserModel, top: int, left: int) -> Json:
    """Returns what the page shows: the tabs, and one window on the open sheet's cells."""
    sheet = model.get_selected_sheet()
    return {
        "tabs": [
            {"index": index, "name": tab["name"], "prefix": f"{ironcalc.quote_name(tab['name'])}!"}
            for index, tab in enumerate(model.get_worksheets_properties())
            if tab["state"] == "visible" or index == sheet
        ],
        "sheet": sheet,
        "top": top,
        "left": left,
        "cells": [
            [_cell_view(model, (sheet, row, column)) for column in range(left, left + _COLUMNS)]
            for row in range(top, top + _ROWS)
        ],
    }


def _cell_view(model: UserModel, cell: Cell) -> Json:
    if cell[1] > LAST_ROW or cell[2] > LAST_COLUMN:
        return {"text": "", "content": "", "format": "general"}
    style = model.get_cell_style(*cell)
    kind = model.get_cell_type(*cell)
    align = (style.get("alignment") or {}).get("horizontal")
    if align not in ("left", "center", "right"):
        align = _default_alignment(kind)
    content = model.get_cell_content(*cell)
    return {
        "text": model.get_formatted_cell_value(*cell),
        # ironcalc keeps the quote of an entry such as '007 after the cell is cleared.
        "content": "" if content == "'" else content,
        "format": style["num_fmt"],
        "align": align,
        "bold": style["font"].get("b", False),
        "italic": style["font"].get("i", False),
        "color": model.resolve_color(style["font"].get("color")),
        "fill": model.resolve_color(style["fill"].get("color")),
        "error": kind == CellType.ErrorValue,
    }


def _default_alignment(kind: CellType) -> str:
    if kind == CellType.Number:
        return "right"
    return "left" if kind == CellType.Text else "center"
