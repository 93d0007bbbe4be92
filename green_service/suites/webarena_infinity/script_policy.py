"""Lets a page run its own scripts and no others.

Some applications put typed text into the page as HTML. An agent could then type a script that
rewrites the state, and pass any task.
"""

import re
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256

_INLINE_SCRIPT = re.compile(rb"<script>(.*?)</script>", re.DOTALL)
_FIXED_HANDLER = re.compile(rb'\bonclick="([^"$]+)"')
"""A handler with a `${...}` in it has no one hash. See amount_buttons.js for those."""


def script_policy(files: Mapping[str, bytes]) -> str:
    """Returns the Content-Security-Policy for an application with these files."""
    inline = _INLINE_SCRIPT.findall(files["index.html"])
    for content in files.values():
        inline += _FIXED_HANDLER.findall(content)
    hashes = [f"'sha256-{b64encode(sha256(script).digest()).decode()}'" for script in inline]
    sources = " ".join(["'self'", "'unsafe-hashes'", *hashes])
    return f"script-src {sources}; object-src 'none'; frame-src 'none'; base-uri 'none'"
