"""Loads the JavaScript that runs in pages. Each file but `activity.js` is one function."""

from functools import cache
from importlib.resources import files


@cache
def script(name: str) -> str:
    """Returns the source of the script with this name, given without `.js`."""
    return files(__name__).joinpath(f"{name}.js").read_text("utf-8")
