"""Makes the seeded choices behind a shop task: products, prices, addresses and past orders."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from random import Random
from typing import TypeVar

from green_service.suites.shop.site.params import (
    Address,
    Order,
    Product,
    ShopParams,
    Status,
    lines_of,
    money,
)
from green_service.suites.shop.site.products import products_of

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


class UnfitDraw(Exception):
    """Raised when the random choices give no task with exactly one right outcome. Others may."""


def require(condition: object) -> None:
    """Gives up the present random choices, by raising UnfitDraw, unless the condition holds."""
    if not condition:
        raise UnfitDraw


def unique_minimum(
    products: Iterable[Product], key: Callable[[Product], Decimal | float]
) -> Product:
    """Returns the product with the lowest key. Raises UnfitDraw if it is tied, or the only one."""
    ranked = sorted(products, key=key)
    require(len(ranked) > 1 and key(ranked[0]) != key(ranked[1]))
    return ranked[0]


class Inventory:
    """The products that a shop sells, indexed for writing tasks about them."""

    def __init__(self, params: ShopParams) -> None:
        self.currency = params.currency
        self.products = products_of(params)
        self.in_stock = [product for product in self.products.values() if product.limit]
        self.categories: dict[str, list[Product]] = {}
        for product in self.products.values():
            self.categories.setdefault(product.category, []).append(product)

    def cost(self, basket: Basket) -> Decimal:
        """Returns the price of a basket, without delivery."""
        return sum((self.products[id].price * n for id, n in basket.items()), Decimal(0))

    def money(self, amount: Decimal | int) -> str:
        """Returns an amount as a goal writes it, such as `$20` or `$19.50`."""
        return money(Decimal(amount), self.currency).removesuffix(".00")

    def describe(self, basket: Basket) -> str:
        """Returns a basket as a goal writes it, such as `2 of "Kettle" and 1 of "Mug"`."""
        return join_words([f'{n} of "{self.products[id].name}"' for id, n in basket.items()])


def join_words(parts: Sequence[str]) -> str:
    """Returns the parts as an English list: `a, b and c`."""
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]


class Draw:
    """Makes one task's seeded choices. A choice that cannot be made raises UnfitDraw.

    Every call advances the same generator, so reordering calls changes the tasks of every seed.
    """

    def __init__(self, inventory: Inventory, seed: str) -> None:
        self.inventory = inventory
        self._random = Random(seed)

    def number(self, least: int, most: int) -> int:
        """Returns a whole number from `least` to `most`, both included."""
        require(least <= most)
        return self._random.randint(least, most)

    def some(self, choices: Sequence[T], count: int) -> list[T]:
        """Returns `count` of the choices, without repeats."""
        require(count <= len(choices))
        return self._random.sample(choices, count)

    def one(self, choices: Sequence[T]) -> T:
        """Returns one of the choices."""
        return self.some(choices, 1)[0]

    def products(self, count: int) -> list[Product]:
        """Returns different products that are in stock."""
        return self.some(self.inventory.in_stock, count)

    def quantity(self, product: Product, least: int = 1) -> int:
        """Returns a small quantity that the product's stock allows."""
        return self.number(least, min(4, product.limit))

    def basket(self, count: int) -> Basket:
        """Returns a basket of `count` different products."""
        return {product.id: self.quantity(product) for product in self.products(count)}

    def category(self) -> tuple[str, list[Product]]:
        """Returns a category's name and its products, in stock or not."""
        return self.one(list(self.inventory.categories.items()))

    def price_above(self, products: Sequence[Product], count: int) -> Decimal:
        """Returns the roundest price that exactly `count` products are under, and none is at."""
        prices = sorted(product.price for product in products)
        require(0 < count < len(prices))
        for step in map(Decimal, ("100", "50", "10", "5", "1", "0.1")):
            price = (prices[count - 1] // step + 1) * step
            if price < prices[count]:
                return price
        raise UnfitDraw

    def rating(self, products: Sequence[Product]) -> float:
        """Returns the rating of one of the products, so that "at least" in a goal matters."""
        return self.one([product.rating for product in products if product.rating])

    def address(self) -> Address:
        """Returns an invented name and address."""
        return Address(
            name=f"{self.one(_FIRST_NAMES)} {self.one(_LAST_NAMES)}",
            street=f"{self.number(2, 180)} {self.one(_STREETS)}",
            city=self.one(_CITIES),
            postcode=str(self.number(50_000, 99_999)),
        )

    def orders(self, *statuses: Status) -> list[Order]:
        """Returns an order history with one order for each status, oldest first."""
        id = self.number(1000, 8000)
        day = date(2025, 1, 1) + timedelta(self.number(0, 200))
        orders = []
        for status in statuses:
            id = id + self.number(11, 90)
            day = day + timedelta(self.number(1, 9))
            items = lines_of(self.basket(self.number(1, 3)))
            delivery = self.one(["standard", "standard", "express"])
            orders.append(Order(id=id, items=items, status=status, placed=day, delivery=delivery))
        return orders
