"""Serves the shop's pages and forms. They need no script: each form posts, and then redirects."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from green_service.suites.shop.site.bodies import read_form, whole_number
from green_service.suites.shop.site.listing import SORTS, list_products
from green_service.suites.shop.site.params import DELIVERY_FEES, Account, money
from green_service.suites.shop.site.pictures import picture
from green_service.suites.shop.site.store import ShopRefusal, Store
from webassay.text import counted

Form = dict[str, str]

_HERE = Path(__file__).parent
_TEMPLATES = Environment(
    loader=FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals |= {"counted": counted, "sorts": SORTS, "fees": DELIVERY_FEES}
_STYLESHEET = (_HERE / "assets" / "shop.css").read_bytes()
_CACHED = {"Cache-Control": "max-age=600"}
_LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")
"""A path on this site. A browser would read one that starts with two slashes as another host."""


class ShopPages:
    """The routes of the shop's pages and forms.

    A form's method makes the change, and returns the notice that the next page shows, if any.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._notice: tuple[str, str] | None = None
        """The role and text of what the next page says about the last form."""
        self._refused: tuple[str, Form] | None = None
        """The page of a form that was just refused, and what was typed in that form."""
        forms = {
            "/cart/add": self.add,
            "/cart/update": self.update,
            "/cart/remove": self.remove,
            "/checkout": self.place_order,
            "/orders/{id}/cancel": self.cancel_order,
            "/account": self.change_account,
            "/account/delete": self.delete_account,
        }
        self.routes = [
            Route("/", self.products),
            Route("/product/{id}", self.product),
            Route("/cart", self._page_handler("cart")),
            Route("/checkout", self._page_handler("checkout")),
            Route("/orders", self._page_handler("orders")),
            Route("/orders/{id}", self.order),
            Route("/account", self._page_handler("account")),
            Route("/account/delete", self._page_handler("delete")),
            Route("/pictures/{id}.svg", self.picture),
            Route("/shop.css", _style),
            *(
                Route(path, self._form_handler(act), methods=["POST"])
                for path, act in forms.items()
            ),
        ]

    def render(self, template: str, status: int = 200, path: str = "", **values: Any) -> Response:
        """Returns a page, with the notice about the last form if that has not been shown yet.

        If that form was refused, and is on the page at `path`, it shows what was typed in it.
        """
        notice = self._notice
        refused_path, typed = self._refused or ("", {})
        self._notice = self._refused = None
        values["typed"] = typed if refused_path == path else {}
        # CAMEL's buttons change the cart without loading a page, so the load after a form is free.
        if notice is None:
            self._store.operations += 1
        values["money"] = partial(money, currency=self._store.currency)
        page = _TEMPLATES.get_template(f"{template}.html")
        html = page.render(store=self._store, notice=notice, **values)
        return HTMLResponse(html, status, {"Cache-Control": "no-store"})

    async def products(self, request: Request) -> Response:
        products = self._store.products.values()
        categories = sorted({product.category for product in products})
        found = list_products(products, request.query_params)
        return self.render("products", listing=found, categories=categories)

    async def product(self, request: Request) -> Response:
        product = self._store.product(_id_in(request))
        return self.render("product", path=request.url.path, product=product)

    async def order(self, request: Request) -> Response:
        return self.render("order", order=self._store.order(_id_in(request)))

    async def picture(self, request: Request) -> Response:
        product = self._store.products.get(_id_in(request))
        if product is None:
            return Response(status_code=404)
        return Response(picture(product), headers=_CACHED, media_type="image/svg+xml")

    def add(self, form: Form) -> str:
        id, quantity = _product_in(form), whole_number(form.get("quantity", 1), "quantity")
        self._store.add(id, quantity)
        return f"Added to your cart: {self._store.products[id].name}, quantity {quantity}."

    def update(self, form: Form) -> str:
        """Saves every quantity that was edited in the cart, or else the one of `product`."""
        quantities = _edited_quantities(form)
        if "product" in form:
            quantities[_product_in(form)] = whole_number(form.get("quantity"), "quantity")
        self._store.update_all(quantities)
        # On the way to the checkout, that page's own list shows the quantities.
        return "" if "next" in form else "Your cart has been updated."

    def remove(self, form: Form) -> str:
        """Removes a product, and saves the other quantities that were edited in the cart."""
        id = _product_in(form)
        self._store.require_line(id)
        self._store.update_all(_edited_quantities(form, but=id))
        self._store.remove(id)
        return f"Removed from your cart: {self._store.products[id].name}."

    def place_order(self, form: Form) -> str:
        order = self._store.place_order(form, form.get("delivery", "standard"))
        return f"Thank you. Order {order.id} has been placed."

    def cancel_order(self, form: Form) -> str:
        id = whole_number(form["id"], "order number")
        self._store.cancel_order(id)
        return f"Order {id} has been cancelled."

    def change_account(self, form: Form) -> str:
        self._store.change_account({f: form[f] for f in Account.model_fields if f in form})
        return "Your account has been saved."

    def delete_account(self, form: Form) -> str:
        self._store.delete_account()
        return "Your account has been deleted."

    def _page_handler(self, template: str) -> Callable[[Request], Awaitable[Response]]:
        """Returns a handler for a page that needs nothing from its request."""

        async def show(request: Request) -> Response:
            return self.render(template, path=request.url.path)

        return show

    def _form_handler(self, act: Callable[[Form], str]) -> Callable[[Request], Awaitable[Response]]:
        """Returns a handler that passes a posted form to `act`, and then redirects.

        The form's field `back` names the page to return to. Its field `next`, if it has one, names
        the page to go to after a success.
        """

        async def answer(request: Request) -> Response:
            form = await read_form(request) | request.path_params
            page = form.get("back", "/")
            try:
                notice = act(form)
                self._notice = ("status", notice) if notice else None
                page = form.get("next", page)
            except ShopRefusal as refusal:
                self._notice = "alert", str(refusal)
                self._refused = page.partition("#")[0], form
            return RedirectResponse(page if _LOCAL_PATH.fullmatch(page) else "/", 303)

        return answer


def _product_in(form: Form) -> int:
    return whole_number(form.get("product"), "product")


def _edited_quantities(form: Form, but: int | None = None) -> dict[int, int]:
    """Returns the cart form's quantities that differ from those that its page showed, by product.

    The others are left out, so that a page that is out of date undoes no later change.
    """
    quantities = {}
    for field, text in form.items():
        kind, _, product = field.partition("-")
        if kind != "quantity" or not product or text == form.get(f"shown-{product}"):
            continue
        id = whole_number(product, "product")
        if id != but:
            quantities[id] = whole_number(text, "quantity")
    return quantities


def _id_in(request: Request) -> int:
    """Returns the id in the request's path. If it is no number, returns -1, which nothing has."""
    try:
        return whole_number(request.path_params["id"], "id")
    except ShopRefusal:
        return -1


async def _style(request: Request) -> Response:
    return Response(_STYLESHEET, headers=_CACHED, media_type="text/css")
