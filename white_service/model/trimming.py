"""Fitting text to a number of tokens, without any one model's tokenizer."""

from collections.abc import Sequence

# Prose runs to about four bytes a token; trees and HTML are denser.
_BYTES_PER_TOKEN = 3
_CUT = "[cut: part of the page is left out here]"


def estimate_tokens(text: str) -> int:
    return -(-len(text.encode()) // _BYTES_PER_TOKEN)


def newest(entries: Sequence[str], tokens: int) -> list[str]:
    """As many of the last entries as fit."""
    kept: list[str] = []
    for entry in reversed(entries):
        tokens -= estimate_tokens(entry) + 1
        if tokens < 0:
            break
        kept.append(entry)
    return kept[::-1]


def share(texts: dict[str, str], tokens: int, anchors: Sequence[str]) -> dict[str, str]:
    """Cuts the texts to fit together. What a short one leaves unused goes to the longer ones."""
    fitted = {}
    for left, name in enumerate(sorted(texts, key=lambda name: len(texts[name])), -len(texts)):
        fitted[name] = _window(texts[name], max(tokens, 0) // -left, anchors)
        tokens -= estimate_tokens(fitted[name])
    return fitted


def _window(text: str, tokens: int, anchors: Sequence[str]) -> str:
    """The stretch of the text around the first anchor in it, or else its start."""
    if estimate_tokens(text) <= tokens:
        return text
    data = text.encode()
    size = max(tokens * _BYTES_PER_TOKEN - 2 * len(f"{_CUT}\n"), 0)
    centre = next((at for anchor in anchors if (at := data.find(anchor.encode())) >= 0), 0)
    start = max(min(centre - size // 2, len(data) - size), 0)
    kept = data[start : start + size].decode(errors="ignore")
    return "\n".join(filter(None, [_CUT * (start > 0), kept, _CUT * (start + size < len(data))]))
