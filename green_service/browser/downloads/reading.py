"""Carries out `read_download`: gives the agent a downloaded text, CSV or PDF file, part by part."""

import asyncio
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from pydantic import JsonValue

from green_service.browser.compat import fibers
from green_service.browser.downloads import pdf_text
from green_service.browser.downloads.decoding import decode
from green_service.browser.engine.tabs import MAX_DOWNLOAD_BYTES
from webassay.clock import running_timeout
from webassay.errors import ActionError
from webassay.protocol import NAME_CAP, DownloadText
from webassay.redaction import Redactor
from webassay.text import clip, counted

PART_CHARACTERS = 10_000
MOST_CHARACTERS = 500_000
_READ_CHARACTERS = MOST_CHARACTERS + PART_CHARACTERS
"""More is read than is given, so that a secret which lies across the cut is still recognised."""
_LONGEST_CHARACTER_BYTES = 4
_PDF_SECONDS = 60
"""On a busy machine, the PDF's process may take this long to use its CPU time."""


class DownloadReader:
    """Reads one episode's downloads. `files` says where each lies, and grows as they arrive."""

    def __init__(self, files: Mapping[str, Path], redactor: Redactor) -> None:
        self._files = files
        self._redactor = redactor
        self._parts: dict[Path, list[str]] = {}

    def read(self, name: str, part: int = 1) -> DownloadText:
        """Returns a part of the download of that name, less secrets. Raises ActionError."""
        # The agent knows each file by the name that it was told.
        files = {clip(self._redactor.hide(n), NAME_CAP): file for n, file in self._files.items()}
        if name not in files:
            known = ", ".join(map(repr, files)) or "none"
            raise ActionError(f"No download is named {clip(name, NAME_CAP)!r}. There are: {known}.")
        file = files[name]
        if file not in self._parts:
            self._parts[file] = _split(self._text_of(file))
        parts = self._parts[file]
        if not 1 <= part <= len(parts):
            raise ActionError(f"{name!r} has {counted(len(parts), 'part')}, counted from 1.")
        return DownloadText(name=name, part=part, parts=len(parts), text=parts[part - 1])

    def evidence(self, name: str) -> JsonValue:
        """Returns a download's `text` for a check, with the `problem` if that is not all of it."""
        try:
            text, problem = self._read_file(self._files[name])
        except ActionError as error:
            return {"problem": str(error)}
        return {"text": text, "problem": problem} if problem else {"text": text}

    def _text_of(self, file: Path) -> str:
        text, problem = self._read_file(file)
        return f"{text}\n[cut: {problem}]" if problem else text

    def _read_file(self, file: Path) -> tuple[str, str]:
        """Returns a file's text, and why the rest of it is missing, if any is."""
        size = file.stat().st_size
        if size > MAX_DOWNLOAD_BYTES:
            raise ActionError(
                f"That file is over {MAX_DOWNLOAD_BYTES // 10**6} MB, and is not read."
            )
        with file.open("rb") as opened:
            start = opened.read(_READ_CHARACTERS * _LONGEST_CHARACTER_BYTES)
        if start.lstrip().startswith(b"%PDF-"):
            text, problem = fibers.wait(_read_pdf(file))
        else:
            text, problem = decode(start, is_whole=len(start) == size), ""
        hidden = self._redactor.hide(text[:_READ_CHARACTERS])
        if max(len(text), len(hidden)) > MOST_CHARACTERS:
            problem = f"only the first {MOST_CHARACTERS} characters of a file can be read"
        return hidden[:MOST_CHARACTERS], problem


def _split(text: str) -> list[str]:
    """Cuts a text into parts, each at the end of a line if there is one near."""
    parts = []
    while len(text) > PART_CHARACTERS:
        end = text.rfind("\n", PART_CHARACTERS // 2, PART_CHARACTERS) + 1 or PART_CHARACTERS
        parts.append(text[:end])
        text = text[end:]
    return [*parts, text]


async def _read_pdf(file: Path) -> tuple[str, str]:
    """Returns as much of a PDF's text as could be read, and why not more. Raises ActionError."""
    # -P keeps the working folder's files from being imported.
    command = [sys.executable, "-P", "-m", pdf_text.__name__, str(file), str(_READ_CHARACTERS)]
    process = await asyncio.create_subprocess_exec(
        *command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL
    )
    output = asyncio.ensure_future(process.communicate())
    try:
        async with running_timeout(_PDF_SECONDS):
            await asyncio.shield(output)
    except TimeoutError:
        with suppress(ProcessLookupError):  # It ended just now.
            process.kill()
    text = (await output)[0].decode(errors="replace")
    match process.returncode:
        case pdf_text.Status.DONE if text:
            return text, ""
        case pdf_text.Status.DONE:
            problem = "it holds no text, and may be a scan"
        case pdf_text.Status.LOCKED:
            problem = "it is encrypted"
        case pdf_text.Status.DAMAGED:
            problem = "it is damaged"
        case _:
            problem = "it takes too much time or memory"
    if not text:
        raise ActionError(f"That PDF cannot be read: {problem}.")
    return text.removesuffix("\n"), f"the rest cannot be read: {problem}"
