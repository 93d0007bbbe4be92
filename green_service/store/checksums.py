"""Checksums that show whether a run's files are still as they were written.

They reveal accidents. They do not stop a forger, who can compute them again.
"""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from green_service.records.damage import Problem
from green_service.store.files import read_in, write_atomically

CHECKSUMS = "checksums.txt"
CHECKSUM_KEY = "checksum"
_LINE = re.compile(
    rb"([0-9a-f]{64})  "
    rb"(steps\.jsonl|(?:task|end|(?:grading|judgement|override)-[1-9]\d{0,8})\.json)\n"
)


def digest(content: bytes) -> str:
    """Returns the SHA-256 of the content, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def with_checksum(record: BaseModel) -> bytes:
    """Returns the record as JSON that holds its own checksum, so that one write replaces both."""
    text = record.model_dump_json(indent=1)
    checksum = _digest_of_fields(json.loads(text))
    return f'{{\n "{CHECKSUM_KEY}": "{checksum}",{text.removeprefix("{")}\n'.encode()


def fails_own_checksum(fields: dict[str, Any]) -> bool:
    """Returns whether a record has changed since `with_checksum`. One with no checksum has not."""
    return CHECKSUM_KEY in fields and fields[CHECKSUM_KEY] != _digest_of_fields(fields)


def update_fields(path: Path, changes: dict[str, Any]) -> None:
    """Changes some fields of a stored record, and keeps what its checksum says about it.

    Only a checksum that was right is renewed. An altered record stays altered, and a record from a
    release that wrote no checksums gets none.
    """
    fields = json.loads(path.read_bytes())
    was_intact = CHECKSUM_KEY in fields and not fails_own_checksum(fields)
    fields |= changes
    if was_intact:
        fields[CHECKSUM_KEY] = _digest_of_fields(fields)
    write_atomically(path, f"{json.dumps(fields, indent=1)}\n".encode(), durable=True)


def problem_with(path: Path, kind: type[BaseModel]) -> Problem | None:
    """Returns what is wrong with a file that `with_checksum` wrote, if anything is."""
    try:
        content = path.read_bytes()
        kind.model_validate_json(content)
    except FileNotFoundError:
        return Problem.MISSING
    except (OSError, ValidationError):
        return Problem.UNREADABLE
    return Problem.ALTERED if fails_own_checksum(json.loads(content)) else None


def _digest_of_fields(fields: dict[str, Any]) -> str:
    others = {name: value for name, value in fields.items() if name != CHECKSUM_KEY}
    return digest(json.dumps(others, sort_keys=True).encode())


class Checksums:
    """An attempt's list of the files written to it, in the format of `sha256sum`.

    The list is also what shows that a judgement or an override has gone missing.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._content = b""
        with suppress(OSError):  # A list that is missing or unreadable lists nothing.
            self._content = read_in(folder, CHECKSUMS)
        lines = [_LINE.fullmatch(line) for line in self._content.splitlines(keepends=True)]
        self.by_name = {line[2].decode(): line[1].decode() for line in lines if line}
        self.has_broken_lines = not all(lines)

    def add(self, *names: str, durable: bool = False) -> None:
        """Lists these files of the folder as they are now. Broken lines stay, to be reported."""
        if self._content and not self._content.endswith(b"\n"):
            self._content += b"\n"
        for name in names:
            self.by_name[name] = digest(read_in(self._folder, name))
            self._content += f"{self.by_name[name]}  {name}\n".encode()
        write_atomically(self._folder / CHECKSUMS, self._content, durable=durable)
