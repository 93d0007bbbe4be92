"""Finds the numbers in a text: in figures or words, with their signs, groupings and fractions."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal

from green_service.grading.reading.text import without_markdown

_SMALL_WORDS = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen
"""
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORD_VALUES = {word: value for value, word in enumerate(_SMALL_WORDS.split())} | {
    word: 10 * value for value, word in enumerate(_TENS_WORDS.split(), start=2)
}
_SCALES = {"dozen": 12, "hundred": 100, "k": 10**3, "thousand": 10**3}
_SCALES |= {"million": 10**6, "billion": 10**9}

# A sign counts only where no word or number runs into it, so that "10-20" is not 10 and -20.
_FIGURES = re.compile(
    r"""
    (?<![A-Za-z\d_.])
    (?P<sign> -(?:[$€£¥₹]|USD\ ?|EUR\ ?)? | (?i:minus|negative)\ [$€£¥₹]? )?
    (?:USD|EUR|GBP|INR|JPY|CHF|Rs\.?)?
    (?:
        (?P<whole>\d{1,6}\ )? (?P<above>\d{1,2}) (?P<bar>[/\u2044]) (?P<below>[1-9]\d?) (?![\d/]|[.,]\d)
      | (?P<with_point>
            [1-9]\d{0,2} (?P<separator>[,'\ ]) \d{3} (?:(?P=separator)\d{3})*+ (?!\d|,\d) (?:\.\d{1,30}+)?
          | [1-9]\d?(?:,\d\d)+,\d{3}(?!\d) (?:\.\d{1,30}+)?
        )
      | (?P<with_comma>
            [1-9]\d{0,2} (?:[.\ ]\d{3})++ ,\d{1,6}(?!\d)
          | [1-9]\d{0,2} (?:\.\d{3}){2,}+ (?!\d)
          | (?<!\d,) \d{1,30}+ ,\d{1,2} (?![\d]|[,.]\d)
          | 0,\d{1,30}+ (?![,.]\d)
        )
      | (?P<simple> \d{1,30}+ (?:\.\d{1,30}+)? | \.\d{1,30}+ )
    )
    (?: [eE](?P<exponent>[-+]?\d{1,2})\b | (?P<scale>[kK]|\ (?:dozen|hundred|thousand|million|billion))\b )?
    """,
    re.VERBOSE,
)
_LARGEST_DENOMINATOR = 16
"""With a plain slash. `23/151` is more likely two numbers."""

_DIGIT_WORD = "|".join(_SMALL_WORDS.split()[1:10])
_BELOW_100 = (
    rf"(?:(?:{'|'.join(_TENS_WORDS.split())})(?:[- ](?:{_DIGIT_WORD})\b)?"
    rf"|{'|'.join(reversed(_SMALL_WORDS.split()))})\b"
)
_SCALE_WORD = r"(?:dozen|hundred|thousand|million|billion)\b"
_WORDS = re.compile(
    rf"""\b(?P<sign>minus\ |negative\ )?
    (?P<words>
        (?:{_BELOW_100}|a(?=\ {_SCALE_WORD}))
        (?:\ {_SCALE_WORD}(?:(?:\ and)?\ {_BELOW_100})?){{0,8}}
    )
    (?:(?P<half>\ and\ a\ half\b)|\ point(?P<decimals>(?:\ (?:zero|{_DIGIT_WORD})\b){{1,9}}))?
    (?!-(?!and\b)[a-z]|\ (?:third|quarter|fifth|tenth)s?\b)
    """.replace("[- ]", r"[-\ ]"),
    re.VERBOSE | re.IGNORECASE,
)
_BEFORE_A_PRONOUN = re.compile(
    r"\b(?:no|the|this|that|which|each|any|every|some|last|first|other|right|which|new|old) $", re.I
)
_NONE = re.compile(r"none(?: of \w+)?(?=$|[.,!\n]| -| (?:is|are|was|were)\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Mention:
    """A number at its place in a text."""

    value: Decimal
    start: int
    end: int
    is_in_words: bool = False


def mentions_in(text: str, scales: Collection[Decimal] = ()) -> list[Mention]:
    """Returns the numbers in a plain text, in their order.

    `scales` are numbers that are already known, so that `4/5` is a mark out of 5 and no fraction.
    """
    mentions = [*_in_figures(text, scales), *_in_words(text)]
    if none := _NONE.match(text):
        mentions.append(Mention(Decimal(0), *none.span(), is_in_words=True))
    return sorted(mentions, key=lambda mention: mention.start)


def numbers_in(text: str) -> set[Decimal]:
    """Returns the values of the numbers in any text."""
    return {mention.value for mention in mentions_in(without_markdown(text))}


def _in_figures(text: str, scales: Collection[Decimal]) -> Iterator[Mention]:
    for found in _FIGURES.finditer(text):
        sign = -1 if found["sign"] else 1
        if not found["bar"]:
            yield Mention(sign * _value_of_figures(found), *found.span())
            continue
        above, below = Decimal(found["above"]), Decimal(found["below"])
        is_usual = above < below <= _LARGEST_DENOMINATOR and below not in scales
        if is_usual or found["bar"] != "/":
            value = Decimal(found["whole"] or 0) + above / below
            yield Mention(sign * value, *found.span())
        else:
            parts = (part for part in ("whole", "above", "below") if found[part])
            yield from (Mention(Decimal(found[part]), *found.span(part)) for part in parts)


def _value_of_figures(found: re.Match[str]) -> Decimal:
    if found["with_comma"]:
        digits = re.sub(r"[. ]", "", found["with_comma"]).replace(",", ".")
    else:
        digits = re.sub(r"[,' ]", "", found["with_point"] or found["simple"])
    value = Decimal(f"{digits}e{found['exponent'] or 0}")
    return value * _SCALES[found["scale"].strip().lower()] if found["scale"] else value


def _in_words(text: str) -> Iterator[Mention]:
    for found in _WORDS.finditer(text):
        before = text[max(0, found.start() - 10) : found.start()]
        if found[0].lower() == "one" and _BEFORE_A_PRONOUN.search(before):
            continue
        value = Decimal(_value_of_words(found["words"]))
        if found["half"]:
            value += Decimal("0.5")
        if found["decimals"]:
            digits = (str(_WORD_VALUES[word]) for word in found["decimals"].casefold().split())
            value += Decimal(f"0.{''.join(digits)}")
        yield Mention(-value if found["sign"] else value, *found.span(), is_in_words=True)


def _value_of_words(words: str) -> int:
    total = 0
    group = 0
    for word in re.split(r"[- ]", words.casefold()):
        scale = _SCALES.get(word)
        if scale is None:
            group += 1 if word == "a" else _WORD_VALUES.get(word, 0)
        elif scale < 1000:
            group *= scale
        else:
            total += group * scale
            group = 0
    return total + group
