"""Reads a CSV file whose first line names its columns."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

from green_service.tasks.documents import read_text
from webassay.errors import InputError

CSV_SUFFIXES = (".csv", ".tsv")
_DELIMITERS = ",;\t"
"""Spreadsheet programs write semicolons where the comma is the decimal mark."""
_EXCELS_HINT = re.compile(r"sep=[,;\t]\n")


def read_rows(path: Path) -> list[dict[str, str]]:
    """Returns each row's trimmed cells, by their columns' names. Raises InputError."""
    # A blank line takes the hint's place, so that the lines keep their numbers.
    text = read_text(path)
    if hint := _EXCELS_HINT.match(text):
        text = text[hint.end() - 1 :]
    heading = re.sub(r'"[^"]*"', "", text.lstrip().partition("\n")[0])
    delimiter = max(_DELIMITERS, key=heading.count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    names: list[str] = []
    rows = []
    try:
        for line in reader:
            cells = [cell.strip() for cell in line]
            if any(cells) and names:
                rows.append(_by_name(cells, names, delimiter))
            elif any(cells):
                names = _column_names(cells)
    except csv.Error as error:
        raise InputError(
            f"{path}, line {reader.line_num}: this is not valid CSV ({error}). A cell in double "
            "quotes must end with one, and write its own as two."
        ) from None
    except ValueError as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from None
    if not rows:
        raise InputError(f"{path} has no rows. It needs a line of column names, and then the rows.")
    return rows


def _column_names(cells: list[str]) -> list[str]:
    for name, count in Counter(filter(None, cells)).items():
        if count > 1:
            raise ValueError(f"{count} columns are named {name[:80]!r}")
    return cells


def _by_name(cells: list[str], names: list[str], delimiter: str) -> dict[str, str]:
    named = {name: cell for name, cell in zip(names, cells, strict=False) if name}
    if sum(map(bool, cells)) > sum(map(bool, named.values())):
        raise ValueError(
            f"a cell is in no named column. Put double quotes round a cell that holds {delimiter!r}"
        )
    if missing := [name for name in names if name and name not in named]:
        raise ValueError(f"the row ends before the column {missing[0][:80]!r}")
    return named
