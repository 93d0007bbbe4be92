"""The set-up steps with which any task file opens a workbook.

They have the names that hud-python, another agent harness, gives them, so that its tasks run here.
"""

from pathlib import Path
from typing import Literal

from pydantic import AliasChoices, Field

from green_service.records.setup import Goto, PageSetup, SiteStep
from green_service.sites import site_url


class SheetsFromXlsx(SiteStep):
    """Opens a workbook, from a path or an address, as a spreadsheet."""

    kind: Literal["sheets_from_xlsx"] = "sheets_from_xlsx"
    file: str = Field(validation_alias=AliasChoices("file", "file_url", "url", "path"))
    name: str = Field("Worksheet", validation_alias=AliasChoices("name", "sheet_name"))

    def serve(self, setup: PageSetup, folder: Path) -> Goto:
        is_url = self.file.startswith(("http://", "https://"))
        xlsx = self.file if is_url else str(folder / self.file)
        setup.sites["sheet"] = {"xlsx": xlsx, "name": self.name}
        return Goto(url=f"{site_url('sheet')}/")


class SheetsFromBytes(SiteStep):
    """Opens a workbook, given in base64, as a spreadsheet."""

    kind: Literal["sheets_from_bytes"] = "sheets_from_bytes"
    base64: str = Field(validation_alias=AliasChoices("base64", "file_bytes"))
    name: str = Field("Worksheet", validation_alias=AliasChoices("name", "sheet_name"))

    def serve(self, setup: PageSetup, folder: Path) -> Goto:
        setup.sites["sheet"] = {"xlsx_base64": self.base64, "name": self.name}
        return Goto(url=f"{site_url('sheet')}/")
