"""Decides which products a search finds, and how closely each one's name fits."""

import re
import unicodedata

from green_service.suites.shop.site.params import Product

_QUOTES = " \"'`\u201c\u201d\u2018\u2019\u00ab\u00bb"
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_PLURAL_ENDINGS = [("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe")]


class Search:
    """What a customer typed in the search box. Case, accents, punctuation and plurals do not matter."""

    def __init__(self, text: str) -> None:
        self._text = text.casefold()
        self._phrase = self._text.strip(_QUOTES)
        self._words = _words(text)

    def finds(self, product: Product) -> bool:
        """Returns whether each word occurs in the product's name, category or description."""
        text = f"{product.name} {product.category} {product.description}"
        if not self._words:  # The search is empty, or has only signs.
            return self._phrase in text.casefold()
        return self._is_in(text)

    def distance(self, product: Product) -> int:
        """Returns 0 if the search is the product's very name, and more for each looser fit."""
        if not self._phrase:
            return 0
        name = product.name.casefold()
        if name in (self._text, self._phrase):
            return 0
        if self._phrase in name:
            return 1
        return 2 if self._is_in(name) else 3

    def _is_in(self, text: str) -> bool:
        """Returns whether each word is a part of a word of the text, or another form of one."""
        words = _words(text)
        joined = " ".join(words)
        missing = [word for word in self._words if word not in joined]
        if not missing:
            return True
        forms = {form for word in words for form in _forms(word)}
        return all(forms & _forms(word) for word in missing)


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text).casefold()
    return re.findall(r"\w+", _ACCENTS.sub("", letters))


def _forms(word: str) -> set[str]:
    """Returns a word, and each singular that it could be the plural of."""
    forms = {word}
    for plural, singular in _PLURAL_ENDINGS:
        if word.endswith(plural) and len(word) > len(plural) + 1:
            forms.add(word.removesuffix(plural) + singular)
    return forms
