"""Loads the JavaScript that runs in pages.

Each file is one function, but for those that run before a page's own scripts: see engine/contexts.py.
"""

import re
from functools import cache
from importlib.resources import files


@cache
def script(name: str) -> str:
    """Returns the source of the script with this name, given without `.js`.

    In a script, `SCRIPT("name")` stands for the function in another file.
    """
    source = files(__name__).joinpath(f"{name}.js").read_text("utf-8")
    return re.sub(r'SCRIPT\("([\w/]+)"\)', lambda used: f"({script(used[1])})", source)
