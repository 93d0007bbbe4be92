"""One drawn spreadsheet problem, and the actions from which its solution is written."""

from dataclasses import dataclass, field
from typing import Any

from green_service.grading.check import Check
from green_service.suites.sheets.checks import SheetsCellValues, SheetsFormulas, SheetsUnchanged

Rows = list[list[Any]]


@dataclass(frozen=True)
class SheetProblem:
    title: str
    sheets: dict[str, Rows]
    goal: str
    expected: dict[str, str]
    """What each cell must show. It is worked out in Python, never by the spreadsheet."""
    solution: list[str]
    formats: dict[str, dict[str, str]] = field(default_factory=dict)
    needs_formulas: bool = True

    def params(self) -> dict[str, Any]:
        return {"name": self.title, "sheets": self.sheets, "formats": self.formats}

    def checks(self) -> list[Check]:
        cells = list(self.expected)
        formulas = [SheetsFormulas(cells=cells)] if self.needs_formulas else []
        return [SheetsCellValues(cells=self.expected), *formulas, SheetsUnchanged(but=cells)]


def fill(label: str, text: str) -> str:
    row = f"textbox '{label}'"
    return f"fill({row!r}, {text!r})"


def click(row: str) -> str:
    return f"click({row!r})"


def fill_down(area: str, formula: str, code: str | None = None) -> list[str]:
    """Writes the formula in the area's first cell, copies it down, and sets the number format."""
    steps = [fill(area.partition(":")[0], formula), fill("Name box", area)]
    return steps + [click("button 'Fill down'")] + ([fill("Format code", code)] if code else [])
