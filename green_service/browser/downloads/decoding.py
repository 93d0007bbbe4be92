"""Turns the bytes of a text file, whose encoding nobody has named, into text."""

import codecs
import re

from webassay.errors import ActionError

_MARKS = {
    # UTF-32 comes first, since one of its marks begins with one of UTF-16's.
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}
_BINARY = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_NOT_ASCII = re.compile("[^\x00-\x7f]")
_GUESSED = "[This file is not UTF-8. It was read as Windows-1252, so some letters may be wrong.]"


def decode(content: bytes, *, is_whole: bool = True) -> str:
    """Returns the text in a file, or in its first bytes. Raises ActionError if it is not text."""
    marked = next((name for name, marks in _MARKS.items() if content.startswith(marks)), None)
    # Unless they are the whole file, the bytes may end in the middle of a character.
    decoder = codecs.getincrementaldecoder(marked or "utf-8")(errors="replace")
    text = decoder.decode(content, final=is_whole)
    if not marked and _is_garbled(text, content):
        # Spreadsheet programs still write this encoding.
        text = f"{_GUESSED}\n{content.decode('cp1252', errors='replace')}"
    if _BINARY.search(text):
        raise ActionError("That file is not text, CSV or PDF, which are all that can be read.")
    return text.replace("\r\n", "\n")


def _is_garbled(text: str, content: bytes) -> bool:
    """Returns whether UTF-8 failed on most of what is not ASCII, and not just on a stray byte."""
    replacement = "\N{REPLACEMENT CHARACTER}"
    failures = text.count(replacement) - content.count(replacement.encode())
    return failures > len(_NOT_ASCII.findall(text)) / 2
