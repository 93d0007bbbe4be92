"""Checks where a page or an export may be written, and writes it there."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from green_service.store.files import write_atomically
from webassay.errors import InputError

_RECORDS = {
    "plan.json",
    "status.json",
    "result.json",
    "progress.json",
    "judging.json",
    ".lock",
    "episodes",
    "blobs",
}


def check_output(output: Path, *, is_folder: bool = False) -> None:
    """Raises InputError unless writing there leaves every run's records as they are."""
    target = Path(os.path.realpath(output))
    try:
        for path in (target, *target.parents):
            if path.name.lower() in _RECORDS and (path.parent / "plan.json").is_file():
                raise InputError(
                    f"{output} is part of the record of the run in {path.parent}. "
                    "Choose another --output."
                )
        if is_folder and (target / "plan.json").is_file():
            raise InputError(f"{output} is a run's own folder. Choose another --output.")
        if target.exists() and target.is_dir() != is_folder:
            found, needed = ("file", "folder") if is_folder else ("folder", "file")
            raise InputError(f"{output} is a {found}, and --output must name a {needed}.")
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}.") from None


def write_file(output: Path, content: bytes | Iterable[bytes]) -> None:
    """Writes a file atomically, or straight into a pipe or a device."""
    if output.exists() and not output.is_file():  # A pipe or a device must not be replaced.
        with output.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
    else:
        write_atomically(output.resolve(), content)


@contextmanager
def writing_to(output: Path) -> Iterator[None]:
    """Turns a failure to write into an InputError."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {output}: {error.strerror or error}. Choose another --output."
        ) from None
