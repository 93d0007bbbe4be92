"""The pieces of this suite's scripts, beside those of the `shop` suite."""

from green_service.sites import site_url
from green_service.suites.shop.moves import click
from green_service.suites.shop.site.params import Product


def goto(path: str) -> str:
    return f"goto({site_url('shop') + path!r})"


def ask(question: str) -> str:
    return f"send_msg_to_user({question!r})"


def finish(answer: str) -> str:
    return f"finish({answer!r})"


def view(product: Product) -> str:
    return goto(f"/product/{product.id}")


def add(product: Product) -> str:
    return click("button", f"Add {product.name} to cart")


def remove(product: Product) -> str:
    return click("button", f"Remove {product.name} from cart")


OPEN_ACCOUNT = click("link", "Account")
OPEN_CHECKOUT = goto("/checkout")
CHOOSE_EXPRESS = """click("radio 'Express delivery")"""
PLACE_ORDER = click("button", "Place order")
SAVE_ACCOUNT = click("button", "Save changes")
