"""Fits text to a number of tokens, without any one model's tokenizer."""

import math
from collections.abc import Sequence

# Prose runs to about four bytes a token; trees and HTML are denser.
_BYTES_PER_TOKEN = 3
_CUT = "[cut: part of the page is left out here]"


def estimate_tokens(text: str) -> int:
    """Returns a cautious estimate of the text's length in tokens."""
    return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)


def newest_that_fit(entries: Sequence[str], tokens: int) -> list[str]:
    """Returns as many of the last entries as fit in `tokens`."""
    kept: list[str] = []
    for entry in reversed(entries):
        tokens -= estimate_tokens(entry) + 1
        if tokens < 0:
            break
        kept.append(entry)
    return kept[::-1]


def fit_together(texts: dict[str, str], tokens: int, anchors: Sequence[str]) -> dict[str, str]:
    """Cuts the texts to fit together. What a short one leaves unused goes to the longer ones."""
    fitted: dict[str, str] = {}
    for name in sorted(texts, key=lambda name: len(texts[name])):
        equal_share = max(tokens, 0) // (len(texts) - len(fitted))
        fitted[name] = _window(texts[name], equal_share, anchors)
        tokens -= estimate_tokens(fitted[name])
    return fitted


def _window(text: str, tokens: int, anchors: Sequence[str]) -> str:
    """Returns the stretch of the text around the first anchor in it, or else its start."""
    if estimate_tokens(text) <= tokens:
        return text
    data = text.encode()
    size = max(tokens * _BYTES_PER_TOKEN - 2 * len(f"{_CUT}\n"), 0)
    positions = (data.find(anchor.encode()) for anchor in anchors)
    centre = next((position for position in positions if position >= 0), 0)
    start = max(min(centre - size // 2, len(data) - size), 0)
    kept = data[start : start + size].decode(errors="ignore")
    before = _CUT if start > 0 else ""
    after = _CUT if start + size < len(data) else ""
    return "\n".join(filter(None, [before, kept, after]))
