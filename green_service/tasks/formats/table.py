"""Reads a CSV file of tasks: a row for each task, and a column for each field or check."""

import re
from pathlib import Path
from typing import Any

import yaml

from green_service.grading.checks import CHECKS
from green_service.tasks.documents import parse_yaml
from green_service.tasks.entries import Fields
from green_service.tasks.spreadsheets import read_rows
from webassay.errors import InputError

_STRUCTURED = {
    *("site_params", "setup", "checks", "policies", "user", "viewport", "basic_auth", "headers"),
    *("secrets", "vars"),
}
"""The fields whose cells are YAML or JSON."""
_LISTS = {"solution", "careless", "rubrics", "attachments", "allowed_origins"}
"""The fields whose cells have an item on each line, unless they are written as a list."""
_TEXTS = {"goal", "id", "note", "reference_answer", "start_url"}
_LOOKS_STRUCTURED = re.compile(r"\[.*\]|\{(?!\{).*:.*\}|- .*", re.DOTALL)


def read_table(path: Path) -> list[Fields]:
    """Returns the entries of the native format that a CSV file stands for. Raises InputError."""
    entries = []
    for number, row in enumerate(read_rows(path), start=1):
        cells = {name.lower().replace(" ", "_"): cell for name, cell in row.items()}
        if "goal" not in cells:
            raise InputError(
                f"{path} has no column named goal, but: {', '.join(map(repr, row))[:300]}. "
                "To make a task of each row, name the file under `cases` in a task file."
            )
        entry: Fields = {}
        checks = []
        for name, cell in ((name, cell) for name, cell in cells.items() if cell):
            try:
                value = _cell_value(name, cell)
            except (yaml.YAMLError, ValueError):
                raise InputError(
                    f"{path}: task {number}: {name}: the cell is not valid YAML or JSON. "
                    "To list several, start each line with '- '."
                ) from None
            if name == "checks":
                checks += value if isinstance(value, list) else [value]
            elif name in CHECKS:
                checks.append({name: value})
            else:
                entry[name] = value
        entries.append(entry | {"checks": checks})
    return entries


def _cell_value(name: str, cell: str) -> Any:
    if name in _TEXTS or name in ("response_match", "element_exists"):
        return cell
    is_one_object = name in _LISTS and cell.startswith("{")  # A reply may be JSON.
    if name in _STRUCTURED or (_LOOKS_STRUCTURED.fullmatch(cell) and not is_one_object):
        return parse_yaml(cell)
    return [line.strip() for line in cell.splitlines() if line.strip()] if name in _LISTS else cell
