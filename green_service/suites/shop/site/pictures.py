"""A drawing for any product, chosen by the words of its name or category."""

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
"""The product's own, and the ground's."""


@cache
def _sheet() -> tuple[str, dict[str, str]]:
    """The drawings' shared style, and each word's drawing."""
    sheet = (Path(__file__).parent / "assets" / "drawings.svg").read_text("utf-8")
    style = sheet[sheet.index("<style>") : sheet.index("<symbol")]
    return style, {w: shapes for words, shapes in _SYMBOL.findall(sheet) for w in words.split()}


def subject(product: Product) -> str:
    """The last word that has a drawing, since a "laptop backpack" is a backpack."""
    words = re.findall(r"[a-z]+", f"{product.category} {product.name}".lower())
    spellings = (spelling for word in reversed(words) for spelling in (word, word.rstrip("s")))
    return next((word for word in spellings if word in _sheet()[1]), "parcel")


def picture(product: Product) -> str:
    style, drawings = _sheet()
    colour, ground = _COLOURS[product.id % len(_COLOURS)]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-30 -10 160 120" color="{colour}">'
        f'{style}<rect x="-30" y="-10" width="160" height="120" fill="{ground}"/>'
        '<ellipse cx="50" cy="91" rx="40" ry="4" opacity=".09"/>'
        f'<g fill="currentColor">{drawings[subject(product)]}</g></svg>'
    )
