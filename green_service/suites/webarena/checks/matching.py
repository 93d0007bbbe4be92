"""Compares texts and addresses by WebArena's rules, with alternatives joined by ` |OR| `."""

import re
from typing import Annotated, Any
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import BeforeValidator, Field

from green_service.grading.check import Text

_OR = re.compile(r"\s*\|or\|\s*", re.IGNORECASE)


def alternatives(text: str) -> list[str]:
    """Returns the alternatives that a text holds."""
    return _OR.split(text.strip())


def _split(given: Any) -> Any:
    if isinstance(given, list):
        return given
    return alternatives(str(given)) if given else []


Alternatives = Annotated[
    list[Text], Field(min_length=1), BeforeValidator(_split, json_schema_input_type=str | list[str])
]


def cleaned(text: str) -> str:
    """Returns a text trimmed, without outer quotes, and in lower case."""
    text = text.strip()
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return (text[1:-1] if is_quoted else text).lower()


def _parts(url: str) -> tuple[str, set[tuple[str, str]]]:
    """Returns the host, path and fragment as one text, and the query's pairs."""
    address = urlsplit(url)
    route, _, route_query = address.fragment.partition("?")
    place = address.netloc + address.path + (f"#{route}" if route else "")
    return unquote(place), {*parse_qsl(address.query), *parse_qsl(route_query)}


def address_matches(reference: str, url: str) -> bool:
    """Returns whether an address holds a reference: a part of it, a query, or a bare `key=value`."""
    place, query = _parts(f"?{reference}" if re.match(r"[\w\[\]%-]+=", reference) else reference)
    reached, reached_query = _parts(url)
    place = place.rstrip("/")
    pattern = re.escape(place)
    if place[-1:].isdigit():  # So that /items/18 is not found in /items/180.
        pattern += r"(?!\d)"
    return bool(re.search(pattern, reached)) and query <= reached_query
