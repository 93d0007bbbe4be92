"""Validates the regular expressions of task files, and runs them within a time limit."""

from collections.abc import Iterable
from math import prod
from typing import Annotated

import regex
from pydantic import AfterValidator, Field

from green_service.records.verdict import Verdict
from webassay.text import clip

SEARCH_SECONDS = 2
_MAX_REPEATS = 100_000


def _compiles(pattern: str) -> str:
    # The engine unrolls counted repeats as it compiles, where no time limit applies.
    of_groups = prod(max(1, int(n[:10])) for n in regex.findall(r"\)\s*\{(\d+)", pattern))
    of_others = [int(n[:10]) for n in regex.findall(r"[^)]\{(\d+)", pattern)]
    if of_groups * max(of_others, default=1) > _MAX_REPEATS:
        raise ValueError(f"its counted repeats multiply to over {_MAX_REPEATS}")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"it is not a regular expression: {error}") from None
    return pattern


Pattern = Annotated[str, Field(min_length=1, max_length=2000), AfterValidator(_compiles)]


def search(pattern: str, text: str, where: str, other_forms: Iterable[str] = ()) -> Verdict:
    """Returns a verdict on whether the text, or another form of it, holds the pattern.

    `where` names the text.
    """
    try:
        found = any(
            regex.search(pattern, form, timeout=SEARCH_SECONDS, concurrent=True)
            for form in dict.fromkeys([text, *other_forms])
        )
    except TimeoutError:
        return Verdict.unknown(f"the pattern ran for over {SEARCH_SECONDS} s")
    return Verdict.of(found, f"{where} reads {clip(text, 200)!r}")
