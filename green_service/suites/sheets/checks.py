"""Checks on the spreadsheet site's final state."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field

from green_service.grading.check import Check, Texts, all_found
from green_service.records.episode import EpisodeRecord
from green_service.records.verdict import Verdict
from webassay.text import clip

_PROBE = "site:sheet"
_ANSWER_TAB = "ANSWER"
_REFERENCE = re.compile(r"(?:(.+)!)?\$?([A-Za-z]{1,3})\$?([1-9][0-9]{0,6})")
_QUOTED = re.compile(r'"[^"]*"')
# A cell, or a whole column or row, but not a function such as LOG10.
_READS_CELLS = re.compile(r"\b[A-Z]{1,3}\$?\d+\b(?!\()|[A-Z\d]:\$?[A-Z\d]")


def split_reference(reference: str) -> tuple[str | None, str]:
    """`'Q1 data'!$b$2` gives `("Q1 data", "B2")`. Raises ValueError."""
    if not (found := _REFERENCE.fullmatch(reference.strip())):
        raise ValueError(f"{clip(reference, 60)!r} is not a cell such as B2 or Data!B2")
    tab = found[1]
    if tab and tab[0] == tab[-1] == "'":
        tab = tab[1:-1].replace("''", "'")
    return tab, found[2].upper() + found[3]


def _checked(reference: str) -> str:
    split_reference(reference)
    return reference


Reference = Annotated[str, AfterValidator(_checked)]


@dataclass(frozen=True)
class _Workbook:
    current: str
    sheets: dict[str, dict[str, str]]
    formulas: dict[str, dict[str, str]]

    def tab(self, name: str | None = None) -> str | None:
        """The tab's own spelling, if it exists. By default ANSWER, or else the open one."""
        tabs = {tab.casefold(): tab for tab in self.sheets}
        if name is None:
            return tabs.get(_ANSWER_TAB.casefold(), self.current)
        return tabs.get(name.casefold())

    def locate(self, reference: str) -> tuple[str | None, str]:
        name, cell = split_reference(reference)
        return self.tab(name), cell

    def content(self, tab: str | None, cell: str) -> str:
        return "" if tab is None else self.formulas[tab].get(cell) or self.sheets[tab].get(cell, "")


class _OnWorkbook(Check):
    def probes(self) -> list[str]:
        return [_PROBE]


def _by_share(faults: list[str], total: int, otherwise: str) -> Verdict:
    reason = f"{len(faults)} of {total} cells are wrong: {'; '.join(faults[:5])}"
    return Verdict(
        passed=not faults,
        score=1 - len(faults) / max(total, 1),
        reason=reason if faults else otherwise,
    )


def _unwrapped(cells: Any) -> Any:
    return cells[0] if isinstance(cells, list) and len(cells) == 1 else cells


def _as_shown(value: Any) -> Any:
    return "" if value is None else str(value).upper() if isinstance(value, bool) else value


class SheetsCellValues(_OnWorkbook):
    """Passes when each cell shows exactly its text: by default in ANSWER, or else the open tab."""

    kind: Literal["sheets_cell_values"] = "sheets_cell_values"
    cells: Annotated[
        dict[
            Reference,
            Annotated[
                str, BeforeValidator(_as_shown, json_schema_input_type=str | float | bool | None)
            ],
        ],
        Field(min_length=1),
        BeforeValidator(_unwrapped),
    ] = Field(validation_alias=AliasChoices("cells", "args", "cell_values"))

    def grade(self, episode: EpisodeRecord) -> Verdict:
        workbook, faults = _Workbook(**episode.probe(_PROBE)), []
        for reference, wanted in self.cells.items():
            tab, cell = workbook.locate(reference)
            if tab is None:
                faults.append(f"the tab of {reference} does not exist")
            elif (shown := workbook.sheets[tab].get(cell, "").strip()) != wanted.strip():
                faults.append(f"{tab}!{cell} shows {clip(shown, 80)!r}, not {wanted!r}")
        return _by_share(faults, len(self.cells), "every cell shows its value")


class SheetContains(_OnWorkbook):
    """Passes when each text is shown, in any case, in a cell of ANSWER, or else the open tab."""

    kind: Literal["sheet_contains"] = "sheet_contains"
    texts: Texts = Field(validation_alias=AliasChoices("texts", "args", "search_terms"))

    def grade(self, episode: EpisodeRecord) -> Verdict:
        workbook = _Workbook(**episode.probe(_PROBE))
        tab = workbook.tab() or workbook.current
        shown = [text.casefold() for text in workbook.sheets[tab].values()]
        missing = [t for t in self.texts if not any(t.casefold() in text for text in shown)]
        return all_found(self.texts, missing, f"the tab {tab}")


class SheetsFormulas(_OnWorkbook):
    """Passes when each cell holds a formula that refers to other cells."""

    kind: Literal["sheets_formulas"] = "sheets_formulas"
    cells: list[Reference] = Field(min_length=1)

    def grade(self, episode: EpisodeRecord) -> Verdict:
        workbook, faults = _Workbook(**episode.probe(_PROBE)), []
        for reference in self.cells:
            tab, cell = workbook.locate(reference)
            formula = workbook.formulas[tab].get(cell, "") if tab else ""
            if not _READS_CELLS.search(_QUOTED.sub("", formula)):
                faults.append(f"{reference} holds {clip(workbook.content(tab, cell), 80)!r}")
        return _by_share(faults, len(self.cells), "every cell holds a formula")


class SheetsUnchanged(_OnWorkbook):
    """Passes when every cell that was filled at the start keeps its formula, or else its text."""

    kind: Literal["sheets_unchanged"] = "sheets_unchanged"
    but: list[Reference] = Field([])
    """The cells that may change."""

    def grade(self, episode: EpisodeRecord) -> Verdict:
        start = _Workbook(**episode.probe(_PROBE, episode.steps[0]))
        end = _Workbook(**episode.probe(_PROBE))
        free = set(map(start.locate, self.but))
        faults, total = [], 0
        for tab, texts in start.sheets.items():
            tab_now = end.tab(tab)
            for cell in texts | start.formulas[tab]:
                if (tab, cell) in free:
                    continue
                total += 1
                was, now = start.content(tab, cell), end.content(tab_now, cell)
                if was != now:
                    faults.append(f"{tab}!{cell} went from {clip(was, 80)!r} to {clip(now, 80)!r}")
        return _by_share(faults, total, "the cells given at the start are unchanged")
