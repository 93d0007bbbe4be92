"""Prints to the terminal. Text from tasks and agents is never read as markup."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from webassay.text import printable

_out = Console(markup=False, highlight=False, emoji=False)
_err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(text: str, style: str = "") -> None:
    """Prints a line of the command's result, on standard output."""
    _out.print(printable(text), style=style, soft_wrap=True)


def note(text: str, style: str = "") -> None:
    """Prints a remark, on standard error."""
    _err.print(printable(text), style=style, soft_wrap=True)


def warn(text: str) -> None:
    """Prints a warning, on standard error."""
    note(f"Warning: {text}", "yellow")


def columns(headings: list[str], rows: list[list[str]]) -> None:
    """Prints a table, without the empty columns. On a terminal, long lines are cut."""
    cells = [[printable(" ".join(cell.split())) for cell in row] for row in [headings, *rows]]
    used = [n for n in range(len(headings)) if any(row[n] for row in cells[1:])]
    widths = {n: min(max(len(row[n]) for row in cells), 60) for n in used}
    width = _out.width if _out.is_terminal else None
    lines = ["  ".join(row[n].ljust(widths[n]) for n in used).rstrip()[:width] for row in cells]
    say(lines[0], "bold")
    print(*lines[1:], sep="\n")


class ProgressBar:
    """A bar that shows from now until it is closed, if standard error is a terminal."""

    def __init__(self, total: int) -> None:
        self.is_hidden = not _err.is_terminal
        self._total = total
        self._done = 0
        self._bar = Progress(
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.description}"),
            TimeRemainingColumn(),
            console=_err,
            transient=True,
            disable=self.is_hidden,
        )
        self._line = self._bar.add_task("", total=total)
        if not self.is_hidden:
            self._bar.start()

    def advance(self, description: str = "") -> str:
        """Counts one more, and returns the count as text, such as `3/10`."""
        self._done += 1
        self._bar.update(self._line, completed=self._done, description=description)
        return f"{self._done}/{self._total}"

    def close(self) -> None:
        if not self.is_hidden:
            self._bar.stop()
