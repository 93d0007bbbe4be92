"""The requests that the spreadsheet's page sends to its server."""

from typing import Literal

from pydantic import BaseModel, Field

from green_service.suites.sheets.site.references import LAST_COLUMN, LAST_ROW, Area, AreaText


class Command(BaseModel):
    """One thing that the user did to the workbook."""

    number: int
    """Counts up within one load of the page."""
    op: Literal[
        "type",
        "paste",
        "clear",
        "format",
        "bold",
        "fill_down",
        "fill_right",
        "open",
        "add_sheet",
        "rename_sheet",
        "delete_sheet",
        "cancel",
        "undo",
        "redo",
    ]
    sheet: int = Field(ge=0, lt=1000)
    area: AreaText = Area(1, 1, 1, 1)
    text: str = Field("", max_length=32_767)
    draft: str | None = Field(None, max_length=100)
    """Names an entry that is being typed. Each command of a draft replaces the one before."""


class ExchangeRequest(BaseModel):
    """The page's commands, and the first cell of the view that it wants back."""

    page: str = Field(max_length=100)
    """Names one load of the page."""
    commands: list[Command] = Field(max_length=1000)
    """Every command that has had no answer yet, so that requests may arrive in any order."""
    top: int = Field(ge=1, le=LAST_ROW)
    left: int = Field(ge=1, le=LAST_COLUMN)
