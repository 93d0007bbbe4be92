"""Tells which unit a number in a text is given in."""

import re
from functools import cache

from green_service.grading.reading.numbers import Mention
from green_service.grading.reading.text import plain

_SYMBOLS = """
    $ us$ usd dollar | € eur euro | £ gbp pound | ¥ jpy yen | ₹ inr rs rs. rupee | chf franc
    | % percent pct | ¢ cent
"""
_MEASURES = """
    kg kilo kilogram | g gram | lb pound | oz ounce | t ton tonne | km kilometre kilometer
    | m metre meter | cm centimetre centimeter | mm millimetre millimeter | mi mile | ft foot feet
    | l litre liter | ml millilitre milliliter | kb kilobyte | mb megabyte | gb gigabyte
    | ms millisecond | s sec second | min minute | h hr hour | day | week | month | yr year
"""
_SYMBOL_GROUPS = [frozenset(group.split()) for group in _SYMBOLS.split("|")]
_GROUPS = _SYMBOL_GROUPS + [frozenset(group.split()) for group in _MEASURES.split("|")]
_NEARBY = 40
_JOINING_WORDS = r"(?:of|in|on|at|and|or|for|per|to|is|are|was|were|with|from|than|but)\b"


class Unit:
    """A currency, a measure or a noun, in all the spellings that are known for it."""

    def __init__(self, name: str) -> None:
        name = plain(name).casefold()
        names = {name, name.removesuffix("s") or name, re.sub("ies$", "y", name)}
        groups = [group for group in _GROUPS if names & group]
        self._spellings = frozenset(names.union(*groups))
        self.is_symbol = any(group in _SYMBOL_GROUPS for group in groups)
        """Whether it is a currency or a percentage, which is seldom left out."""
        self._other_spellings = frozenset().union(*_GROUPS) - self._spellings

    def is_on(self, mention: Mention, text: str) -> bool:
        """Returns whether the number is given in this unit: `$5`, `5 open orders` or `Orders: 5`."""
        before, own, after = _surroundings(mention, text)
        spelled = _pattern(self._spellings)
        if _is_beside(self._spellings, before, own, after):
            return True
        if self.is_symbol:
            return False
        with_adjectives = rf"(?: (?!{_JOINING_WORDS})[^\W\d]+){{1,2}} {spelled}(?!\w)"
        as_a_label = rf"(?<!\w){spelled}(?: [^\W\d]+)?: $"
        return bool(re.match(with_adjectives, after) or re.search(as_a_label, before))

    def excludes(self, mention: Mention, text: str) -> bool:
        """Returns whether the number is given in another currency or measure."""
        is_other = _is_beside(self._other_spellings, *_surroundings(mention, text))
        return is_other and not self.is_on(mention, text)


def _surroundings(mention: Mention, text: str) -> tuple[str, str, str]:
    """Returns what comes before the number, the number as written, and what follows it."""
    before = text[max(0, mention.start - _NEARBY) : mention.start]
    after = text[mention.end : mention.end + _NEARBY]
    return before.casefold(), text[mention.start : mention.end].casefold(), after.casefold()


def _is_beside(spellings: frozenset[str], before: str, own: str, after: str) -> bool:
    # A symbol or a currency's code may come first, and may follow a minus sign.
    leading = frozenset(s for s in spellings if _may_lead(s))
    prefix = before + re.split(r"[\d.]", own)[0]
    symbol = _pattern(leading)
    if leading and re.search(rf"(?<![a-z\d])(?:{symbol}|(?<!\d ){symbol} )-?$", prefix):
        return True
    return bool(re.match(rf"[ -]?(?:us )?{_pattern(spellings)}(?!\w)", after))


def _may_lead(spelling: str) -> bool:
    is_code = len(spelling) <= 3 and any(spelling in group for group in _SYMBOL_GROUPS)
    return is_code or not spelling[-1].isalpha()


@cache
def _pattern(spellings: frozenset[str]) -> str:
    """Returns a pattern for any of the spellings, in the singular or the plural."""
    forms = set(spellings)
    for word in (spelling for spelling in spellings if len(spelling) > 1 and spelling.isalpha()):
        forms |= {f"{word}s", f"{word}es", re.sub("y$", "ies", word)}
    return f"(?:{'|'.join(map(re.escape, sorted(forms, key=len, reverse=True)))})"
