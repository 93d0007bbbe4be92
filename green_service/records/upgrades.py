"""Works out the fields that a record from release 0.1.0 lacks, from the text that it stored.

This is the only place that reads the words of our own messages. The words here are that release's,
so they must stay as they are when a message is reworded.
"""

import re

_SITE_DOWN = re.compile(r"net::ERR_|^goto: .*Timeout|answered HTTP 5\d\d|^The site \S+ went down")


def site_was_down(detail: str) -> bool:
    """Returns `End.site_down` for an environment fault with this detail."""
    return bool(_SITE_DOWN.search(detail))


def body_was_cut(body: str) -> bool:
    """Returns `body_is_cut` for a recorded request with this body."""
    return body.endswith(" characters in all]")
