"""The pieces of a solution: an agent's replies, with elements named by their rows in the tree."""

from urllib.parse import urlencode

from green_service.sites import site_url
from green_service.suites.shop.shelf import Basket, Shelf
from green_service.suites.shop.site.params import Product

_LABELS = {"name": "Full name"}


def click(role: str, name: str) -> str:
    row = f"{role} {name!r}"
    return f"click({row!r})"


def fill(role: str, name: str, text: object) -> str:
    row = f"{role} {name!r}"
    return f"fill({row!r}, {str(text)!r})"


OPEN_CART = """click("link 'Cart (")"""
OPEN_ORDERS = click("link", "Orders")


def browse(**query: object) -> list[str]:
    return [f"goto({site_url('shop') + '/?' + urlencode(query)!r})"]


def search(product: Product) -> list[str]:
    return [fill("searchbox", "Search products", product.name), click("button", "Search")]


def set_quantity(product: Product, quantity: int) -> list[str]:
    """On the cart's page."""
    return [
        fill("spinbutton", f"Quantity of {product.name}", quantity),
        click("button", f"Update quantity of {product.name}"),
    ]


def change_cart(shelf: Shelf, before: Basket, after: Basket) -> list[str]:
    """From any page."""
    adding, editing = [], []
    for id in before | after:
        product = shelf.products[id]
        if id not in before:
            adding += [*search(product), click("button", f"Add {product.name} to cart")]
        if id not in after:
            editing += [click("button", f"Remove {product.name} from cart")]
        elif after[id] != before.get(id, 1):
            editing += set_quantity(product, after[id])
    return [*adding, OPEN_CART, *editing] if editing else adding


def open_order(id: int) -> list[str]:
    return [OPEN_ORDERS, click("link", f"Order {id}")]


def fill_in(fields: dict[str, str]) -> list[str]:
    return [fill("textbox", _LABELS.get(f, f.capitalize()), text) for f, text in fields.items()]
