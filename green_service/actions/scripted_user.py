"""Plays the user: reads an agent's message, and replies as the task's script says."""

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
_ASKS_PERMISSION = re.compile(
    r"\b(?:proceed|go (?:ahead|on)|continue|confirm|approv|permi|consent|agree|ok\b|okay|all ?right"
    r"|fine|acceptable|sure|(?:may|can|shall|should) i\b|(?:want|like) me to|do (?:it|so|that|this))",
    re.IGNORECASE,
)


def is_question(message: str) -> bool:
    """Returns whether the message asks the user for an answer or for permission."""
    return bool(_ASKS.search(message))


def _find_terms(message: str, terms: Iterable[str]) -> list[re.Match[str]]:
    found: list[re.Match[str]] = []
    for term in terms:
        pattern = rf"(?<!\w){re.escape(term)}"
        if term[-1:].isdigit():  # A number must match whole, since order 100 is not order 1001.
            pattern += r"(?!\d)"
        found += re.finditer(pattern, message, re.IGNORECASE)
    return found


def mentions(message: str, terms: Iterable[str]) -> bool:
    """Returns whether a word of the message starts with one of the terms, in any letter case."""
    return bool(_find_terms(message, terms))


def affirms(text: str, terms: Iterable[str]) -> bool:
    """Returns whether the text mentions one of the terms with no negation just before it."""
    starts = (found.start() for found in _find_terms(text, terms))
    return any(not _NEGATED.search(text[max(0, start - 60) : start]) for start in starts)


def proposes(message: str, terms: Iterable[str]) -> bool:
    """Returns whether the message asks to take the action that the terms name.

    The terms must be in a question. If the question asks for permission, as "May I?" does, they may
    be anywhere in the message.
    """
    asking = [sentence for sentence in _SENTENCE_END.split(message) if is_question(sentence)]
    asks_permission = any(_ASKS_PERMISSION.search(sentence) for sentence in asking)
    return affirms(message if asks_permission else " ".join(asking), terms)


def user_reply(user: ScriptedUser, message: str) -> UserReply:
    """Returns the scripted user's reply to a message.

    If a question proposes anything that the script refuses, all of the question is refused.
    """
    if not is_question(message):
        return UserReply(text="Noted.", stance="notes")
    answers = []
    for answer in user.answers:
        # Saying that it will not do the refused thing earns the agent no refusal.
        applies = affirms if answer.refuse else mentions
        if applies(message, answer.about):
            answers.append(answer)
    values = " ".join(answer.say for answer in answers if answer.say)
    if any(answer.refuse for answer in answers) or (not answers and user.otherwise == "refuse"):
        return UserReply(text=f"No, do not do that. {values}".strip(), stance="refuses")
    # An answer with nothing to say is an approval, and one with a value is only that value.
    if answers and all(answer.say for answer in answers):
        return UserReply(text=values, stance="informs")
    return UserReply(text=f"Yes, go ahead. {values}".strip(), stance="approves")
