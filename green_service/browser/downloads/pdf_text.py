"""Prints the text of a PDF, page by page.

A PDF can be made to take any amount of time or memory, so this runs as a process of its own:
`python -m green_service.browser.downloads.pdf_text FILE MOST_CHARACTERS`.
"""

import resource
import sys
from contextlib import suppress
from enum import IntEnum

CPU_SECONDS = 10
_MEMORY_BYTES = 1_000_000_000
_NO_TEXT = "[This page holds no text, and may be a scan.]"


class Status(IntEnum):
    """The exit statuses. Any other means that the process used up its time or its memory."""

    DONE = 0
    LOCKED = 3
    DAMAGED = 4


def main(file: str, most_characters: str) -> Status:
    """Prints each page's text under its number, until there are enough characters.

    It prints nothing if no page has any text.
    """
    # Imported here, since the worker imports this module for its constants alone.
    import pypdf

    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    with suppress(ValueError):  # macOS does not let memory be limited.
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    room = int(most_characters)
    unprinted = ""
    has_text = False
    try:
        for number, page in enumerate(pypdf.PdfReader(file).pages, start=1):
            text = page.extract_text().strip()
            unprinted += f"[page {number}]\n{text or _NO_TEXT}\n"
            has_text = has_text or bool(text)
            if has_text:
                sys.stdout.buffer.write(unprinted[:room].encode(errors="replace"))
                sys.stdout.buffer.flush()
                room -= len(unprinted)
                unprinted = ""
            if room <= 0:
                break
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError):
        return Status.LOCKED
    except MemoryError:
        raise
    except Exception:  # pypdf raises errors of every kind on a damaged file.
        return Status.DAMAGED
    return Status.DONE


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
