"""Where a page finds its screenshots. Each `source` raises OSError for one that is missing."""

import base64
import os
import shutil
from pathlib import Path
from typing import Protocol

from green_service.records.episode import Blob
from green_service.store.folder import RunFolder


class Pictures(Protocol):
    def source(self, folder: RunFolder, blob: Blob) -> str: ...


class Embedded:
    """Each is kept in the page once, under its name."""

    def __init__(self) -> None:
        self.data: dict[str, str] = {}

    def source(self, folder: RunFolder, blob: Blob) -> str:
        if blob not in self.data:
            encoded = base64.b64encode(folder.read_blob(blob)).decode()
            self.data[blob] = f"data:image/png;base64,{encoded}"
        return blob


class Copied:
    """Each is a file in `into`, which pages reach by `prefix`."""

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
        except OSError:  # another file system
            shutil.copyfile(original, copy)
        return self._prefix + copy.name
