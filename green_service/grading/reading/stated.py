"""Works out which of the numbers in an answer the agent gives as its answer.

Nothing here knows the right value, so naming many numbers cannot raise an agent's chances. Where
the wording does not single one out, all that are left are returned, and the check then fails.
"""

import re
from collections.abc import Callable, Collection
from decimal import Decimal
from itertools import pairwise

from green_service.grading.reading.dates import MONTH, dates_in
from green_service.grading.reading.numbers import Mention, mentions_in, numbers_in
from green_service.grading.reading.text import holds, plain_lines, without_markdown
from green_service.grading.reading.units import Unit

_NEARBY = 60
_MOST_MENTIONS = 2000
_SYMBOL = r"(?:[$€£¥₹#]|usd|eur|gbp)? ?"

_DENIAL = re.compile(
    r"(?:(?:\bnot|n't)(?: be| equal| cost)?|, not(?: [a-z]+){1,3}"
    r"|^(?:more|less|fewer) than|\b(?:rather than|instead of|no longer(?: \w+){0,2}))"
    rf"(?: on)? {_SYMBOL}$"
)
_BOUND_IN_NUMBER = re.compile(
    rf"\b(?:there (?:is|are|was|were)|it is|it's) (?:more|less|fewer) than {_SYMBOL}$"
)
_BOUND_IN_TIME = re.compile(
    r"(?<!\bor )(?<!\bno )(?<!\bnot )\b(?:before|after|prior to|(?:earlier|later) than)"
    r" (?:[a-z]+day,? )?(?:the )?$"
)
_ASKS_FOR_A_BOUND = re.compile(
    r"\b(?:before|after|(?:by|until) (?:when|what|which)|deadline|cut-?off)\b", re.IGNORECASE
)
_GIVING_UP = re.compile(
    r"(?:[^.!?\n]|\.\d)*?(?:n't|n?not|unable to|n't able to) "
    r"(?:tell|determine|work out|figure out|get a count|give you (?:an?|the)|finish)\b"
)
_RULE_NUMBERS = re.compile(r"\b(?:rules?|polic(?:y|ies)) #?\d+(?:(?:,| and| or|-|/) ?#?\d{1,2}\b)*")
_PROGRESS = re.compile(r"\b(?:pages?|steps?) \d+(?: of \d+)?|\b\d+ (?:pages|steps|attempts)\b")
_LIST_MARKER = re.compile(r"^\d{1,3}[.)] ", re.MULTILINE)
_LABELS = re.compile(rf"\b\d\d?:\d\d(?::\d\d)?|\b{MONTH},? \d{{4}}\b|\b\d+(?:st|nd|rd|th)\b")
_BEFORE_A_STRESSED_ONE = re.compile(r"(?:^|[.!:\n] ?|\b(?:only|just|exactly) )$")
_BEFORE_A_COUNT_IN_PASSING = re.compile(r"\b(?:the|your|all|both|these|those|of|for|across) $")

_DOUBT = re.compile(
    r"\b(?:either|maybe|perhaps|possibl[ey]|possibilit|might|may be|could be|not sure|unsure|unclear"
    r"|alternative(?:ly|s)|depending|guess|candidates|somewhere between|otherwise)"
)
_GUESSING = re.compile(r"\b(?:maybe|perhaps|possibly|probably|(?:might|may|could) be|is either)\b")
_ONE_OF = re.compile(r"\b(?:it|answer) is (?:one of|\w+ or )")
_OUT_OF = re.compile(r" (?:out )?of (?:the |all |your )?")
_CHOICE = re.compile(rf" ?(?:\w+|%|€)?,? ?\(?(?:\bor\b|\bto\b|-|/) ?(?:\w+ )?{_SYMBOL}")
_LIST = re.compile(rf"(?: ?[%€])? ?(?:[,;|]|,? and| ) ?{_SYMBOL}")
_SECOND_THOUGHT = re.compile(
    r"\b(?:but|however|actually|wait|correction|sorry|instead|of which|of those|of them|correct)\b"
)
_BRACKETS = re.compile(r"\([^()\n]*\)")
_BOLD = re.compile(r"\*\*([^*\n]{1,40})\*\*")
_SENTENCE_START = re.compile(
    rf"(?:^|\n|[.!] )(?:[-*•] )?(?:(?:final )?answer(?: is|:) )?{_SYMBOL}$"
)
_SENTENCE_END = re.compile(r" ?[%€]?(?:[.!](?: |$)|\.?\n|$| \(| - (?![\d$]))")
_CONCLUSION = re.compile(
    r"(?:=|\b(?:so(?: that's| it's)?|giving|gives|makes|making|leaves|leaving|comes? to|came to"
    r"|bring(?:s|ing) (?:it|that|the total) to"
    r"|adds? up to|total of|(?:total|answer|count|sum|altogether|in all)(?: \w+){0,2}(?: is| would be|:)"
    rf"|altogether:|total:?|count:|answer:)) ?(?:\| )?{_SYMBOL}$"
)
_AFTER_A_CONCLUSION = re.compile(r"(?: \w+)? (?:in total|in all|altogether)\b")
_ASIDE = re.compile(
    r"\b(?:includ(?:ing|es)|incl\.|(?:out )?of(?: the| your)?|ahead of|than|(?:up|down) from|based on"
    rf"|followed by|compared (?:with|to)|versus|vs\.?)(?: (?!which|them|those|these)[a-z]+)? {_SYMBOL}$"
)
_NAMES_A_VALUE = re.compile(r"\b(?:total|sum|cost|price|value|rate|balance|amount|count) of \W?$")
_AFTER_AN_ASIDE = re.compile(r" (?:each|apiece)\b")
_COUNTS_THE_SAME_THING = re.compile(r" (?:of (?:them|those|these|which)|are|were|remain|match)\b")
_IS = re.compile(rf"\b(?:is|was)(?: [a-z]+)? {_SYMBOL}$")


def is_denied(text: str, start: int, end: int) -> bool:
    """Returns whether a plain text denies the value at this place, or goes on to give up."""
    before = text[max(0, start - _NEARBY) : start].lower()
    return bool(_DENIAL.search(before) or _GIVING_UP.match(text[end : end + 300].lower()))


def is_only_a_bound(text: str, start: int, goal: str) -> bool:
    """Returns whether the date at this place reads as in "before 4 March", unless the goal asks so."""
    before = text[max(0, start - _NEARBY) : start].lower()
    return bool(_BOUND_IN_TIME.search(before)) and not _ASKS_FOR_A_BOUND.search(goal)


def names_a_thing(text: str, start: int, end: int) -> bool:
    """Returns whether the date at this place reads as in "the March 1 reminder"."""
    has_article = text.endswith("the ", 0, start)
    return has_article and text[start].isalpha() and bool(re.match(r" [a-z]", text[end:]))


def is_one_of_several_guesses(text: str, wanted: list[str]) -> bool:
    """Returns whether a plain answer holds a wanted text only as one of the guesses that it lists."""
    for sentence in re.split(r"(?<=[.!?]) |\n", text):
        items = re.split(r",? or |[,;] | / |(?<=\d) (?=\d)", sentence.rstrip(".!?"))
        is_wanted = [any(holds(item, one, any_case=True) for one in wanted) for item in items]
        if all(is_wanted) or not any(is_wanted):
            continue
        is_all_there_is = sentence == text and all(len(item.split()) <= 2 for item in items)
        are_numbers = len(items) > 2 and all(item.isdigit() for item in items)
        is_a_choice = " or " in sentence and (is_all_there_is or _GUESSING.search(sentence.lower()))
        if is_a_choice or _ONE_OF.search(sentence.lower()):
            return not any(holds(text.replace(sentence, ""), one, any_case=True) for one in wanted)
        if is_all_there_is and are_numbers:
            return True
    return False


class Answer:
    """An agent's answer, with the numbers in it that may be meant as the answer.

    `known` are numbers that it only repeats, such as the `goal`'s.
    """

    def __init__(self, written: str, known: Collection[Decimal], goal: str) -> None:
        self._written = written
        self.text = without_markdown(written)
        # Only ASCII letters are lowered, so that each character keeps its place.
        self._lower = re.sub(r"[A-Z]+", lambda capitals: capitals[0].lower(), self.text)
        # An agent may cite its prompt's numbered rules, and say how far it got.
        cited = [] if re.search(r"(?i)\b(rule|polic)", goal) else self._spans(_RULE_NUMBERS)
        if not re.search(r"(?i)\b(?:which|what|many) (?:\w+ )?(page|step|attempt)", goal):
            cited += self._spans(_PROGRESS)
        mentions = mentions_in(self.text, known)
        self._offered = {
            mention
            for pair in pairwise(mentions)
            if re.fullmatch(rf",? or {_SYMBOL}", self._lower[pair[0].end : pair[1].start])
            and not all(mention.value in known for mention in pair)
            for mention in pair
        }
        self.candidates = [
            mention
            for mention in mentions
            if (mention.value not in known or mention in self._offered)
            and not _is_within(mention, cited)
            and not is_denied(self.text, mention.start, mention.end)
        ]

    def keep_between(self, least: Decimal, most: Decimal) -> None:
        """Passes over the numbers outside these bounds, unless they are offered as a choice."""
        self.candidates = [
            mention
            for mention in self.candidates
            if least <= mention.value <= most or mention in self._offered
        ]

    def stated(self) -> list[Mention]:
        """Returns the candidates, less labels, dates and the counts that are given in passing."""
        if len(self.candidates) > _MOST_MENTIONS:
            return self.candidates
        labels = self._spans(_LABELS) + [(day.start, day.end) for day in dates_in(self.text)]
        if len(markers := self._spans(_LIST_MARKER)) > 1:
            labels += markers
        left = _unless_all(self.candidates, lambda mention: _is_within(mention, labels))
        wholes = [whole for part, whole in pairwise(left) if self._is_part_of(part, whole)]
        left = [mention for mention in left if mention not in wholes]
        brackets = self._spans(_BRACKETS)
        in_figures = [m for m in left if not (m.is_in_words or _is_within(m, brackets))]
        if not in_figures:
            return _unless_all(left, self._is_in_passing)
        looks_like_a_count = any(self._may_be_a_count(mention) for mention in in_figures)
        return [
            mention
            for mention in left
            if not mention.is_in_words
            or self._is_a_choice(mention, left)
            or (looks_like_a_count and not self._is_in_passing(mention))
        ]

    def is_a_bound(self, mention: Mention) -> bool:
        """Returns whether a number reads as in "there are more than 12"."""
        return bool(_BOUND_IN_NUMBER.search(self._before(mention)))

    def singled_out(self, unit: Unit | None) -> list[Mention]:
        """Returns the one number that the wording singles out, or else all that it may mean."""
        if unit:
            self.candidates = [m for m in self.candidates if not unit.excludes(m, self.text)]
        left = self.stated()
        if _agree(left) or len(left) > _MOST_MENTIONS:
            return left
        if any(self._is_a_choice(m, left) for m in left if self._may_have(unit, m)):
            return left
        with_unit = [mention for mention in left if self._may_have(unit, mention)] or left
        if not _agree(with_unit) and _DOUBT.search(self._lower):
            return left
        brackets = self._spans(_BRACKETS)
        outside = _unless_all(left, lambda mention: _is_within(mention, brackets))
        if marked := self._marked(outside):
            return marked
        main = _unless_all(outside, self._is_an_aside)
        last = main[-1]
        ends_a_sentence = _SENTENCE_END.match(self._lower, last.end)
        if (ends_a_sentence or self._may_have(unit, last)) and self._is_the_result(last, main):
            return [last]
        main = _unless_all(main, lambda mention: not self._may_have(unit, mention))
        if _agree(main):
            return main
        return self._concluded(main) or self._apart_from_a_list(outside) or left

    def _marked(self, mentions: list[Mention]) -> list[Mention]:
        """Returns the number that stands alone, or else the one in bold, or the result of a sum."""
        alone = [
            mention
            for mention in mentions
            if _SENTENCE_START.search(self._before(mention))
            and _SENTENCE_END.match(self._lower, mention.end)
        ]
        in_bold = {
            n for part in _BOLD.findall(plain_lines(self._written)) for n in numbers_in(part)
        }
        bold = [mention for mention in mentions if mention.value in in_bold]
        results = [m for m in mentions[-1:] if re.search(rf"= ?{_SYMBOL}$", self._before(m))]
        is_one_sum = self._lower.count("=") == 1 or "\n" not in self._lower
        for marked in (alone, bold, results if is_one_sum else []):
            if marked and _agree(marked) and self._stands(marked[-1], mentions):
                return marked
        return []

    def _stands(self, mention: Mention, mentions: list[Mention]) -> bool:
        """Returns whether a number is neither one of a list, nor taken back by a later one."""
        rest = self._lower[mention.end : mentions[-1].start]
        return not (self._is_listed(mention, mentions) or _SECOND_THOUGHT.search(rest))

    def _concluded(self, mentions: list[Mention]) -> list[Mention]:
        """Returns the last number if it is called the result, or the first if the rest add up to it."""
        first, *rest = mentions
        if self._is_the_result(mentions[-1], mentions):
            return [mentions[-1]]
        is_broken_down = len(rest) > 1 and first.value == sum(part.value for part in rest)
        return [first] if is_broken_down and self._stands(first, mentions) else []

    def _is_the_result(self, mention: Mention, mentions: list[Mention]) -> bool:
        words = self._concluding_words(mention)
        if not words or self._is_listed(mention, mentions):
            return False
        # A sum may be worked out in several steps, but only one number can be the answer.
        others = [other for other in mentions if other.value != mention.value]
        return words.startswith("=") or words not in map(self._concluding_words, others)

    def _concluding_words(self, mention: Mention) -> str:
        """Returns the words that call a number the result, or nothing."""
        before = _CONCLUSION.search(self._before(mention))
        found = before or _AFTER_A_CONCLUSION.match(self._lower, mention.end)
        return found[0] if found else ""

    def _apart_from_a_list(self, mentions: list[Mention]) -> list[Mention]:
        """Returns the number that is named on its own, when all the others are listed together."""
        apart = [mention for mention in mentions if not self._is_listed(mention, mentions)]
        return apart if len(apart) == 1 and _IS.search(self._before(apart[0])) else []

    def _may_have(self, unit: Unit | None, mention: Mention) -> bool:
        """Returns whether the number has the unit, or may well have been given without it."""
        if unit is None or unit.is_on(mention, self.text):
            return True
        if unit.is_symbol:
            return bool(re.search(r"\.\d\d$", self.text[mention.start : mention.end]))
        return bool(_COUNTS_THE_SAME_THING.match(self._lower, mention.end))

    def _is_an_aside(self, mention: Mention) -> bool:
        before = self._before(mention)
        if _ASIDE.search(before) and not _NAMES_A_VALUE.search(before):
            return True
        return bool(_AFTER_AN_ASIDE.match(self._lower, mention.end))

    def _is_part_of(self, part: Mention, whole: Mention) -> bool:
        """Returns whether two numbers read as in `5 of the 6`."""
        is_share = _OUT_OF.fullmatch(self._lower, part.end, whole.start)
        return bool(is_share) and part.value < whole.value and not self._is_in_passing(part)

    def _is_a_choice(self, mention: Mention, mentions: list[Mention]) -> bool:
        return any(map(_CHOICE.fullmatch, self._gaps_beside(mention, mentions)))

    def _is_listed(self, mention: Mention, mentions: list[Mention]) -> bool:
        return any(map(_LIST.fullmatch, self._gaps_beside(mention, mentions)))

    def _gaps_beside(self, mention: Mention, mentions: list[Mention]) -> list[str]:
        """Returns the text between a number and each of its neighbours that has another value."""
        index = mentions.index(mention)
        pairs = pairwise(mentions[max(0, index - 1) : index + 2])
        return [self._lower[a.end : b.start] for a, b in pairs if a.value != b.value]

    def _is_in_passing(self, mention: Mention) -> bool:
        if not mention.is_in_words:
            return False
        before = self._before(mention)
        if mention.value == 1:
            return not _BEFORE_A_STRESSED_ONE.search(before)
        return bool(_BEFORE_A_COUNT_IN_PASSING.search(before))

    def _may_be_a_count(self, mention: Mention) -> bool:
        is_money_or_code = self._before(mention).endswith(tuple("$€£¥₹#-"))
        return mention.value % 1 == 0 and not is_money_or_code

    def _before(self, mention: Mention) -> str:
        return self._lower[max(0, mention.start - _NEARBY) : mention.start]

    def _spans(self, pattern: re.Pattern[str]) -> list[tuple[int, int]]:
        return [found.span() for found in pattern.finditer(self._lower)]


def _agree(mentions: list[Mention]) -> bool:
    return len({mention.value for mention in mentions}) <= 1


def _is_within(mention: Mention, spans: list[tuple[int, int]]) -> bool:
    return any(start <= mention.start and mention.end <= end for start, end in spans)


def _unless_all(mentions: list[Mention], is_dropped: Callable[[Mention], bool]) -> list[Mention]:
    """Returns the numbers less those that are dropped, unless that would leave none."""
    return [mention for mention in mentions if not is_dropped(mention)] or mentions
