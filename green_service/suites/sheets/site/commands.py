"""The requests that the spreadsheet's page sends to its server."""

from typing import Literal

from pydantic import BaseModel, Field

from green_service.suites.sheets.site.engine.cells import LAST_COLUMN, LAST_ROW, Area
from green_service.suites.sheets.site.references import SelectionText


class Command(BaseModel):
    """One thing that the user did to the workbook."""

    number: int
    """Counts up within one load of the page."""
    op: Literal[
        "type",
        "finish",
        "repeat",
        "copy",
        "cut",
        "forget_copy",
        "paste",
        "paste_values",
        "clear",
        "format",
        "bold",
        "fill_down",
        "fill_right",
        "extend",
        "open",
        "add_sheet",
        "rename_sheet",
        "delete_sheet",
        "cancel",
        "undo",
        "redo",
    ]
    sheet: int | None = Field(None, ge=0, lt=1000)
    """None is the sheet that earlier commands left open, whose index the page may not know yet."""
    area: SelectionText = Area(1, 1, 1, 1)
    source: SelectionText = Area(1, 1, 1, 1)
    """The cells from which `repeat` and `extend` fill the area."""
    text: str = Field("", max_length=32_767)
    draft: str | None = Field(None, max_length=100)
    """Names an entry that is being typed. Each command of a draft replaces the one before."""
    is_unfinished: bool = False
    """Whether the user is in the middle of an entry. Any later command, such as `finish`, ends it."""


class ExchangeRequest(BaseModel):
    """The page's commands, and the view that it wants back."""

    page: str = Field(max_length=100)
    """Names one load of the page."""
    number: int = 0
    """Counts the page's requests. It shows only the view that answers its latest one."""
    commands: list[Command] = Field(max_length=1000)
    """Every command that has had no answer yet, so that requests may arrive in any order."""
    top: int = Field(ge=1, le=LAST_ROW)
    left: int = Field(ge=1, le=LAST_COLUMN)
    peek: int | None = Field(None, ge=0, lt=1000)
    """A sheet to show without opening it, while a formula on the open one points at its cells."""
    find: str = Field("", max_length=200)
    """A text to look for in the sheet that is shown."""
