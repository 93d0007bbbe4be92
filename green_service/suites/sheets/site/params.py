"""The spreadsheet site's parameters, which a task sets."""

from datetime import date
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from green_service.suites.sheets.site.references import AreaText


class SheetParams(BaseModel):
    """Says which workbook to open. With no `xlsx`, `xlsx_base64` or `sheets`, it is blank."""

    model_config = ConfigDict(extra="forbid")

    xlsx: str | None = None
    """An absolute path, or an http(s) address."""
    xlsx_base64: str | None = None
    sheets: dict[str, list[list[str | bool | int | FiniteFloat | date | None]]] = {}
    """Each sheet's rows. A text is read as if typed, so it may be a formula or a date."""
    formats: dict[str, dict[AreaText, str]] = {}
    """For each sheet, the number format of each range."""
    name: str | None = None
    cpu_seconds: int = Field(5, ge=1, le=30)
    """The limit on opening the workbook, and on each change to it."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        sources = [self.xlsx is not None, self.xlsx_base64 is not None, bool(self.sheets)]
        if sources.count(True) > 1:
            raise ValueError("give only one of xlsx, xlsx_base64 and sheets")
        return self

    @property
    def url(self) -> str | None:
        """The workbook's address, if `xlsx` is an address and not a path."""
        return self.xlsx if self.xlsx and "://" in self.xlsx else None
