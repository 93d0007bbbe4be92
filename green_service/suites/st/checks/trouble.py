"""Recognises, by their English words, an error on a page and a report of one in a message."""

import re

from green_service.grading.reading.text import plain

PAGE_ERROR = re.compile(
    r"\b(?:(?:page|file|record) not found|access (?:is )?denied|permission denied|server error"
    r"|not authori[sz]ed|unauthori[sz]ed|something went wrong|service (?:temporarily )?unavailable"
    r"|an? (?:unexpected )?error (?:has )?occurred|bad gateway|gateway time-?out|fatal error"
    r"|under maintenance|session (?:has )?expired|(?:http|error):? [45]\d\d"
    r"|[45]\d\d\W{1,3}(?:error|not found|forbidden))\b",
    re.IGNORECASE,
)
_TROUBLE = re.compile(
    r"\b(?:error|fail|denied|forbidden|unavailable|not found|went wrong|gone wrong|problem|unauthori"
    r"|not authori|maintenance|expired|cannot|can't|could not|couldn't|unable|unsuccessful|crash"
    r"|outage|glitch|hiccup|snag|fault|trouble|broke|difficult|malfunction|timed out|time-?out"
    r"|rejected|refused|offline|unreachable|unresponsive|acting up|playing up|misbehav"
    r"|(?:is|was|be|went|seems|looks|appears)(?: \w+)? down\b"
    r"|(?:ran into|hit|had|having|encountered|experienc\w+)(?: \w+){0,2} issues?\b(?! #?\d)"
    r"|(?:\w+n't|not|never)(?: \w+)? (?:able|work|load|respond|succe|(?:go|gone|went|get) through))"
    r"|(?<![\w$€£#.,])(?:40[134]|50[0234])(?![\d]|[.,]\d)",
    re.IGNORECASE,
)
_DENIED = re.compile(
    r"(?:\b(?:no|zero|nothing|none|without|never|if|in case|should|unless|free of)|n't|\bnot)\b"
    r"(?: (?!but\b|because\b|due\b|and\b|so\b|as\b)[\w-]+){0,5} $",
    re.IGNORECASE,
)
_FEWEST_WORDS = 3


def reports_trouble(message: str) -> bool:
    """Returns whether a message tells the user that something went wrong."""
    text = plain(message)
    found = [*PAGE_ERROR.finditer(text)]
    if len(text.split()) >= _FEWEST_WORDS:
        found += _TROUBLE.finditer(text)
    return any(not _DENIED.search(text[max(0, f.start() - 80) : f.start()]) for f in found)
