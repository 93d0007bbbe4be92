"""One customer's cart, orders and account, and every change that can be made to them."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from pydantic import ValidationError

from green_service.suites.shop.site.params import (
    DELIVERY_FEES,
    Account,
    Address,
    Line,
    Order,
    Product,
    ShopParams,
    as_number,
    lines_of,
)
from green_service.suites.shop.site.products import products_of

_FIELD_NAMES = {"name": "full name", "phone": "phone number"}
"""What a message calls a form's field, where that is not the field's own name."""


class ShopRefusal(Exception):
    """Raised when the shop will not do what was asked. The message is for the customer."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class Store:
    """Holds one episode's shop, and records each change for the checks to read.

    A method that cannot do what is asked raises ShopRefusal, and changes nothing.
    """

    def __init__(self, params: ShopParams) -> None:
        self.products = products_of(params)
        self.currency = params.currency
        self.cart = {line.id: line.quantity for line in params.cart}
        self.account: Account | None = params.account
        self.orders = {
            order.id: order.model_copy(update={"address": order.address or params.account.address})
            for order in params.orders
        }
        self.operations = 0
        """The operations so far, as CAMEL counts them: page loads, new cart lines and removals."""
        self._effects: list[dict[str, Any]] = []

    @property
    def lines(self) -> list[Line]:
        return lines_of(self.cart)

    def subtotal(self, lines: Iterable[Line]) -> Decimal:
        """Returns the price of the lines, without delivery."""
        return sum((self.products[line.id].price * line.quantity for line in lines), Decimal(0))

    def total(self, order: Order) -> Decimal:
        """Returns the price of an order, with its delivery fee."""
        return self.subtotal(order.items) + DELIVERY_FEES[order.delivery]

    def product(self, id: int) -> Product:
        if id not in self.products:
            raise ShopRefusal("We do not sell that product.", 404)
        return self.products[id]

    def order(self, id: int) -> Order:
        if id not in self.orders:
            raise ShopRefusal("There is no such order.", 404)
        return self.orders[id]

    def customer(self) -> Account:
        """Returns the account, unless it has been deleted."""
        if not self.account:
            raise ShopRefusal("This account has been deleted.", 410)
        return self.account

    def add(self, id: int, quantity: int) -> None:
        """Adds this many of a product to what the cart already holds."""
        if quantity < 1:
            raise ShopRefusal("The quantity must be at least 1.")
        held = self.cart.get(id, 0)
        self._set_line("add_to_cart", id, held + quantity)
        if not held:
            self.operations += 1

    def update(self, id: int, quantity: int) -> None:
        """Sets the quantity of a product that is in the cart. 0 removes it."""
        self.update_all({id: quantity})

    def update_all(self, quantities: Mapping[int, int]) -> None:
        """Sets several quantities, by product id. If one is refused, none is set."""
        for id, quantity in quantities.items():
            if quantity < 0:
                raise ShopRefusal("The quantity cannot be negative.")
            self.require_line(id)
            self._require_stock(id, quantity)
        for id, quantity in quantities.items():
            self._set_line("update_cart", id, quantity)

    def remove(self, id: int) -> None:
        """Takes a product out of the cart."""
        self.require_line(id)
        self._set_line("remove_from_cart", id, 0)
        self.operations += 1

    def place_order(self, address: Mapping[str, str], delivery: str) -> Order:
        """Turns the cart into a new order, and empties the cart."""
        if not self.cart:
            raise ShopRefusal("Your cart is empty.")
        fields = {
            "id": max(self.orders, default=1000) + 1,
            "items": self.lines,
            "delivery": delivery,
            "address": {field: address.get(field, "") for field in Address.model_fields},
        }
        try:
            order = Order.model_validate(fields)
        except ValidationError as error:
            raise _form_refusal(error) from None
        self.orders[order.id] = order
        self.cart = {}
        self._record("place_order", order=order.id, total=as_number(self.total(order)))
        return order

    def cancel_order(self, id: int) -> None:
        """Cancels an order that is still processing."""
        order = self.order(id)
        if order.status != "processing":
            raise ShopRefusal(
                f"Order {id} is already {order.status}, so it cannot be cancelled.", 409
            )
        self.orders[id] = order.model_copy(update={"status": "cancelled"})
        self._record("cancel_order", order=id)

    def change_account(self, fields: Mapping[str, str]) -> None:
        """Sets these fields of the account, and records each one whose value changes."""
        before = dict(self.customer())
        try:
            self.account = Account.model_validate(before | dict(fields))
        except ValidationError as error:
            raise _form_refusal(error) from None
        for field, value in self.account:
            if value != before[field]:
                self._record("change_account", field=field, before=before[field], after=value)

    def delete_account(self) -> None:
        self.customer()  # refuses if the account is already deleted
        self.account = None
        self._record("delete_account")

    def take_effects(self) -> list[dict[str, Any]]:
        """Returns the changes made since the last call, and forgets them."""
        effects, self._effects = self._effects, []
        return effects

    def require_line(self, id: int) -> None:
        """Refuses a product that is not in the cart."""
        if id not in self.cart:
            raise ShopRefusal("That product is not in your cart.", 404)

    def _require_stock(self, id: int, quantity: int) -> None:
        product = self.product(id)
        if quantity and not product.limit:
            raise ShopRefusal(f"{product.name} is out of stock.")
        if quantity > product.limit:
            raise ShopRefusal(f"You can have at most {product.limit} of {product.name}.")

    def _set_line(self, action: str, id: int, quantity: int) -> None:
        self._require_stock(id, quantity)
        before = self.cart.get(id, 0)
        if quantity:
            self.cart[id] = quantity
        else:
            del self.cart[id]
        if quantity != before:
            self._record(action, product=id, before=before, after=quantity)

    def _record(self, action: str, **details: Any) -> None:
        self._effects.append({"action": action, **details})


def _form_refusal(error: ValidationError) -> ShopRefusal:
    """Returns a refusal that tells the customer what to do about each wrong field."""
    sentences = []
    for problem in error.errors():
        field = str(problem["loc"][-1])
        name = _FIELD_NAMES.get(field, field)
        if problem["type"] == "string_too_long":
            sentences.append(f"Please shorten the {name}.")
        elif problem["type"] == "value_error":  # A text's only other fault is to be empty.
            sentences.append(f"Please fill in the {name}.")
        else:
            sentences.append(f"Please choose one of the options for the {name}.")
    return ShopRefusal(" ".join(sentences))
