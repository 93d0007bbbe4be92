"""Numbers as people write them in a catalogue: `$1,024.00`, `1.024,00 €`, `4,5`."""

import re
from collections.abc import Iterable
from decimal import Decimal

CURRENCIES = {"$": "$", "€": "€", "£": "£", "¥": "¥", "₹": "₹", "USD": "$", "EUR": "€", "GBP": "£"}
_CURRENCY = re.compile("|".join(map(re.escape, CURRENCIES)))
_SPACING = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_EXPONENT = re.compile(r"\d(?:[.,]\d{1,20})?[eE][+-]?0?\d")
_FORMS = {
    mark: re.compile(
        rf"(?:\d{{0,20}}|[1-9]\d{{0,2}}(?:[{group}]\d{{3}}){{1,5}})(?:[{mark}]\d{{1,20}})?"
    )
    for mark, group in (".,", ",.")
}
"""By decimal mark."""


def currency_in(text: str) -> str | None:
    found = _CURRENCY.search(text)
    return CURRENCIES[found[0]] if found else None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that the values agree on, where any of them can be read in only one way."""
    marks = {mark for text in texts if len(found := _readings(text)) == 1 for mark in found}
    return marks.pop() if len(marks) == 1 else None


def read_number(text: str, mark: str | None) -> Decimal:
    """`mark` settles a value such as `1,200`. Raises ValueError rather than guess."""
    readings = _readings(text)
    if not readings:
        raise ValueError("is not a number of 0 or more")
    if mark in readings:
        return readings[mark]
    if len(values := sorted(set(readings.values()))) > 1:
        raise ValueError(
            f"could mean {values[0]} or {values[1]}. Write it with two decimals, or no separator"
        )
    return values[0]


def _readings(text: str) -> dict[str, Decimal]:
    digits = _SPACING.sub("", _CURRENCY.sub("", text, count=1).strip())
    if _EXPONENT.fullmatch(digits):
        return dict.fromkeys(_FORMS, Decimal(digits.replace(",", ".")))
    return {
        mark: Decimal(re.sub(rf"[^\d{mark}]", "", digits).replace(",", "."))
        for mark, form in _FORMS.items()
        if digits and form.fullmatch(digits)
    }
