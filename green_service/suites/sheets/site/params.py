"""What a task tells the site."""

from collections.abc import Mapping
from datetime import date
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from green_service.suites.sheets.site.references import WrittenArea
from webassay.errors import validating


class Params(BaseModel):
    """With none of `xlsx`, `xlsx_base64` and `sheets`, the workbook is blank."""

    model_config = ConfigDict(extra="forbid")

    xlsx: str | None = None
    """An absolute path, or an http(s) address."""
    xlsx_base64: str | None = None
    sheets: dict[str, list[list[str | bool | int | FiniteFloat | date | None]]] = {}
    """Each sheet's rows. A text is read as if typed, so it may be a formula or a date."""
    formats: dict[str, dict[WrittenArea, str]] = {}
    """For each sheet, the number format of each range."""
    name: str | None = None
    cpu_seconds: int = Field(5, ge=1, le=30)
    """What opening the workbook, or one change to it, may take."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.xlsx is not None) + (self.xlsx_base64 is not None) + bool(self.sheets) > 1:
            raise ValueError("give only one of xlsx, xlsx_base64 and sheets")
        return self

    @classmethod
    def read(cls, params: Mapping[str, Any]) -> Self:
        with validating("The spreadsheet's parameters are wrong: {problems}."):
            return cls.model_validate(params)

    @property
    def url(self) -> str | None:
        return self.xlsx if self.xlsx and "://" in self.xlsx else None
