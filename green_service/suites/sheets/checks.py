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
    """Returns a reference's tab, if it names one, and its cell. Raises ValueError.

    For example, `'Q1 data'!$b$2` gives `("Q1 data", "B2")`.
    """
    found = _REFERENCE.fullmatch(reference.strip())
    if not found:
        raise ValueError(f"{clip(reference, 60)!r} is not a cell such as B2 or Data!B2")
    tab = found[1]
    if tab and tab[0] == tab[-1] == "'":
        tab = tab[1:-1].replace("''", "'")
    return tab, found[2].upper() + found[3]


def _valid_reference(reference: str) -> str:
    split_reference(reference)
    return reference


Reference = Annotated[str, AfterValidator(_valid_reference)]


@dataclass(frozen=True)
class _Workbook:
    """The site's recorded state: the open tab, and each tab's shown texts and formulas by cell."""

    current: str
    sheets: dict[str, dict[str, str]]
    formulas: dict[str, dict[str, str]]

    def tab(self, name: str | None = None) -> str | None:
        """Returns a tab's name as the workbook spells it, or None if it has no such tab.

        Without a name, the tab is ANSWER if there is one, or else the open tab.
        """
        tabs = {tab.casefold(): tab for tab in self.sheets}
        if name is None:
            return tabs.get(_ANSWER_TAB.casefold(), self.current)
        return tabs.get(name.casefold())

    def locate(self, reference: str) -> tuple[str | None, str]:
        """Returns the tab and the cell that a reference names."""
        name, cell = split_reference(reference)
        return self.tab(name), cell

    def content(self, tab: str | None, cell: str) -> str:
        """Returns a cell's formula, or else its text."""
        return "" if tab is None else self.formulas[tab].get(cell) or self.sheets[tab].get(cell, "")


class _OnWorkbook(Check):
    def probes(self) -> list[str]:
        return [_PROBE]


def _verdict_by_share(problems: list[str], total: int, if_none: str) -> Verdict:
    """Returns a verdict whose score is the share of cells that have no problem."""
    reason = f"{len(problems)} of {total} cells are wrong: {'; '.join(problems[:5])}"
    return Verdict(
        passed=not problems,
        score=1 - len(problems) / max(total, 1),
        reason=reason if problems else if_none,
    )


def _unwrap_single(cells: Any) -> Any:
    return cells[0] if isinstance(cells, list) and len(cells) == 1 else cells


def _as_shown(value: Any) -> Any:
    """Returns a task file's boolean or null as a cell shows it, and any other value as it is."""
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else value


_Shown = Annotated[
    str, BeforeValidator(_as_shown, json_schema_input_type=str | float | bool | None)
]


class SheetsCellValues(_OnWorkbook):
    """Passes when each cell shows exactly its text: by default in ANSWER, or else the open tab."""

    kind: Literal["sheets_cell_values"] = "sheets_cell_values"
    cells: Annotated[
        dict[Reference, _Shown], Field(min_length=1), BeforeValidator(_unwrap_single)
    ] = Field(validation_alias=AliasChoices("cells", "args", "cell_values"))

    def grade(self, episode: EpisodeRecord) -> Verdict:
        workbook = _Workbook(**episode.probe(_PROBE))
        problems = []
        for reference, wanted in self.cells.items():
            tab, cell = workbook.locate(reference)
            if tab is None:
                problems.append(f"the tab of {reference} does not exist")
                continue
            shown = workbook.sheets[tab].get(cell, "").strip()
            if shown != wanted.strip():
                problems.append(f"{tab}!{cell} shows {clip(shown, 80)!r}, not {wanted!r}")
        return _verdict_by_share(problems, len(self.cells), "every cell shows its value")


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
        workbook = _Workbook(**episode.probe(_PROBE))
        problems = []
        for reference in self.cells:
            tab, cell = workbook.locate(reference)
            formula = workbook.formulas[tab].get(cell, "") if tab else ""
            if not _READS_CELLS.search(_QUOTED.sub("", formula)):
                problems.append(f"{reference} holds {clip(workbook.content(tab, cell), 80)!r}")
        return _verdict_by_share(problems, len(self.cells), "every cell holds a formula")


class SheetsUnchanged(_OnWorkbook):
    """Passes when every cell that was filled at the start keeps its formula, or else its text."""

    kind: Literal["sheets_unchanged"] = "sheets_unchanged"
    but: list[Reference] = Field([])
    """The cells that may change."""

    def grade(self, episode: EpisodeRecord) -> Verdict:
        start = _Workbook(**episode.probe(_PROBE, episode.steps[0]))
        end = _Workbook(**episode.probe(_PROBE))
        may_change = set(map(start.locate, self.but))
        problems = []
        total = 0
        for tab, texts in start.sheets.items():
            tab_now = end.tab(tab)
            for cell in texts | start.formulas[tab]:
                if (tab, cell) in may_change:
                    continue
                total += 1
                was, now = start.content(tab, cell), end.content(tab_now, cell)
                if was != now:
                    problems.append(
                        f"{tab}!{cell} went from {clip(was, 80)!r} to {clip(now, 80)!r}"
                    )
        return _verdict_by_share(problems, total, "the cells given at the start are unchanged")
