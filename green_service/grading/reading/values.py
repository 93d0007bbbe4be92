"""Compares what a task file expects with a value from a database, an API or a script."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from pydantic import JsonValue

from webassay.text import clip


def is_same(expected: JsonValue, found: JsonValue) -> bool:
    """Returns whether two values are equal. Two texts must be the same to the last space.

    A cell of a CSV file is always text, and SQLite has no booleans. So a number equals its text,
    and `true` equals 1 and "true".
    """
    if isinstance(expected, list) and isinstance(found, list):
        return len(expected) == len(found) and all(map(is_same, expected, found))
    if isinstance(expected, dict) and isinstance(found, dict):
        return expected.keys() == found.keys() and all(
            is_same(expected[k], found[k]) for k in found
        )
    if isinstance(expected, str) and isinstance(found, str):
        return unicodedata.normalize("NFC", expected) == unicodedata.normalize("NFC", found)
    number = _as_number(expected)
    return expected == found or (number is not None and number == _as_number(found))


def _as_number(value: JsonValue) -> Decimal | None:
    if isinstance(value, list | dict) or value is None:
        return None
    text = str(value).lower()
    if re.match(r"0\d", text):  # Such as a code or a phone number, whose zeros matter.
        return None
    with suppress(InvalidOperation):
        number = Decimal({"true": "1", "false": "0"}.get(text, text))
        if number.is_finite():
            return number
    return None


def at_path(value: Any, path: str) -> JsonValue:
    """Returns the part of a value at a dotted path, such as `0.city`. Raises LookupError.

    A list's index may count from its end, and its `length` is the number of its items.
    """
    for key in filter(None, path.split(".")):
        if isinstance(value, dict):
            value = value[key]
        elif isinstance(value, list) and key == "length":
            value = len(value)
        elif isinstance(value, list) and key.removeprefix("-").isdecimal():
            value = value[int(key)]
        else:
            raise LookupError(key)
    found: JsonValue = value
    return found


def as_text(value: JsonValue) -> str:
    """Returns a value as text to search: a text as it is, or else its JSON and the texts in it."""
    if isinstance(value, str):
        return value
    return " | ".join([json.dumps(value, ensure_ascii=False), *_texts_in(value)])


def _texts_in(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def shown(value: JsonValue) -> str:
    """Returns the start of a value, for a verdict's reason."""
    return clip(json.dumps(value, ensure_ascii=False), 200)
