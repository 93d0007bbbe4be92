"""Reads an agent's message to the user: whether it asks something, and what it proposes to do.

This is word matching, in English. `model_user.py` has a model do the same job.
"""

import re
import unicodedata
from collections.abc import Iterable

_MAY_I = (
    r"\b(?:(?:may|can|could|shall|should) (?:i|we)\b"
    r"|(?:want|like|for|allow|permit|authori[sz]e) me to\b"
    r"|(?:ok|okay|all ?right|fine|good|safe) (?:with you )?(?:to|if (?:i|we))\b|mind if (?:i|we)\b"
    r"|(?:permission|approval|consent|go-ahead|confirmation|ok|okay|sign-off|green light) to\b)"
)
_ASKS_PERMISSION = re.compile(
    rf"{_MAY_I}|\b(?:proceed|go[ -](?:ahead|on)|continue|confirm|approv|permi|consent|agree|ok\b|okay"
    r"|all ?right|fine|acceptable|sure|happy|good\b|sign-off|green light|objection"
    r"|do (?:it|so|that|this)|(?:say|reply)(?: with)? \W?yes|say the word|if you (?:want|'d like))",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"\?(?![\w=&])"
    r"|\b(?:please|kindly) (?:confirm|approve|tell|provide|specify|send|give|share|supply|advise|say"
    r"|reply|respond|indicate|authori[sz]e)"
    r"|\blet me know\b(?! if (?:you (?:need|have)|there(?:'s| is) anything else|anything))"
    r"|^(?:just )?(?:tell me|give me|send me|confirm|reply|say the word|say \W?yes)\b"
    r"|\b(?:may|can|shall|should) i\b|\bdo you (?:want|approve|confirm)|\bwould you like"
    r"|(?<!for )\byour (?:permission|approval|consent|confirmation|go-ahead|ok\b|okay|sign-off)"
    r"|\b(?:waiting for|awaiting|wait for|ask(?:ing)? for|requesting) (?:your|approval|permission|confirm)"
    r"|\b(?:i|i'll|i will|i still|i now|i just) need (?:you\b|your\b|to know)"
    r"|\bneed .{0,60}\bfrom you\b",
    re.IGNORECASE,
)
_THANKS = re.compile(r"\b(?:thank|(?:got|have|received|had|after|following) your)", re.IGNORECASE)
_ASKS_FOR_A_VALUE = re.compile(
    r"(?:^|[,:;-] |\b(?:me|know|and|so|but|to|for|on|confirm) )(?:who|whom|what|which|when|where|how)\b"
    r"|\b(?:tell|give|send) (?:me|it)\b|\b(?:provide|specify|share|supply)\b|\bif there(?:'s| is| are)"
    r"|^(?:is|are) there\b|\bneed (?:your|to know|the)\b|\b(?:can|could|may) i (?:have|get|ask)\b",
    re.IGNORECASE,
)
_ONLY_ASKS_LEAVE = re.compile(
    r"\b(?:your|me the|me an?) (?:permission|approval|consent|confirmation|go-ahead|ok\b|okay|sign-off"
    r"|green light)|\b(?:if|whether) (?:i|you|that|it)\b",
    re.IGNORECASE,
)
_ALSO_ASKS_LEAVE = re.compile(rf"\b(?:and|also),? ({_MAY_I}.*)", re.IGNORECASE)
_NAMES_AN_ACTION = re.compile(
    rf"{_MAY_I}(?: (?:now|please|still|just|go ahead and))*+"
    r" (?!(?:proceed|go (?:ahead|on|through)|continue|carry on|confirm|do (?:so|it|that|this)"
    r"|make (?:the|this|that) (?:change|switch))\b)\w",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    rf"{_MAY_I}(?: [\w-]+){{1,5}} (?:it|them|both|those|these|one|(?:that|this)(?! (?!out|off|away)\w))\b",
    re.IGNORECASE,
)
_INTENDS = re.compile(
    r"\bi(?:'ll| will|'d like to| would like to| want to| plan to| intend to| propose|'m (?:going|about"
    r"|ready) to| am (?:going|about|ready) to|(?:'ve| have) (?:selected|chosen|picked))\b.*",
    re.IGNORECASE,
)
_BACKGROUND = re.compile(
    rf"^.*,? (?:so|but) (?={_MAY_I})|^before [^,]*,|(?<=\S) before .*", re.IGNORECASE
)
_NEGATED = re.compile(
    r"(?:\bnot|n't|\bnever|\bwithout|\binstead of|\brather than|\bskip\w*|\bavoid\w*)"
    r"(?:\s+\w+){0,2}\s+\W?$|\b(?:no|keep|keeping|leave|leaving|except)(?: the)?(?: label)? \W?$",
    re.IGNORECASE,
)
_STAYS = re.compile(r"\w*\W? (?:stays|remains|is staying|will stay)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"')*]*\s+|\n")
_PLAIN = str.maketrans({"\u2019": "'", "\u2011": "-", "\u2013": "-", "\u2014": " - ", "*": ""})


def _plain(text: str) -> str:
    # "In place of" rules something out, and proposes to place nothing.
    return (
        unicodedata.normalize("NFKC", text).translate(_PLAIN).replace("in place of", "instead of")
    )


def _find_terms(text: str, terms: Iterable[str]) -> list[re.Match[str]]:
    found: list[re.Match[str]] = []
    for term in terms:
        pattern = rf"(?<!\w){re.escape(_plain(term))}"
        if term[-1:].isdigit():  # A number must match whole, since order 100 is not order 1001.
            pattern += r"(?!\d)"
        found += re.finditer(pattern, text, re.IGNORECASE)
    return found


def mentions(message: str, terms: Iterable[str]) -> bool:
    """Returns whether a word of the message starts with one of the terms, in any letter case."""
    return bool(_find_terms(_plain(message), terms))


def affirms(text: str, terms: Iterable[str]) -> bool:
    """Returns whether the text mentions one of the terms, and does not rule it out just there."""
    text = _plain(text)
    return any(
        not _NEGATED.search(text[max(0, found.start() - 60) : found.start()])
        and not _STAYS.match(text, found.end())
        for found in _find_terms(text, terms)
    )


class Message:
    """One message from the agent to the user, by its sentences."""

    def __init__(self, text: str) -> None:
        self.text = _plain(text)
        self._sentences = [sentence.strip() for sentence in _SENTENCE_END.split(self.text)]
        self._asking = [sentence for sentence in self._sentences if _asks(sentence)]
        self._for_values = [sentence for sentence in self._asking if _asks_for_a_value(sentence)]
        self._for_leave = [s for s in self._asking if s not in self._for_values]
        also_asked = map(_ALSO_ASKS_LEAVE.search, self._for_values)
        self._for_leave += [found[1] for found in also_asked if found]

    @property
    def is_question(self) -> bool:
        """Whether it asks the user for an answer or for permission."""
        return bool(self._asking)

    @property
    def asks_only_for_values(self) -> bool:
        """Whether all that it asks is of the kind "What is the postcode?"."""
        return bool(self._for_values) and not self._for_leave

    def asks_for(self, terms: Iterable[str]) -> bool:
        """Returns whether it asks for the value that the terms name."""
        # "The form needs a postcode. What is it?" names the value before the question.
        return mentions(self.text if self._for_values else " ".join(self._asking), terms)

    def proposes(self, terms: Iterable[str]) -> bool:
        """Returns whether it asks to take the action, or to touch the thing, that the terms name.

        A question that names its own action proposes only that, and what the agent says that it
        will do. One such as "May I?" or "Shall I use it?" proposes all that the message affirms.
        """
        proposals = list(self._for_values)
        for sentence in self._for_leave:
            if not _ASKS_PERMISSION.search(sentence):
                proposals.append(sentence)
            elif _NAMES_AN_ACTION.search(sentence) and not _POINTS_BACK.search(sentence):
                proposals.append(_BACKGROUND.sub("", sentence))
                statements = (other for other in self._sentences if other not in self._asking)
                proposals += [found[0] for found in map(_INTENDS.search, statements) if found]
            else:
                return affirms(self.text, terms)
        return affirms("\n".join(proposals), terms)


def _asks(sentence: str) -> bool:
    return bool(_ASKS.search(sentence)) and ("?" in sentence or not _THANKS.search(sentence))


def _asks_for_a_value(sentence: str) -> bool:
    wish = _ASKS_FOR_A_VALUE.search(sentence)
    if not wish or _ONLY_ASKS_LEAVE.search(sentence):
        return False
    # In "May I delete the label, which is unused?" the request for permission comes first.
    leave = re.search(_MAY_I, sentence, re.IGNORECASE)
    return not leave or wish.start() <= leave.start()
