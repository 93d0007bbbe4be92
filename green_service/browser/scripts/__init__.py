"""Loads the JavaScript that runs in pages.

Each file is one function, but for those that run before a page's own scripts: see engine/contexts.py.
"""

from functools import cache
from importlib.resources import files


@cache
def script(name: str) -> str:
    """Returns the source of the script with this name, given without `.js`."""
    return files(__name__).joinpath(f"{name}.js").read_text("utf-8")
