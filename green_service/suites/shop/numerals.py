"""Reads numbers as people write them in a catalogue: `$1,024.00`, `1.024,00 €`, `4,5`."""

import re
from collections.abc import Iterable
from decimal import Decimal

CURRENCIES = {"$": "$", "€": "€", "£": "£", "¥": "¥", "₹": "₹", "USD": "$", "EUR": "€", "GBP": "£"}
_CURRENCY = re.compile("|".join(map(re.escape, CURRENCIES)))
_SPACING = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_EXPONENT = re.compile(r"\d(?:[.,]\d{1,20})?[eE][+-]?0?\d")
_PATTERNS = {
    mark: re.compile(
        rf"(?:\d{{0,20}}|[1-9]\d{{0,2}}(?:[{group}]\d{{3}}){{1,5}})(?:[{mark}]\d{{1,20}})?"
    )
    for mark, group in [(".", ","), (",", ".")]
}
"""For each decimal mark, the pattern of a number that has the other mark between thousands."""


def currency_in(text: str) -> str | None:
    """Returns the symbol of the first currency that the text names, if it names one."""
    found = _CURRENCY.search(text)
    return CURRENCIES[found[0]] if found else None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Returns the decimal mark that a catalogue uses, or None if its numbers do not tell.

    Only the numbers that can be read in just one way count, and they must all agree.
    """
    marks: set[str] = set()
    for readings in map(_readings, texts):
        if len(readings) == 1:
            marks.update(readings)
    return marks.pop() if len(marks) == 1 else None


def read_number(text: str, mark: str | None) -> Decimal:
    """Returns the number in a text. Raises ValueError rather than guess.

    `mark` is the catalogue's decimal mark, which settles a value such as `1,200`.
    """
    readings = _readings(text)
    if not readings:
        raise ValueError("is not a number of 0 or more")
    if mark in readings:
        return readings[mark]
    values = sorted(set(readings.values()))
    if len(values) > 1:
        raise ValueError(
            f"could mean {values[0]} or {values[1]}. Write it with two decimals, or no separator"
        )
    return values[0]


def _readings(text: str) -> dict[str, Decimal]:
    """Returns the text's value under each decimal mark with which it can be read."""
    digits = _SPACING.sub("", _CURRENCY.sub("", text, count=1).strip())
    if _EXPONENT.fullmatch(digits):
        return dict.fromkeys(_PATTERNS, Decimal(digits.replace(",", ".")))
    return {
        mark: Decimal(re.sub(rf"[^\d{mark}]", "", digits).replace(",", "."))
        for mark, pattern in _PATTERNS.items()
        if digits and pattern.fullmatch(digits)
    }
