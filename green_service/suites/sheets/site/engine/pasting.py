"""Copies and moves cells, with their formulas and styles."""

from typing import TYPE_CHECKING, Literal, NamedTuple

import ironcalc
from ironcalc import CellType, Model, UserModel

from .cells import Area, Cell, Refusal, require_workable
from .formulas import Move, after_move, copied
from .reading import data_end, sheet_names

if TYPE_CHECKING:
    from ironcalc._ironcalc import StyleDict

Parts = Literal["everything", "contents", "values"]
"""What a copy takes. The contents are formulas without styles, and the values are their results."""


class _Held(NamedTuple):
    """What one cell holds."""

    formula: str | None
    value: str | float | bool | None
    is_error: bool
    style: "StyleDict"


def paste_area(selected: Area, height: int, width: int) -> Area:
    """Returns the cells that a block covers when it is repeated as often as the selection allows."""
    bottom = selected.top + max(selected.height // height, 1) * height - 1
    right = selected.left + max(selected.width // width, 1) * width - 1
    area = Area(selected.top, selected.left, bottom, right)
    require_workable(area)
    return area


def copy_cells(
    origin: UserModel,
    from_sheet: int,
    source: Area,
    model: UserModel,
    selected: Area,
    parts: Parts,
) -> UserModel:
    """Returns `model` with cells of the workbook `origin` pasted on a selection of its open sheet."""
    sheet = model.get_selected_sheet()
    last_row, last_column = data_end(model, sheet)
    origin_row, origin_column = data_end(origin, from_sheet)
    # A whole column is taken far enough to cover all that the column it replaces holds.
    source = source.ending_by(max(last_row, origin_row), max(last_column, origin_column))
    target = paste_area(selected.ending_by(last_row, last_column), source.height, source.width)
    cells = _read_cells(origin, from_sheet, source, with_formulas=parts != "values")
    book = ironcalc.load_from_bytes(model.to_bytes())
    book.range_clear_contents(sheet, *target)
    for row, column in target.places():
        from_row = source.top + (row - target.top) % source.height
        from_column = source.left + (column - target.left) % source.width
        held = cells[from_row, from_column]
        if held.formula:
            held = held._replace(formula=copied(held.formula, row - from_row, column - from_column))
        _write(book, (sheet, row, column), held, with_style=parts == "everything")
    return _reopened(book, sheet)


def move_cells(model: UserModel, from_sheet: int, source: Area, selected: Area) -> UserModel:
    """Returns `model` with cells moved to its open sheet. Formulas that read them follow them."""
    sheet, names = model.get_selected_sheet(), sheet_names(model)
    ends = [data_end(model, sheet), data_end(model, from_sheet)]
    source = source.ending_by(max(row for row, _ in ends), max(column for _, column in ends))
    down, across = selected.top - source.top, selected.left - source.left
    target = Area(selected.top, selected.left, source.bottom + down, source.right + across)
    require_workable(target)
    move = Move(names[from_sheet], source, names[sheet], down, across)
    cells = _read_cells(model, from_sheet, source, with_formulas=True)
    book = ironcalc.load_from_bytes(model.to_bytes())
    book.range_clear_all(from_sheet, *source)
    book.range_clear_all(sheet, *target)
    _redirect_formulas(book, move, names)
    for (row, column), held in cells.items():
        if held.formula:
            formula = after_move(held.formula, move, move.from_sheet, move.to_sheet)
            held = held._replace(formula=formula)
        _write(book, (sheet, row + down, column + across), held, with_style=True)
    return _reopened(book, sheet)


def index_of_sheet(model: UserModel, sheet_id: int) -> int:
    """Returns where the sheet with this id now is. Raises Refusal if it has been deleted."""
    for index, sheet in enumerate(model.get_worksheets_properties()):
        if sheet["sheet_id"] == sheet_id:
            return index
    raise Refusal("the sheet that the cells were cut from is gone")


def _redirect_formulas(book: Model, move: Move, names: list[str]) -> None:
    """Points every formula and named range that reads the moved cells at their new place."""
    for cell in book.get_all_cells():
        formula = book.get_cell_formula(*cell) or ""
        home = names[cell[0]]
        redirected = after_move(formula, move, home, home)
        if redirected != formula:
            style = book.get_cell_style(*cell)
            book.set_user_input(*cell, redirected)
            book.set_cell_style(*cell, style)
    for named in book.get_defined_name_list():
        redirected = after_move(named["formula"], move, "", "")
        if redirected != named["formula"]:
            name, scope = named["name"], named["scope"]
            book.update_defined_name(name, scope, name, scope, redirected)


def _read_cells(
    model: UserModel, sheet: int, area: Area, *, with_formulas: bool
) -> dict[tuple[int, int], _Held]:
    """Returns what each cell of an area holds, by row and column."""
    cells = {}
    for row, column in area.places():
        cell = (sheet, row, column)
        formula = model.get_cell_formula(*cell) if with_formulas else None
        value = model.get_cell_value(*cell)
        if with_formulas and _spills_from(model, cell, area):
            value = None  # The formula fills this cell again, but only if it is empty.
        is_error = model.get_cell_type(*cell) == CellType.ErrorValue
        cells[row, column] = _Held(formula, value, is_error, model.get_cell_style(*cell))
    return cells


def _spills_from(model: UserModel, cell: Cell, area: Area) -> bool:
    """Returns whether a cell shows a part of the result of another cell's formula in the area."""
    structure = model.get_cell_array_structure(*cell)
    if not isinstance(structure, dict) or "DynamicChild" not in structure:
        return False
    row, column, _, _ = structure["DynamicChild"]
    return area.holds(row, column)


def _write(book: Model, cell: Cell, held: _Held, *, with_style: bool) -> None:
    """Puts what another cell held into an empty cell."""
    number_format = book.get_cell_style(*cell)["num_fmt"]
    if held.formula:
        book.set_user_input(*cell, held.formula)
    elif isinstance(held.value, bool):
        book.update_cell_with_bool(*cell, held.value)
    elif isinstance(held.value, str) and held.is_error:
        book.set_user_input(*cell, held.value)
    elif isinstance(held.value, str):
        book.update_cell_with_text(*cell, held.value)
    elif held.value is not None:
        book.update_cell_with_number(*cell, held.value)
    if with_style:
        book.set_cell_style(*cell, held.style)
        return
    # A cell with no format of its own takes the source's, so that a date stays a date.
    style = book.get_cell_style(*cell)
    is_general = number_format.lower() == "general"
    style["num_fmt"] = held.style["num_fmt"] if is_general else number_format
    book.set_cell_style(*cell, style)


def _reopened(book: Model, sheet: int) -> UserModel:
    model = UserModel.from_bytes(book.to_bytes())
    model.pause_evaluation()
    model.set_selected_sheet(sheet)
    return model
