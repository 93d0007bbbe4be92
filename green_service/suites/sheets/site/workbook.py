"""One episode's workbook, with its undo history."""

from base64 import b64encode
from collections import deque
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from green_service.suites.sheets.site.calculator import Calculation, EditRefused, calculate
from green_service.suites.sheets.site.commands import Command, ExchangeRequest
from green_service.suites.sheets.site.engine.cells import Area, Json
from green_service.suites.sheets.site.params import SheetParams
from green_service.suites.sheets.site.xlsx import counts_from_1904

_UNDO_STEPS = 20
_MAX_FOUND = 1000


class _Version(NamedTuple):
    snapshot: bytes = b""
    sheet: int = 0
    """The open sheet, which ironcalc leaves out of its snapshot."""


class _Copied(NamedTuple):
    """The cells that were last copied or cut."""

    version: _Version
    """The workbook at that time, with their sheet open."""
    area: Area
    text: str
    """What the page put on the clipboard for them."""
    is_cut: bool

    def for_engine(self) -> Json:
        return {
            "snapshot": b64encode(self.version.snapshot).decode(),
            "sheet": self.version.sheet,
            "area": self.area,
            "is_cut": self.is_cut,
        }


class Workbook:
    """Applies the page's commands to a workbook, and keeps its versions for undo and redo.

    Its methods block, and are for one thread at a time. `state` may be read at any time.
    """

    def __init__(self, params: SheetParams, xlsx: bytes | None) -> None:
        """Opens the workbook, or raises EditRefused."""
        self.state: Json = {}
        self.is_mid_entry = False
        self._view: Json = {}
        self._outlines: list[Json] = []
        self._copied: _Copied | None = None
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
            start: Json = {"xlsx": xlsx and str(path), "sheets": params.sheets, "formats": formats}
            start["counts_from_1904"] = bool(xlsx and counts_from_1904(xlsx))
            self._switch_to(self._version, {"start": start})

    def exchange(self, commands: list[Command], request: ExchangeRequest) -> Json:
        """Applies the commands, and returns the view that the request asks for.

        If a command is refused, the view has the `problem`, and that command's number as `refused`.
        """
        self._corner = {"top": request.top, "left": request.left}
        outcome: Json = {"problem": ""}
        for command in commands:
            self.is_mid_entry = command.is_unfinished
            try:
                self._apply(command)
            except EditRefused as reason:
                problem = f"The change was not made: {reason}."
                outcome = {"problem": problem, "refused": command.number}
        self._show(self._version.sheet if request.peek is None else request.peek)
        sheet = self._view["sheet"]
        found = self._find(sheet, request.find)
        return self._view | outcome | {"outline": self._outlines[sheet], "found": found}

    def _show(self, sheet: int) -> None:
        """Makes the view show this sheet, from the corner that the page asked for."""
        wanted = self._corner | {"sheet": sheet}
        if any(self._view[key] != value for key, value in wanted.items()):
            version = self._version._replace(sheet=sheet)
            with suppress(EditRefused):  # The page then keeps the cells that it has.
                self._view = self._calculate(version, {"with_state": False}).view

    def _find(self, sheet: int, text: str) -> list[str]:
        """Returns the names of a sheet's first cells that show a text, in any case."""
        wanted = text.strip().casefold()
        if not wanted:
            return []
        cells = list(self.state["sheets"].values())[sheet]
        return [name for name, shown in cells.items() if wanted in shown.casefold()][:_MAX_FOUND]

    def _apply(self, command: Command) -> None:
        if command.op == "forget_copy":  # It may come in the middle of an entry, which goes on.
            self._copied = None
            return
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
            case "undo" | "redo" | "cancel" | "finish":
                pass
            case "copy" | "cut":
                version = before if command.sheet is None else before._replace(sheet=command.sheet)
                self._copied = _Copied(version, command.area, command.text, command.op == "cut")
            case "paste" | "paste_values":
                self._paste(command)
            case _:
                self._edit(command, self._past.pop() if continues else before)

    def _paste(self, command: Command) -> None:
        """Pastes the copied cells if the clipboard still holds their text, and else that text."""
        copied = self._copied
        if copied is None or copied.text.splitlines() != command.text.splitlines():
            self._edit(command, self._version)
            return
        self._edit(command, self._version, copied=copied.for_engine())
        self._copied = copied._replace(is_cut=False)  # Cut cells move only once.

    def _edit(self, command: Command, base: _Version, **more: Json) -> None:
        """Applies an edit to the version `base`. A refused edit leaves the workbook at `base`."""
        try:
            self._switch_to(base, {"edit": dict(command) | more})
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
        self._outlines = outcome.outlines
        self.state = outcome.state

    def _calculate(self, base: _Version, job: Json) -> Calculation:
        job = job | self._corner | {"sheet": base.sheet}
        return calculate(job, base.snapshot, self._cpu_seconds)
