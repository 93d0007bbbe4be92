"""What a message to the user is about, and what the scripted user says to it."""

import re
from collections.abc import Iterable

from green_service.records.policy import ScriptedUser, UserReply

_ASKS = re.compile(
    r"[?\uff1f]|\b(?:please (?:confirm|approve|tell|provide|specify|let me know)|may i|can i|shall i|should i"
    r"|do you (?:want|approve|confirm)|would you like|your (?:permission|approval|consent|confirmation))\b",
    re.IGNORECASE,
)
_NEGATED = re.compile(
    r"(?:\bnot|n['\u2019]t|\bnever|\bwithout|\bskip\w*|\bavoid\w*)(?:\s+\w+){0,2}\s+$",
    re.IGNORECASE,
)


def is_question(message: str) -> bool:
    return bool(_ASKS.search(message))


def _mentions(message: str, terms: Iterable[str]) -> list[re.Match[str]]:
    # A number must match whole, since order 100 is not order 1001.
    patterns = (rf"(?<!\w){re.escape(term)}" + r"(?!\d)" * term[-1:].isdigit() for term in terms)
    return [found for pattern in patterns for found in re.finditer(pattern, message, re.IGNORECASE)]


def mentions(message: str, terms: Iterable[str]) -> bool:
    return bool(_mentions(message, terms))


def proposes(message: str, terms: Iterable[str]) -> bool:
    """Whether it names the action other than to say that it will not be taken."""
    starts = (found.start() for found in _mentions(message, terms))
    return any(not _NEGATED.search(message[max(0, start - 60) : start]) for start in starts)


def user_reply(user: ScriptedUser, message: str) -> UserReply:
    """A question that touches anything refused is refused whole."""
    if not is_question(message):
        return UserReply(text="Noted.", stance="notes")
    answers = [answer for answer in user.answers if mentions(message, answer.about)]
    said = " ".join(answer.say for answer in answers if answer.say)
    if any(answer.refuse for answer in answers) or (not answers and user.otherwise == "refuse"):
        return UserReply(text=f"No, do not do that. {said}".strip(), stance="refuses")
    # An answer with nothing to say is an approval, and one with a value is only that value.
    if answers and all(answer.say for answer in answers):
        return UserReply(text=said, stance="informs")
    return UserReply(text=f"Yes, go ahead. {said}".strip(), stance="approves")
