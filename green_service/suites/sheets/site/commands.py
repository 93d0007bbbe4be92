"""What the page sends."""

from typing import Literal

from pydantic import BaseModel, Field

from green_service.suites.sheets.site.references import LAST_COLUMN, LAST_ROW, Area, WrittenArea


class Command(BaseModel):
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
    area: WrittenArea = Area(1, 1, 1, 1)
    text: str = Field("", max_length=32_767)
    draft: str | None = Field(None, max_length=100)
    """Commands that share it are one entry being typed. Each replaces the one before."""


class Exchange(BaseModel):
    page: str = Field(max_length=100)
    """Names one load of the page."""
    commands: list[Command] = Field(max_length=1000)
    """All that have had no answer yet, so requests may overlap and arrive in any order."""
    top: int = Field(ge=1, le=LAST_ROW)
    left: int = Field(ge=1, le=LAST_COLUMN)
