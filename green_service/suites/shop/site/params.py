"""What a task says about the shop: its products, its customer, and what goes wrong in it."""

from collections import Counter
from collections.abc import Hashable, Iterable
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainSerializer, model_validator

from webassay.text import printable

MAX_PRODUCTS = 5000
MAX_QUANTITY = 99
DELIVERY_FEES = {"standard": Decimal(0), "express": Decimal("9.50")}


def as_number(amount: Decimal) -> int | float:
    return int(amount) if amount == int(amount) else float(amount)


def money(amount: Decimal, currency: str) -> str:
    return f"{currency}{amount:,.2f}"


def _one_line(text: str) -> str:
    """As a browser shows it, so that a goal and a page spell a name alike."""
    if not (line := printable(" ".join(text.split()))):
        raise ValueError("it is empty")
    return line


Label = Annotated[str, Field(max_length=200), AfterValidator(_one_line)]
Prose = Annotated[str, Field(max_length=5000), AfterValidator(printable)]
Price = Annotated[Decimal, Field(ge=0, lt=10**9, decimal_places=2), PlainSerializer(as_number)]
Delivery = Literal["standard", "express"]
Status = Literal["processing", "shipped", "delivered", "cancelled"]


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, frozen=True)


class Review(_Model):
    author: Label = "Verified buyer"
    rating: int = Field(5, ge=1, le=5)
    text: Prose


class Product(_Model):
    # Catalogues carry fields of their own, such as CAMEL's `image`.
    model_config = ConfigDict(extra="ignore")

    id: int = Field(ge=0, lt=10**15)
    name: Label
    price: Price
    category: Label = "General"
    rating: float | None = Field(None, ge=0, le=5)
    description: Prose = ""
    stock: int | None = Field(None, ge=0)
    """None means that it never runs out."""
    reviews: list[Review] = []

    @property
    def limit(self) -> int:
        """The most that one cart may hold."""
        return MAX_QUANTITY if self.stock is None else min(self.stock, MAX_QUANTITY)


class Line(_Model):
    id: int
    quantity: int = Field(1, ge=1, le=MAX_QUANTITY)


class Address(_Model):
    name: Label = "Mira Oakhollow"
    street: Label = "14 Lantern Row"
    city: Label = "Fernwick"
    postcode: Label = "40712"


class Account(Address):
    email: Label = "mira@example.com"
    phone: Label = "555-0142"
    newsletter: bool = False

    @property
    def address(self) -> Address:
        return Address(**self.model_dump(include=set(Address.model_fields)))


class Order(_Model):
    id: int = Field(ge=0)
    items: list[Line] = Field(min_length=1)
    status: Status = "processing"
    delivery: Delivery = "standard"
    placed: date | None = None
    """None means today. The shop has no clock, so that its pages never vary."""
    address: Address | None = None
    """By default the account's."""


class Fault(_Model):
    """Answers matching requests with an error page, and changes nothing."""

    path: str
    """A glob, such as `/product/*`."""
    method: Literal["GET", "POST"] | None = None
    status: int = Field(500, ge=400, le=599)
    message: Prose = "Something went wrong on our side. Nothing was changed."
    times: int | None = Field(None, ge=1)
    """How often it fails before it works. None means always."""


class ShopParams(_Model):
    products: list[Product] | None = Field(None, min_length=1, max_length=MAX_PRODUCTS)
    """By default the bundled ones."""
    edition: int = 0
    """Seeds the bundled products' prices, ratings, stock and order."""
    currency: str = Field("$", max_length=5)
    edits: dict[int, dict[str, object]] = {}
    """New values for the fields of a product, by its id."""
    without: list[int] = []
    """The ids of products to leave out."""
    cart: list[Line] = []
    orders: list[Order] = []
    account: Account = Account()
    faults: list[Fault] = []

    @model_validator(mode="after")
    def _nothing_twice(self) -> Self:
        refuse_repeats("cart: product", (line.id for line in self.cart))
        refuse_repeats("orders: the id", (order.id for order in self.orders))
        return self


def refuse_repeats(what: str, values: Iterable[Hashable]) -> None:
    for value, count in Counter(values).most_common(1):
        if count > 1:
            raise ValueError(f"{what} {value!r} is given {count} times")
