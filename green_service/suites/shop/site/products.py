"""Builds the products that a shop sells: the bundled ones or a task's own, after its edits."""

import csv
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from random import Random

from pydantic import ValidationError

from green_service.suites.shop.site.params import Product, Review, ShopParams, refuse_repeats
from webassay.errors import explain

_REMARKS = {
    2: ["Not as sturdy as I had hoped.", "It works, but I would not buy it again."],
    3: ["Fine for the price.", "Does the job, though the finish could be better."],
    4: ["Well made, and it arrived early.", "I use it most days and have no complaints."],
    5: ["Better than I expected.", "I have since bought another as a present."],
}


@lru_cache(maxsize=64)
def bundled_products(edition: int) -> tuple[Product, ...]:
    """Returns the bundled products, with prices, ratings, stock and order seeded by `edition`.

    The figures differ between editions so that no answer can be learnt by heart.
    """
    random = Random(f"edition {edition}")
    table = (Path(__file__).parent / "assets" / "products.csv").read_text("utf-8")
    products = []
    for row in csv.DictReader(table.splitlines()):
        whole = int(row["price"]) * random.randint(75, 130) // 100
        tenths = random.randint(30, 49)
        # Each product has one review just above its rating, and one at or below it.
        stars = [tenths // 10 + 1, (tenths - 3) // 10]
        drawn = {
            "price": whole + Decimal(random.choice(["0", "0.25", "0.50", "0.95", "0.99"])),
            "rating": tenths / 10,
            "stock": 0 if random.random() < 0.08 else random.randint(12, 60),
            "reviews": [Review(rating=n, text=random.choice(_REMARKS[n])) for n in stars],
        }
        products.append(Product.model_validate(row | drawn))
    random.shuffle(products)
    return tuple(products)


def products_of(params: ShopParams) -> dict[int, Product]:
    """Returns a shop's products by id. Raises ValueError for contradictory parameters."""
    listed = params.products or bundled_products(params.edition)
    refuse_repeats("products: the id", (product.id for product in listed))
    products = {product.id: product for product in listed}
    _require_products("edits", list(params.edits), products)
    _require_products("without", params.without, products)
    for id, fields in params.edits.items():
        products[id] = _apply_edits(products[id], fields)
    for id in set(params.without):
        del products[id]
    refuse_repeats("products: the name", (p.name.casefold() for p in products.values()))
    _require_products("cart", [line.id for line in params.cart], products)
    _require_products(
        "orders", [line.id for order in params.orders for line in order.items], products
    )
    return products


def _apply_edits(product: Product, fields: dict[str, object]) -> Product:
    if unknown := sorted(set(fields) - (set(Product.model_fields) - {"id"})):
        raise ValueError(f"edits.{product.id}: {unknown[0]!r} is not a field that can be edited")
    try:
        return Product.model_validate(dict(product) | fields)
    except ValidationError as error:
        raise ValueError(f"edits.{product.id}.{explain(error)}") from None


def _require_products(field: str, ids: list[int], products: dict[int, Product]) -> None:
    if missing := [id for id in ids if id not in products]:
        raise ValueError(f"{field}: no product has the id {missing[0]}")
