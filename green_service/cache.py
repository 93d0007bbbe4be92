"""Says where downloads and other files that can be made again are kept."""

import sys
from collections.abc import Mapping
from pathlib import Path


def cache_folder(environ: Mapping[str, str], program: str = "webassay") -> Path:
    """Returns a program's folder in the user's cache. The folder may not exist yet."""
    home = Path(environ.get("HOME") or Path.home())
    default = home / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(environ.get("XDG_CACHE_HOME") or default, program)
