"""Remembers the addresses and the judge that were last typed for each run, across restarts."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import RootModel

from green_service.console.job_request import CONSOLE_FOLDER
from green_service.store.files import read_record, write_atomically

_Fields = RootModel[dict[str, str]]


class RememberedFields:
    """The text of a run's form fields, by name. No key or token is among them.

    They are kept outside the run's folder, which anyone may have written. An address in them was
    typed by the console's user, and so may be sent a key.
    """

    def __init__(self, out: Path, run_id: str) -> None:
        self._file = out / CONSOLE_FOLDER / "fields" / f"{run_id}.json"

    def read(self) -> dict[str, str]:
        """Returns the fields that were filled in."""
        stored = read_record(self._file, _Fields)
        return stored.root if stored else {}

    def update(self, typed: Mapping[str, str]) -> None:
        """Stores these fields over the earlier ones. An empty field is forgotten."""
        merged = self.read() | dict(typed)
        write_atomically(self._file, _Fields({name: text for name, text in merged.items() if text}))

    def forget(self) -> None:
        """Removes all of the run's fields."""
        self._file.unlink(missing_ok=True)
