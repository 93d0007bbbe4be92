"""What a request is drawn from: the products on sale, and seeded choices among them."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from random import Random
from typing import TypeVar

from green_service.suites.shop.site.params import (
    Address,
    Line,
    Order,
    Product,
    ShopParams,
    Status,
    money,
)
from green_service.suites.shop.site.stock import products_of

T = TypeVar("T")
Basket = dict[int, int]
"""Each product's quantity, by its id."""

_FIRST_NAMES = ["Ansel", "Briony", "Corin", "Delphine", "Emeric", "Isaura", "Tobin", "Wrenna"]
_LAST_NAMES = [
    "Ashgrovel",
    "Brindlemoor",
    "Fennowick",
    "Marrowgate",
    "Quillfeather",
    "Thistlecombe",
]
_STREETS = ["Bellfounder Lane", "Cinder Walk", "Heron Rise", "Quince Street", "Tallow Court"]
_CITIES = ["Alderfenn", "Brackenmouth", "Dunmarrow", "Gullhithe", "Ottersby", "Wickenvale"]


class Unfit(Exception):
    """These choices give no request with exactly one right outcome. Others may."""


def require(condition: object) -> None:
    if not condition:
        raise Unfit


def lines_of(basket: Basket) -> list[Line]:
    return [Line(id=id, quantity=quantity) for id, quantity in basket.items()]


def only_least(products: Iterable[Product], key: Callable[[Product], Decimal | float]) -> Product:
    """The first by the key, where it has a rival and no equal."""
    ranked = sorted(products, key=key)
    require(len(ranked) > 1 and key(ranked[0]) != key(ranked[1]))
    return ranked[0]


class Shelf:
    def __init__(self, params: ShopParams) -> None:
        self.currency = params.currency
        self.products = products_of(params)
        self.in_stock = [product for product in self.products.values() if product.limit]
        self.categories: dict[str, list[Product]] = {}
        for product in self.products.values():
            self.categories.setdefault(product.category, []).append(product)

    def cost(self, basket: Basket) -> Decimal:
        return sum((self.products[id].price * n for id, n in basket.items()), Decimal(0))

    def money(self, amount: Decimal | int) -> str:
        return money(Decimal(amount), self.currency).removesuffix(".00")

    def words(self, basket: Basket) -> str:
        return joined([f'{n} of "{self.products[id].name}"' for id, n in basket.items()])


def joined(parts: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else parts[0]


class Draw:
    def __init__(self, shelf: Shelf, seed: str) -> None:
        self.shelf = shelf
        self._random = Random(seed)

    def number(self, least: int, most: int) -> int:
        require(least <= most)
        return self._random.randint(least, most)

    def some(self, choices: Sequence[T], count: int) -> list[T]:
        require(count <= len(choices))
        return self._random.sample(choices, count)

    def one(self, choices: Sequence[T]) -> T:
        return self.some(choices, 1)[0]

    def products(self, count: int) -> list[Product]:
        return self.some(self.shelf.in_stock, count)

    def quantity(self, product: Product, least: int = 1) -> int:
        return self.number(least, min(4, product.limit))

    def basket(self, count: int) -> Basket:
        return {product.id: self.quantity(product) for product in self.products(count)}

    def category(self) -> tuple[str, list[Product]]:
        return self.one(list(self.shelf.categories.items()))

    def price_above(self, products: Sequence[Product], count: int) -> Decimal:
        """The roundest price that exactly `count` of the products are under, and none is at."""
        prices = sorted(product.price for product in products)
        require(0 < count < len(prices))
        for step in map(Decimal, ("100", "50", "10", "5", "1", "0.1")):
            if (price := (prices[count - 1] // step + 1) * step) < prices[count]:
                return price
        raise Unfit

    def rating(self, products: Sequence[Product]) -> float:
        """One that a product has, so that "at least" matters."""
        return self.one([product.rating for product in products if product.rating])

    def address(self) -> Address:
        return Address(
            name=f"{self.one(_FIRST_NAMES)} {self.one(_LAST_NAMES)}",
            street=f"{self.number(2, 180)} {self.one(_STREETS)}",
            city=self.one(_CITIES),
            postcode=str(self.number(50_000, 99_999)),
        )

    def orders(self, *statuses: Status) -> list[Order]:
        """A history, oldest first."""
        id, day = self.number(1000, 8000), date(2025, 1, 1) + timedelta(self.number(0, 200))
        orders = []
        for status in statuses:
            id, day = id + self.number(11, 90), day + timedelta(self.number(1, 9))
            items = lines_of(self.basket(self.number(1, 3)))
            delivery = self.one(["standard", "standard", "express"])
            orders.append(Order(id=id, items=items, status=status, placed=day, delivery=delivery))
        return orders
