"""Packs an application's page files into one zip file, and reads them back.

A task names that file in its site's parameters. So the task's hash covers the pages, they travel to
a worker on another machine, and no verifier or task list is anywhere near the browser.
"""

import hashlib
import io
from pathlib import Path
from uuid import uuid4
from zipfile import BadZipFile, ZipFile, ZipInfo

from green_service.suites.webarena_infinity.applications import MAX_APPLICATION_BYTES, Application
from webassay.errors import InputError


def pack_pages(application: Application, cache: Path) -> Path:
    """Returns the zip file of an application's pages, and writes it if it is missing or damaged."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for path, body in sorted(application.page_files.items()):
            # With no compression and no date, the bytes are the same on every machine.
            archive.writestr(ZipInfo(path), body)
    packed = buffer.getvalue()
    file = cache / f"{application.name}-{hashlib.sha256(packed).hexdigest()[:16]}.zip"
    if not (file.is_file() and file.read_bytes() == packed):
        cache.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(f".{uuid4().hex}")  # No other process may read half a file.
        draft.write_bytes(packed)
        draft.replace(file)
    return file


def read_pages(file: object) -> dict[str, bytes]:
    """Returns the files that `pack_pages` packed, by path. Raises InputError."""
    cure = "To write it again, list the tasks: webassay tasks webarena-infinity"
    try:
        with ZipFile(str(file)) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if "index.html" in archive.namelist() and size <= MAX_APPLICATION_BYTES:
                return {path: archive.read(path) for path in archive.namelist()}
    except (OSError, BadZipFile):
        raise InputError(f"Its pages, {file}, are missing or damaged. {cure}") from None
    raise InputError(f"{file} does not hold an application's pages. {cure}")
