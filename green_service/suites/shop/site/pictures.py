"""Draws a picture for any product, chosen by the words of its name or category."""

import re
from functools import cache
from pathlib import Path

from green_service.suites.shop.site.params import Product

_SYMBOL = re.compile(r'<symbol data-words="([^"]+)">(.*?)</symbol>', re.DOTALL)
_COLOURS = [
    ("#2f7f79", "#e2f0ed"),
    ("#d9694a", "#fbeae2"),
    ("#4668b0", "#e5ebf8"),
    ("#dba032", "#fbf2dc"),
    ("#8560a8", "#efe8f6"),
    ("#5d8f4e", "#e9f2e2"),
    ("#c4506e", "#fae6eb"),
]
"""Pairs of a product's colour and its background's."""


@cache
def _drawings() -> tuple[str, dict[str, str]]:
    """Returns the drawings' shared style, and each word's drawing."""
    sheet = (Path(__file__).parent / "assets" / "drawings.svg").read_text("utf-8")
    style = sheet[sheet.index("<style>") : sheet.index("<symbol")]
    return style, {w: shapes for words, shapes in _SYMBOL.findall(sheet) for w in words.split()}


def drawing_name(product: Product) -> str:
    """Returns the last word of the product's category and name that has a drawing.

    The last word counts because a "laptop backpack" is a backpack.
    """
    words: list[str] = re.findall(r"[a-z]+", f"{product.category} {product.name}".lower())
    _, drawings = _drawings()
    for word in reversed(words):
        for spelling in (word, word.rstrip("s")):
            if spelling in drawings:
                return spelling
    return "parcel"


def picture(product: Product) -> str:
    """Returns the product's picture, as SVG."""
    style, drawings = _drawings()
    colour, background = _COLOURS[product.id % len(_COLOURS)]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-30 -10 160 120" color="{colour}">'
        f'{style}<rect x="-30" y="-10" width="160" height="120" fill="{background}"/>'
        '<ellipse cx="50" cy="91" rx="40" ry="4" opacity=".09"/>'
        f'<g fill="currentColor">{drawings[drawing_name(product)]}</g></svg>'
    )
