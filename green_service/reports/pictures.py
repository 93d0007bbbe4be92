"""The ways in which a page can get its screenshots: embedded in it, or copied beside it."""

import base64
import os
import shutil
from pathlib import Path
from typing import Protocol

from green_service.records.episode import Blob
from green_service.store.folder import RunFolder


class Pictures(Protocol):
    """Makes stored pictures available to a page."""

    def source(self, folder: RunFolder, blob: Blob) -> str:
        """Returns what the page calls the picture. Raises OSError if it is missing."""


class Embedded:
    """Collects pictures for the page to hold, each of them once, under its blob's name."""

    def __init__(self) -> None:
        self.data: dict[str, str] = {}

    def source(self, folder: RunFolder, blob: Blob) -> str:
        if blob not in self.data:
            encoded = base64.b64encode(folder.read_blob(blob)).decode()
            self.data[blob] = f"data:image/png;base64,{encoded}"
        return blob


class Copied:
    """Copies pictures into a folder, which pages reach by `prefix`."""

    def __init__(self, into: Path, prefix: str = "") -> None:
        self._into = into
        self._prefix = prefix

    def source(self, folder: RunFolder, blob: Blob) -> str:
        original = folder.blob_path(blob)
        copy = self._into / f"{original.stem}.png"
        try:
            os.link(original, copy)
        except FileExistsError:
            pass
        except OSError:  # A link cannot cross file systems.
            shutil.copyfile(original, copy)
        return self._prefix + copy.name
