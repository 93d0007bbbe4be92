"""Gets a workbook's file, and refuses one that is too large or is no workbook."""

import base64
import io
import re
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from green_service.suites.sheets.site.download import download
from green_service.suites.sheets.site.params import SheetParams
from webassay.errors import InputError

MAX_FILE_BYTES = 10_000_000
MAX_UNZIPPED_BYTES = 100_000_000

_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"
_DATE_1904 = re.compile(rb"""\bdate1904\s*=\s*["'](1|true)["']""")


def read_xlsx(params: SheetParams) -> bytes | None:
    """Returns the bytes of the file that the parameters name, or None if they name none.

    An InputError's message is a bare reason, which the caller puts in a sentence.
    """
    if params.url:
        content = download(params.url, MAX_FILE_BYTES)
    elif params.xlsx is not None:
        content = _from_path(Path(params.xlsx))
    elif params.xlsx_base64 is not None:
        content = _from_base64(params.xlsx_base64)
    else:
        return None
    _check_file(content)
    return content


def counts_from_1904(content: bytes) -> bool:
    """Returns whether a file from `read_xlsx` counts its dates from 1904, as old Macs did."""
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            return bool(_DATE_1904.search(archive.read("xl/workbook.xml")))
    except (BadZipFile, EOFError, NotImplementedError, RuntimeError, zlib.error):
        raise InputError("it is damaged") from None


def _from_path(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError("there is no such file")
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror})") from None


def _from_base64(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise InputError("it is not valid base64") from None


def _check_file(content: bytes) -> None:
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"it is over {MAX_FILE_BYTES:,} bytes")
    if content.startswith(_OLD_OR_ENCRYPTED):
        raise InputError("it is an .xls file or has a password; save it as a plain .xlsx")
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    except (BadZipFile, ValueError, NotImplementedError):
        sizes = {}
    if "xl/workbook.xml" not in sizes:
        raise InputError("it is not an .xlsx file")
    # An archive that lies about its sizes meets the engine's memory limit instead.
    if sum(sizes.values()) > MAX_UNZIPPED_BYTES:
        raise InputError(f"it is over {MAX_UNZIPPED_BYTES:,} bytes when unzipped")
