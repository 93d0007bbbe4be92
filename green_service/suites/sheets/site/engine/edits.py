"""Applies the page's commands to a workbook."""

from base64 import b64decode

from ironcalc import UserModel

from .cells import LAST_COLUMN, LAST_ROW, Area, Json, require_workable
from .entering import bound_formulas, rows_to_cover, type_in
from .pasting import copy_cells, index_of_sheet, move_cells, paste_area
from .reading import data_end

_SPARE_COLUMNS = 26


def apply_edit(model: UserModel, edit: Json) -> UserModel:
    """Applies one command, recalculates, and returns the workbook, which may be a new object."""
    model.pause_evaluation()
    if edit["sheet"] is not None:
        model.set_selected_sheet(edit["sheet"])
    sheet, area, text = model.get_selected_sheet(), Area(*edit["area"]), edit["text"]
    match edit["op"]:
        case "open":
            return model
        case "type":
            type_in(model, sheet, area.top, area.left, [[text]])
        case "repeat":
            model = copy_cells(model, sheet, Area(*edit["source"]), model, area, "contents")
        case "paste" | "paste_values" if "copied" in edit:
            model = _paste_cells(model, area, edit["copied"], edit["op"] == "paste_values")
        case "paste" | "paste_values":
            _paste_text(model, area, text)
        case "clear":
            model.range_clear_contents(sheet, *_within_data(model, area))
        case "format":
            _set_style(model, area, "num_fmt", text or "general")
        case "bold":
            _set_style(model, area, "font.b", text)
        case "fill_down":
            _fill_down(model, _within_data(model, area))
        case "fill_right":
            _fill_right(model, _within_data(model, area))
        case "extend":
            _extend(model, Area(*edit["source"]), area)
        case "add_sheet":
            model.new_sheet()
        case "rename_sheet":
            model.rename_sheet(sheet, text.strip())
        case "delete_sheet":
            model.delete_sheet(sheet)
    if edit["op"] in ("type", "paste", "paste_values") and ":" in text:
        bound_formulas(model)
    model.evaluate()
    return model


def _within_data(model: UserModel, area: Area) -> Area:
    """Returns the area, ending with the data if it runs to the sheet's edge. Raises Refusal."""
    if area.bottom == LAST_ROW or area.right == LAST_COLUMN:
        area = area.ending_by(*data_end(model, model.get_selected_sheet()))
    require_workable(area)
    return area


def _paste_cells(model: UserModel, area: Area, copied: Json, only_values: bool) -> UserModel:
    """Pastes cells that were copied or cut in the workbook, as it was at that time."""
    origin = UserModel.from_bytes(b64decode(copied["snapshot"]))
    sheet, source = copied["sheet"], Area(*copied["area"])
    if only_values:
        return copy_cells(origin, sheet, source, model, area, "values")
    if not copied["is_cut"]:
        return copy_cells(origin, sheet, source, model, area, "everything")
    sheet_id = origin.get_worksheets_properties()[sheet]["sheet_id"]
    return move_cells(model, index_of_sheet(model, sheet_id), source, area)


def _paste_text(model: UserModel, selected: Area, text: str) -> None:
    """Enters tab-separated lines, as often as they fit in the selection."""
    rows = [line.split("\t") for line in text.splitlines()]
    if not rows:
        return
    height, width = len(rows), max(map(len, rows))
    area = paste_area(_within_data(model, selected), height, width)
    for top in range(area.top, area.bottom + 1, height):
        for left in range(area.left, area.right + 1, width):
            type_in(model, model.get_selected_sheet(), top, left, rows)


def _set_style(model: UserModel, area: Area, style: str, value: str) -> None:
    sheet = model.get_selected_sheet()
    # ironcalc keeps one style for a whole column or row, and otherwise one for each cell.
    if area.height < LAST_ROW and area.width < LAST_COLUMN:
        _, _, _, last_column = model.get_sheet_dimensions(sheet)
        area = area.ending_by(rows_to_cover(model), min(last_column + _SPARE_COLUMNS, LAST_COLUMN))
        require_workable(area)
    model.update_range_style(sheet, *area, style, value)


def _fill_down(model: UserModel, area: Area) -> None:
    """Copies the area's first row over the others. An area of one row takes the row above it."""
    row = area.top if area.height > 1 else area.top - 1
    if row >= 1:
        sheet = model.get_selected_sheet()
        model.auto_fill_rows(sheet, row, area.left, row, area.right, area.bottom)


def _fill_right(model: UserModel, area: Area) -> None:
    """Copies the area's first column over the others. One column takes the column to its left."""
    column = area.left if area.width > 1 else area.left - 1
    if column >= 1:
        sheet = model.get_selected_sheet()
        model.auto_fill_columns(sheet, area.top, column, area.bottom, column, area.right)


def _extend(model: UserModel, source: Area, area: Area) -> None:
    """Continues the cells of `source` in one direction to the edge of `area`, as a series."""
    require_workable(area)
    sheet = model.get_selected_sheet()
    if area.bottom > source.bottom:
        model.auto_fill_rows(sheet, *source, area.bottom)
    elif area.top < source.top:
        model.auto_fill_rows(sheet, *source, area.top)
    elif area.right > source.right:
        model.auto_fill_columns(sheet, *source, area.right)
    elif area.left < source.left:
        model.auto_fill_columns(sheet, *source, area.left)
