"""A script that does one job on one workbook, and is the only importer of ironcalc.

It reads a line of JSON and then the workbook's bytes, and answers in the same form. It imports
nothing of ours, which would multiply its start-up time.
"""

import json
import os
import re
import resource
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

import ironcalc
from ironcalc import CellType, UserModel

Json = dict[str, Any]

_ROWS, _COLUMNS = 20, 10
_LAST_ROW, _LAST_COLUMN = 1_048_576, 16_384
_MAX_MEMORY = 1_500_000_000
_MAX_CHARACTERS = 5_000_000
_MAX_SHEETS = 100
# ironcalc recurses along a chain of formulas, such as a running total.
_STACK_BYTES = 256 * 2**20
_SPARE_ROWS = 1000
# Quoted text is matched as well, so that what looks like `A:C` inside it is passed over.
_QUOTED_OR_COLUMNS = re.compile(
    r""""[^"]*"|'[^']*'|\[[^\[\]]*\]|(?<![\w$.:])(\$?[A-Z]{1,3}):(\$?[A-Z]{1,3})(?![\w$.!(])""",
    re.IGNORECASE,
)


class UnusableWorkbook(Exception):
    """Raised when a workbook is over a limit, or its parameters contradict it."""


def bound_columns(formula: str, rows: int) -> str:
    """Turns `A:C` into `A$1:C$2000`. ironcalc's lookups would visit a million empty rows."""
    return _QUOTED_OR_COLUMNS.sub(
        lambda found: f"{found[1]}$1:{found[2]}${rows}" if found[1] else found[0], formula
    )


def rows_to_cover(model: UserModel) -> int:
    """Returns a row number well past the last used row, at which a whole column may be cut off."""
    sheets = range(len(model.get_worksheets_properties()))
    used = max(model.get_sheet_dimensions(sheet)[1] for sheet in sheets)
    return min((used // _SPARE_ROWS + 2) * _SPARE_ROWS, _LAST_ROW)


def bound_formulas(model: UserModel) -> None:
    """Applies `bound_columns` to every formula in the workbook."""
    rows = rows_to_cover(model)
    for cell in ironcalc.load_from_bytes(model.to_bytes()).get_all_cells():
        formula = model.get_cell_formula(*cell) or ""
        bounded = bound_columns(formula, rows)
        if bounded != formula:
            type_in(model, *cell, [[bounded]])


def create_workbook(start: Json) -> UserModel:
    """Returns the starting workbook, made from a file or from rows, with its formats applied."""
    model = UserModel.from_xlsx(start["xlsx"]) if start["xlsx"] else UserModel("Workbook")
    model.pause_evaluation()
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
    names = [sheet["name"] for sheet in model.get_worksheets_properties()]
    for name, (top, left, bottom, right), code in start["formats"]:
        if name not in names:
            raise UnusableWorkbook(f"formats names the sheet {name!r}, which it does not have")
        model.update_range_style(names.index(name), top, left, bottom, right, "num_fmt", code)
    bound_formulas(model)
    model.evaluate()
    return model


def type_in(model: UserModel, sheet: int, top: int, left: int, rows: list[list[Any]]) -> None:
    """Enters rows of values as if they were typed, starting from the cell at `top` and `left`."""
    for row, values in enumerate(rows, top):
        for column, value in enumerate(values, left):
            cell = (sheet, row, column)
            if value is None or value == "":
                model.range_clear_contents(*cell, row, column)
                continue
            number_format = model.get_cell_style(*cell)["num_fmt"]
            model.set_user_input(*cell, str(value))
            # ironcalc gives a formula its operands' format, even over one that was chosen.
            if str(value).startswith("=") and number_format.lower() != "general":
                model.update_range_style(*cell, row, column, "num_fmt", number_format)


def apply_edit(model: UserModel, edit: Json) -> None:
    """Applies one of the page's commands, and recalculates."""
    sheet, text = edit["sheet"], edit["text"]
    top, left, bottom, right = edit["area"]
    area = (sheet, top, left, bottom, right)
    model.pause_evaluation()
    model.set_selected_sheet(sheet)
    match edit["op"]:
        case "open":
            return
        case "type":
            type_in(model, sheet, top, left, [[text]])
        case "paste":
            type_in(model, sheet, top, left, [line.split("\t") for line in text.splitlines()])
        case "clear":
            model.range_clear_contents(*area)
        case "format":
            model.update_range_style(*area, "num_fmt", text or "general")
        case "bold":
            model.update_range_style(*area, "font.b", text)
        case "fill_down" if bottom > top:
            model.auto_fill_rows(sheet, top, left, top, right, bottom)
        case "fill_right" if right > left:
            model.auto_fill_columns(sheet, top, left, bottom, left, right)
        case "add_sheet":
            model.new_sheet()
        case "rename_sheet":
            model.rename_sheet(sheet, text.strip())
        case "delete_sheet":
            model.delete_sheet(sheet)
    if edit["op"] in ("type", "paste") and ":" in text:
        bound_formulas(model)
    model.evaluate()


def contents(model: UserModel, snapshot: bytes, max_cells: int) -> Json:
    """Returns the state that checks read: every filled cell's text and formula, by sheet."""
    names = [sheet["name"] for sheet in model.get_worksheets_properties()]
    if len(names) > _MAX_SHEETS:
        raise UnusableWorkbook(f"a workbook may have at most {_MAX_SHEETS} sheets")
    texts: Json = {name: {} for name in names}
    formulas: Json = {name: {} for name in names}
    cells = characters = 0
    for cell in sorted(ironcalc.load_from_bytes(snapshot).get_all_cells()):
        sheet, row, column = cell
        text = model.get_formatted_cell_value(*cell)
        formula = model.get_cell_formula(*cell) or ""
        reference = f"{ironcalc.column_name_from_number(column)}{row}"
        if text:
            texts[names[sheet]][reference] = text
        if formula:
            formulas[names[sheet]][reference] = formula
        if text or formula:
            cells += 1
        characters += len(text) + len(formula)
        if cells > max_cells:
            raise UnusableWorkbook(f"a workbook may have at most {max_cells:,} filled cells")
        if characters > _MAX_CHARACTERS:
            raise UnusableWorkbook(f"a workbook may hold at most {_MAX_CHARACTERS:,} characters")
    return {"current": names[model.get_selected_sheet()], "sheets": texts, "formulas": formulas}


def view(model: UserModel, top: int, left: int) -> Json:
    """Returns what the page shows: the tabs, and one window on the open sheet's cells."""
    sheet = model.get_selected_sheet()
    _, last_row, _, last_column = model.get_sheet_dimensions(sheet)
    return {
        "tabs": [
            {"index": index, "name": tab["name"]}
            for index, tab in enumerate(model.get_worksheets_properties())
            if tab["state"] == "visible" or index == sheet
        ],
        "sheet": sheet,
        "top": top,
        "left": left,
        "used": {"row": last_row, "column": last_column},
        "cells": [
            [_cell_view(model, (sheet, row, column)) for column in range(left, left + _COLUMNS)]
            for row in range(top, top + _ROWS)
        ],
    }


def _cell_view(model: UserModel, cell: tuple[int, int, int]) -> Json:
    if cell[1] > _LAST_ROW or cell[2] > _LAST_COLUMN:
        return {"text": "", "content": "", "format": "general"}
    style = model.get_cell_style(*cell)
    kind = model.get_cell_type(*cell)
    align = (style.get("alignment") or {}).get("horizontal")
    if align not in ("left", "center", "right"):
        align = _default_alignment(kind)
    return {
        "text": model.get_formatted_cell_value(*cell),
        "content": model.get_cell_content(*cell),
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


def run_job(job: Json, snapshot: bytes) -> tuple[Json, bytes]:
    """Returns the job's answer and the workbook's new bytes, or the problem and no bytes."""
    try:
        if "start" in job:
            model = create_workbook(job["start"])
        else:
            model = UserModel.from_bytes(snapshot)
            model.set_selected_sheet(job["sheet"])
        if "edit" in job:
            apply_edit(model, job["edit"])
        snapshot = model.to_bytes()
        state = contents(model, snapshot, job["max_cells"]) if job["with_state"] else None
        return {"state": state, "view": view(model, job["top"], job["left"])}, snapshot
    except (ironcalc.WorkbookError, UnusableWorkbook) as problem:
        return {"problem": str(problem)}, b""


def main() -> None:
    """Limits this process's time and memory, and answers the job on stdin."""
    cpu_seconds, wall_seconds = map(int, sys.argv[1:])
    # The kernel enforces these, even inside Rust and after the parent has died.
    signal.alarm(wall_seconds)
    limits = {resource.RLIMIT_CPU: cpu_seconds, resource.RLIMIT_AS: _MAX_MEMORY}
    limits[resource.RLIMIT_CORE] = 0  # A job that is killed leaves no core dump.
    for limit, value in limits.items():
        with suppress(ValueError, OSError):  # macOS has no memory limit
            resource.setrlimit(limit, (value, value))
    # ironcalc prints remarks to stdout. They go to stderr instead, so they cannot spoil the answer.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def answer() -> None:
        result, snapshot = run_job(json.loads(sys.stdin.buffer.readline()), sys.stdin.buffer.read())
        with answers:
            answers.write(json.dumps(result).encode() + b"\n" + snapshot)

    threading.stack_size(_STACK_BYTES)
    thread = threading.Thread(target=answer)
    thread.start()
    thread.join()


if __name__ == "__main__":
    main()
