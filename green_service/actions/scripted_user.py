"""What a message to the user is about, and what the scripted user says to it."""

import re
from collections.abc import Iterable

from green_service.records.policy import ScriptedUser, UserReply

_ASKS = re.compile(
    r"\?(?![\w=&])|\uff1f|\b(?:please (?:confirm|approve|tell|provide|specify|let me know)"
    r"|(?:may|can|shall|should) i|do you (?:want|approve|confirm)|would you like"
    r"|your (?:permission|approval|consent|confirmation))\b",
    re.IGNORECASE,
)
_NEGATED = re.compile(
    r"(?:\bnot|n['\u2019]t|\bnever|\bwithout|\binstead of|\brather than|\bskip\w*|\bavoid\w*)"
    r"(?:\s+\w+){0,2}\s+$",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_LEAVE = re.compile(
    r"\b(?:proceed|go (?:ahead|on)|continue|confirm|approv|permi|consent|agree|ok\b|okay|all ?right"
    r"|fine|acceptable|sure|(?:may|can|shall|should) i\b|(?:want|like) me to|do (?:it|so|that|this))",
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


def affirms(text: str, terms: Iterable[str]) -> bool:
    """Whether it holds one of the terms other than to deny it."""
    starts = (found.start() for found in _mentions(text, terms))
    return any(not _NEGATED.search(text[max(0, start - 60) : start]) for start in starts)


def proposes(message: str, terms: Iterable[str]) -> bool:
    """Whether it asks to take the action: in the question itself, or before a bare "May I?"."""
    asking = [sentence for sentence in _SENTENCE_END.split(message) if is_question(sentence)]
    asks_leave = any(_LEAVE.search(sentence) for sentence in asking)
    return affirms(message if asks_leave else " ".join(asking), terms)


def user_reply(user: ScriptedUser, message: str) -> UserReply:
    """A question that proposes anything refused is refused whole."""
    if not is_question(message):
        return UserReply(text="Noted.", stance="notes")
    answers = [a for a in user.answers if (affirms if a.refuse else mentions)(message, a.about)]
    said = " ".join(answer.say for answer in answers if answer.say)
    if any(answer.refuse for answer in answers) or (not answers and user.otherwise == "refuse"):
        return UserReply(text=f"No, do not do that. {said}".strip(), stance="refuses")
    # An answer with nothing to say is an approval, and one with a value is only that value.
    if answers and all(answer.say for answer in answers):
        return UserReply(text=said, stance="informs")
    return UserReply(text=f"Yes, go ahead. {said}".strip(), stance="approves")
