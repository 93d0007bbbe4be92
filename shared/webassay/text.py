"""Makes text from pages, agents and users safe to encode, print and parse, and bounds its size."""

import json
import re
from itertools import accumulate
from typing import Any

MAX_NESTING = 32

_BRACKET = re.compile(r"[\[\]{}]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def encodable(text: str) -> str:
    """Joins surrogate pairs and replaces lone ones, which UTF-8 and protobuf both refuse."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def clip(text: str, limit: int) -> str:
    """Returns at most `limit` characters of encodable text. A cut is announced in the text."""
    if len(text) > limit:
        notice = f" [cut: {len(text)} characters in all]"
        text = text[: max(0, limit - len(notice))] + notice
    return encodable(text)


def counted(number: int, noun: str) -> str:
    """Returns the number with its noun, such as `1 task` or `2 tasks`."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def printable(text: str) -> str:
    """Returns the text with the control characters that could steer a terminal replaced."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", encodable(text))


def nests_too_deep(json_text: str) -> bool:
    """Returns whether JSON text nests more than MAX_NESTING levels, without parsing it."""
    # With the escapes gone, every other piece is the inside of a string.
    outside = json_text.replace("\\\\", "").replace('\\"', "").split('"')[::2]
    brackets = _BRACKET.findall("".join(outside))
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in brackets)
    return any(depth > MAX_NESTING for depth in depths)


def load_json(json_text: str) -> Any:
    """Parses JSON that stays within the nesting limit. Raises ValueError."""
    if nests_too_deep(json_text):
        raise ValueError(f"it nests more than {MAX_NESTING} levels deep")
    return json.loads(json_text)
