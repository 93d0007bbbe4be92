"""Prints the text of a PDF, page by page.

A PDF can be made to take any amount of time or memory, so this runs as a process of its own:
`python -m green_service.browser.downloads.pdf_text FILE MOST_CHARACTERS`.
"""

import os
import resource
import sys
from contextlib import suppress
from enum import IntEnum

CPU_SECONDS = 15
_MEMORY_BYTES = 1_000_000_000


class Status(IntEnum):
    """The exit statuses. Any other means that the process used up its time or its memory."""

    DONE = 0
    LOCKED = 3
    DAMAGED = 4


def main(file: str, most_characters: str) -> Status:
    """Prints each page that has text under its number, until there are enough characters."""
    # Imported here, since the worker imports this module for its constants alone.
    import pypdf

    os.nice(10)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    with suppress(ValueError):  # macOS does not let memory be limited.
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    room = int(most_characters)
    try:
        for number, page in enumerate(pypdf.PdfReader(file).pages, start=1):
            if text := page.extract_text().strip():
                printed = f"[page {number}]\n{text}\n"[:room]
                sys.stdout.buffer.write(printed.encode(errors="replace"))
                sys.stdout.buffer.flush()
                room -= len(printed)
            if not room:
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
