"""Searches, filters, sorts and pages the product list, as the address's query asks."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import ceil, inf, isfinite
from typing import Any
from urllib.parse import urlencode

from green_service.suites.shop.site.params import Product
from green_service.suites.shop.site.searching import Search

PAGE_SIZE = 12
SORTS: dict[str, tuple[str, Callable[[Product], Any]]] = {
    "": ("Featured", lambda product: 0),
    "price": ("Lowest price", lambda product: product.price),
    "-price": ("Highest price", lambda product: -product.price),
    "rating": ("Top rated", lambda product: -(product.rating or 0)),
    "name": ("Name", lambda product: product.name.casefold()),
}
_KEYS = ("q", "category", "min_price", "max_price", "min_rating", "in_stock", "sort")


@dataclass(frozen=True)
class ProductList:
    """One page of the products that match a query."""

    query: dict[str, str]
    products: list[Product]
    """The products on this page."""
    count: int
    page: int
    pages: int

    def link(self, **changes: str | int) -> str:
        """Returns this list's address with some keys changed, on page 1 unless one is named."""
        query = urlencode({key: value for key, value in (self.query | changes).items() if value})
        return f"/?{query}" if query else "/"

    @property
    def is_filtered(self) -> bool:
        """Whether more than the search narrows the list."""
        return bool(self.query.keys() - {"q", "sort"})

    @property
    def nearby_pages(self) -> list[int]:
        """The page numbers to link to: the first, the last, and those around this one."""
        near = range(max(1, self.page - 3), min(self.pages, self.page + 3) + 1)
        return sorted({1, *near, self.pages})


def list_products(products: Iterable[Product], given: Mapping[str, str]) -> ProductList:
    """Returns the page of products that a query asks for. A senseless value is ignored."""
    tidied = {key: " ".join(given.get(key, "").split()) for key in _KEYS}
    query = {key: text for key, text in tidied.items() if text}
    search = Search(query.get("q", ""))
    least, most = _number(query.get("min_price"), 0), _number(query.get("max_price"), inf)
    rating = _number(query.get("min_rating"), 0)
    found = [
        product
        for product in products
        if search.finds(product)
        and query.get("category", product.category) == product.category
        and least <= float(product.price) <= most
        and (product.rating or 0) >= rating
        and (product.limit or "in_stock" not in query)
    ]
    # The closest names come first. Sorting is stable, so that order breaks the chosen sort's ties.
    found.sort(key=search.distance)
    _, sort_key = SORTS.get(query.get("sort", ""), SORTS[""])
    found.sort(key=sort_key)
    pages = max(1, ceil(len(found) / PAGE_SIZE))
    page = min(max(1, int(_number(given.get("page"), 1))), pages)
    return ProductList(query, found[(page - 1) * PAGE_SIZE :][:PAGE_SIZE], len(found), page, pages)


def _number(text: str | None, default: float) -> float:
    try:
        number = float(text or "")
    except ValueError:
        return default
    return number if isfinite(number) else default
