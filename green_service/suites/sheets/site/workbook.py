"""One episode's workbook, with its undo history."""

from collections import deque
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from green_service.suites.sheets.site.calculator import Calculation, EditRefused, Json, calculate
from green_service.suites.sheets.site.commands import Command
from green_service.suites.sheets.site.params import SheetParams

_UNDO_STEPS = 20


class _Version(NamedTuple):
    snapshot: bytes = b""
    sheet: int = 0
    """The open sheet, which ironcalc leaves out of its snapshot."""


class Workbook:
    """Applies the page's commands to a workbook, and keeps its versions for undo and redo.

    Its methods block, and are for one thread at a time. `state` may be read at any time.
    """

    def __init__(self, params: SheetParams, xlsx: bytes | None) -> None:
        """Opens the workbook, or raises EditRefused."""
        self.state: Json = {}
        self._view: Json = {}
        self._version = _Version()
        self._cpu_seconds = params.cpu_seconds
        self._past: deque[_Version] = deque(maxlen=_UNDO_STEPS)
        self._future: list[_Version] = []
        self._draft: str | None = None
        self._corner = {"top": 1, "left": 1}
        formats = [
            (sheet, area, code)
            for sheet, codes in params.formats.items()
            for area, code in codes.items()
        ]
        with TemporaryDirectory() as folder:
            path = Path(folder, "workbook.xlsx")
            path.write_bytes(xlsx or b"")
            start = {"xlsx": xlsx and str(path), "sheets": params.sheets, "formats": formats}
            self._switch_to(self._version, {"start": start})

    def exchange(self, commands: list[Command], top: int, left: int) -> Json:
        """Applies the commands, and returns the view whose first cell is at `top` and `left`."""
        self._corner = {"top": top, "left": left}
        problem = ""
        for command in commands:
            try:
                self._apply(command)
            except EditRefused as reason:
                problem = f"The change was not made: {reason}."
        if (self._view["top"], self._view["left"]) != (top, left):
            with suppress(EditRefused):  # The page then keeps the cells that it has.
                self._view = self._calculate(self._version, {"with_state": False}).view
        return self._view | {"problem": problem}

    def _apply(self, command: Command) -> None:
        # A keystroke starts again from before its entry, or "5%" on the way to "5% off" would
        # leave a percent format behind, and undo would go back one letter at a time.
        continues = command.draft is not None and command.draft == self._draft
        self._draft = None
        before = self._version
        match command.op:
            case "open":
                self._switch_to(before, {"edit": dict(command)})
            case "undo" if self._past:
                self._switch_to(self._past.pop())
                self._future.append(before)
            case "redo" if self._future:
                self._switch_to(self._future.pop())
                self._past.append(before)
            case "cancel" if continues:
                self._switch_to(self._past.pop())
            case "undo" | "redo" | "cancel":
                pass
            case _:
                self._edit(command, self._past.pop() if continues else before)

    def _edit(self, command: Command, base: _Version) -> None:
        """Applies an edit to the version `base`. A refused edit leaves the workbook at `base`."""
        try:
            self._switch_to(base, {"edit": dict(command)})
        except EditRefused:
            if base is not self._version:
                self._switch_to(base)
            raise
        self._past.append(base)
        self._future.clear()
        self._draft = command.draft

    def _switch_to(self, base: _Version, job: Json | None = None) -> None:
        """Makes `base` the present version, after running the job on it if one is given."""
        outcome = self._calculate(base, (job or {}) | {"with_state": True})
        self._version = _Version(outcome.snapshot, outcome.view["sheet"])
        self._view = outcome.view
        self.state = outcome.state or {}

    def _calculate(self, base: _Version, job: Json) -> Calculation:
        job = job | self._corner | {"sheet": base.sheet}
        return calculate(job, base.snapshot, self._cpu_seconds)
