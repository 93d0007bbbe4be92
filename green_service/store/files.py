"""Writes and reads single files of a run, in ways that survive a crash or a damaged file."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

Record = TypeVar("Record", bound=BaseModel)


def write_atomically(
    path: Path, content: bytes | Iterable[bytes] | BaseModel, *, durable: bool = False
) -> None:
    """Writes a file so that a reader sees the old content or the new, and never a part.

    With `durable`, the content is on the disk before it replaces the old file.
    """
    if isinstance(content, BaseModel):
        content = content.model_dump_json(indent=1).encode() + b"\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):  # On a read-only disk, this would hide the first error.
            draft.unlink()


def read_record(path: Path, kind: type[Record]) -> Record | None:
    """Returns the record in a JSON file, or None if it is missing, unreadable or cut short."""
    with suppress(OSError, ValidationError):
        return kind.model_validate_json(path.read_bytes())
    return None


def read_in(folder: Path, name: str) -> bytes:
    """Returns the content of a file in a folder, in half the time that a Path of its own takes."""
    with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
        return file.readall()


def listing(folder: Path) -> list[str]:
    """Returns the names in a folder, or none if the folder cannot be read."""
    with suppress(OSError):
        return os.listdir(folder)  # noqa: PTH208  (a Path for each name slows a large run's result)
    return []


def modified_at(path: Path | str) -> float:
    """Returns when a file was last written, or 0 if there is none."""
    with suppress(OSError):
        return os.lstat(path).st_mtime
    return 0


def numbered(names: list[str], pattern: str) -> list[tuple[int, str]]:
    """Returns the names that match, each after the number in the pattern's group, in order."""
    return list(_numbered(tuple(names), pattern))


@lru_cache(maxsize=256)  # Nearly all of a run's attempts hold the same names.
def _numbered(names: tuple[str, ...], pattern: str) -> list[tuple[int, str]]:
    found = (re.fullmatch(pattern, name) for name in names)
    return sorted((int(match[1]), match[0]) for match in found if match)
