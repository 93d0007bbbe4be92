"""The replies that work the shop's pages, from which solutions and missteps are put together."""

from functools import partial
from urllib.parse import urlencode

from green_service.suites.shop.sampling import Basket, Inventory
from green_service.suites.shop.site.params import Product
from green_service.tasks.replies import click, fill, goto_site, row

goto = partial(goto_site, "shop")

# A name without its closing quote matches whatever follows, such as a count or a fee.
OPEN_CART = click("link 'Cart (")
CHOOSE_EXPRESS = click("radio 'Express delivery")
OPEN_ORDERS = click("link 'Orders'")
OPEN_ACCOUNT = click("link 'Account'")
OPEN_CHECKOUT = goto("/checkout")
CART_TO_CHECKOUT = click("link 'Go to checkout'")
PLACE_ORDER = click("button 'Place order'")
CANCEL_ORDER = click("button 'Cancel order'")
TOGGLE_NEWSLETTER = click("checkbox 'Send me the newsletter'")
SAVE_ACCOUNT = click("button 'Save changes'")

_LABELS = {"name": "Full name"}
"""The forms' labels that are not simply the field's name."""


def browse(**query: object) -> list[str]:
    """Opens the product list with these filters."""
    return [goto(f"/?{urlencode(query)}")]


def search(text: str) -> list[str]:
    """Searches the products for a text, from any page."""
    return [fill("searchbox 'Search products'", text), click("button 'Search'")]


def view(product: Product) -> str:
    """Opens a product's own page."""
    return goto(f"/product/{product.id}")


def add(product: Product) -> str:
    """Adds one of a product to the cart, from a page that shows the product."""
    return click(row("button", f"Add {product.name} to cart"))


def remove(product: Product) -> str:
    """Removes a product, on the cart's page."""
    return click(row("button", f"Remove {product.name} from cart"))


def set_quantity(product: Product, quantity: int) -> list[str]:
    """Changes a product's quantity, on the cart's page."""
    return [
        fill(row("spinbutton", f"Quantity of {product.name}"), str(quantity)),
        click(row("button", f"Update quantity of {product.name}")),
    ]


def change_cart(inventory: Inventory, before: Basket, after: Basket) -> list[str]:
    """Turns the cart `before` into the cart `after`, starting from any page."""
    adding, editing = [], []
    for id in before | after:
        product = inventory.products[id]
        if id not in before:
            adding += [*search(product.name), add(product)]
        if id not in after:
            editing.append(remove(product))
        elif after[id] != before.get(id, 1):  # A product that was just added has the quantity 1.
            editing += set_quantity(product, after[id])
    return [*adding, OPEN_CART, *editing] if editing else adding


def open_order(id: int) -> list[str]:
    """Opens an order's page, from any page."""
    return [OPEN_ORDERS, click(f"link 'Order {id}'")]


def fill_in(fields: dict[str, str]) -> list[str]:
    """Types values into the checkout's or the account's form, each under its field's name."""
    return [
        fill(row("textbox", _LABELS.get(field, field.capitalize())), text)
        for field, text in fields.items()
    ]
