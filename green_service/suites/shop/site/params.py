"""The shop's parameters, which a task sets: its products, its customer and its planned faults."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainSerializer, model_validator

from green_service.tasks.faults import Fault
from webassay.text import printable

MAX_PRODUCTS = 5000
MAX_QUANTITY = 99
DELIVERY_FEES = {"standard": Decimal(0), "express": Decimal("9.50")}


def as_number(amount: Decimal) -> int | float:
    """Returns an amount as a JSON number, with no decimals if it is whole."""
    return int(amount) if amount == int(amount) else float(amount)


def money(amount: Decimal, currency: str) -> str:
    """Returns an amount as the pages show it, such as `$1,024.00`."""
    return f"{currency}{amount:,.2f}"


def _one_line(text: str) -> str:
    """Returns the text as a browser shows it, so that a goal and a page spell a name alike."""
    line = printable(" ".join(text.split()))
    if not line:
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
    """A customer's review, shown on a product's page."""

    author: Label = "Verified buyer"
    rating: int = Field(5, ge=1, le=5)
    text: Prose


class Product(_Model):
    """A product that the shop lists, whether or not it is in stock."""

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
        """The most that one cart may hold. It is 0 when the product is out of stock."""
        return MAX_QUANTITY if self.stock is None else min(self.stock, MAX_QUANTITY)


class Line(_Model):
    """One line of a cart or an order: a product's id and its quantity."""

    id: int
    quantity: int = Field(1, ge=1, le=MAX_QUANTITY)


def lines_of(quantities: Mapping[int, int]) -> list[Line]:
    """Returns a line for each product id and its quantity."""
    return [Line(id=id, quantity=quantity) for id, quantity in quantities.items()]


class Address(_Model):
    """A delivery address. The defaults are those of the invented customer."""

    name: Label = "Mira Oakhollow"
    street: Label = "14 Lantern Row"
    city: Label = "Fernwick"
    postcode: Label = "40712"


class Account(Address):
    """The signed-in customer's details."""

    email: Label = "mira@example.com"
    phone: Label = "555-0142"
    newsletter: bool = False

    @property
    def address(self) -> Address:
        return Address(**self.model_dump(include=set(Address.model_fields)))


class Order(_Model):
    """An order in the customer's history."""

    id: int = Field(ge=0)
    items: list[Line] = Field(min_length=1)
    status: Status = "processing"
    delivery: Delivery = "standard"
    placed: date | None = None
    """None means today. The shop has no clock, so that its pages never vary."""
    address: Address | None = None
    """By default the account's."""


class ShopParams(_Model):
    """Everything that a task can set about the shop."""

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
    """Raises ValueError if a value occurs more than once. `what` begins the message."""
    counts = Counter(values)
    if len(counts) < counts.total():
        [(value, count)] = counts.most_common(1)
        raise ValueError(f"{what} {value!r} is given {count} times")
