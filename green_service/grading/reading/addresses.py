"""Compares addresses by what they mean, however their characters are encoded."""

import unicodedata
from collections.abc import Callable
from urllib.parse import SplitResult, unquote, unquote_plus, urlsplit

from green_service.grading.reading.text import holds


def decoded(url: str) -> str:
    """Returns an address, or a part of one, with its percent signs and a query's `+` decoded."""
    place, mark, query = url.partition("?")
    return unicodedata.normalize("NFC", unquote(place) + mark + unquote_plus(query))


def address_holds(url: str, wanted: str) -> bool:
    """Returns whether an address holds a text, where either may be encoded."""
    return any(
        holds(form, part, is_data=True, in_words=False)
        for form in {url, decoded(url), unquote(url)}
        for part in {wanted, decoded(wanted)}
    )


def is_same_address(wanted: str, url: str, *, decode: bool = True) -> bool:
    """Returns whether the browser's address is the wanted one. A path stands for any origin."""
    expected = urlsplit(wanted)
    reached = urlsplit(url)
    if not expected.netloc and wanted.startswith("/"):
        reached = reached._replace(scheme="", netloc="")
    # A browser writes the host in lower case, and an empty path as a slash.
    expected = expected._replace(netloc=expected.netloc.lower(), path=expected.path or "/")
    if not decode:
        return expected == reached
    # The wanted address may be written with no encoding at all, as in `?q=c++`.
    wanted_parts = [_parts(expected, unquote_plus), _parts(expected, str)]
    return _parts(reached, unquote_plus) in wanted_parts


def _parts(url: SplitResult, read_query: Callable[[str], str]) -> list[list[str]]:
    """Returns an address in decoded pieces, so that an encoded `/` or `&` separates nothing."""
    pairs = [pair.split("=", 1) for pair in url.query.split("&")]
    pieces = [
        [url.scheme, url.netloc, decoded(url.fragment)],
        [unquote(segment) for segment in url.path.split("/")],
        *([read_query(side) for side in pair] for pair in pairs),
    ]
    return [[unicodedata.normalize("NFC", text) for text in piece] for piece in pieces]
