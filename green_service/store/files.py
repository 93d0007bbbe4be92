"""Writing and reading a run's files, so that a crash or damage costs no more than it must."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

Record = TypeVar("Record", bound=BaseModel)


def write_atomically(path: Path, content: bytes | BaseModel, *, durable: bool = False) -> None:
    """A reader sees the old file or the new one, never a part."""
    if isinstance(content, BaseModel):
        content = content.model_dump_json(indent=1).encode() + b"\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):  # On a read-only disk, this would hide the first error.
            draft.unlink()


def read_record(path: Path, kind: type[Record]) -> Record | None:
    """None for a record that is missing, unreadable or cut short."""
    with suppress(OSError, ValidationError):
        return kind.model_validate_json(path.read_bytes())
    return None


def listing(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)  # noqa: PTH208  (a Path for each name slows a large run's result)
    return []


def numbered(names: list[str], pattern: str) -> list[tuple[int, str]]:
    found = (re.fullmatch(pattern, name) for name in names)
    return sorted((int(match[1]), match[0]) for match in found if match)
