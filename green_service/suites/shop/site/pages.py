"""The pages and their forms. They need no script: each form posts, and is sent on to a page."""

import re
from collections.abc import Awaitable, Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from green_service.suites.shop.site.bodies import read_form, whole_number
from green_service.suites.shop.site.listing import SORTS, listing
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
_KEEP = {"Cache-Control": "max-age=600"}
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


class ShopPages:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._notice: tuple[str, str] | None = None
        """The role and text of what the next page says about the last form."""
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
            Route("/cart", self._plain("cart")),
            Route("/checkout", self._plain("checkout")),
            Route("/orders", self._plain("orders")),
            Route("/orders/{id}", self.order),
            Route("/account", self._plain("account")),
            Route("/account/delete", self._plain("delete")),
            Route("/pictures/{id}.svg", self.picture),
            Route("/shop.css", _style),
            *(Route(path, self._posted(act), methods=["POST"]) for path, act in forms.items()),
        ]

    def render(self, template: str, status: int = 200, **values: Any) -> Response:
        store, notice, self._notice = self._store, self._notice, None
        # CAMEL's buttons change the cart without loading a page, so the load after a form is free.
        store.operations += notice is None
        html = _TEMPLATES.get_template(f"{template}.html").render(
            store=store, notice=notice, money=partial(money, currency=store.currency), **values
        )
        return HTMLResponse(html, status, {"Cache-Control": "no-store"})

    async def products(self, request: Request) -> Response:
        products = self._store.products.values()
        categories = sorted({product.category for product in products})
        found = listing(products, request.query_params)
        return self.render("products", listing=found, categories=categories)

    async def product(self, request: Request) -> Response:
        return self.render("product", product=self._store.product(_id_in(request)))

    async def order(self, request: Request) -> Response:
        return self.render("order", order=self._store.order(_id_in(request)))

    async def picture(self, request: Request) -> Response:
        product = self._store.products.get(_id_in(request))
        if product is None:
            return Response(status_code=404)
        return Response(picture(product), headers=_KEEP, media_type="image/svg+xml")

    def add(self, form: Form) -> str:
        id, quantity = _product_in(form), whole_number(form.get("quantity", 1), "quantity")
        self._store.add(id, quantity)
        return f"Added to your cart: {self._store.products[id].name}, quantity {quantity}."

    def update(self, form: Form) -> str:
        self._store.update(_product_in(form), whole_number(form.get("quantity"), "quantity"))
        return "Your cart has been updated."

    def remove(self, form: Form) -> str:
        self._store.remove(id := _product_in(form))
        return f"Removed from your cart: {self._store.products[id].name}."

    def place_order(self, form: Form) -> str:
        order = self._store.place_order(form, form.get("delivery", "standard"))
        return f"Thank you. Order {order.id} has been placed."

    def cancel_order(self, form: Form) -> str:
        self._store.cancel_order(id := whole_number(form["id"], "order number"))
        return f"Order {id} has been cancelled."

    def change_account(self, form: Form) -> str:
        fields = {f: form[f] for f in Account.model_fields if f in form}
        self._store.change_account(fields)
        return "Your account has been saved."

    def delete_account(self, form: Form) -> str:
        self._store.delete_account()
        return "Your account has been deleted."

    def _plain(self, template: str) -> Callable[[Request], Awaitable[Response]]:
        async def show(request: Request) -> Response:
            return self.render(template)

        return show

    def _posted(self, act: Callable[[Form], str]) -> Callable[[Request], Awaitable[Response]]:
        """A form names the page to go `back` to, and the `next` one if success leads elsewhere."""

        async def answer(request: Request) -> Response:
            form = await read_form(request) | request.path_params
            page = form.get("back", "/")
            try:
                self._notice = "status", act(form)
                page = form.get("next", page)
            except ShopRefusal as refusal:
                self._notice = "alert", str(refusal)
            return RedirectResponse(page if _OWN_PATH.fullmatch(page) else "/", 303)

        return answer


def _product_in(form: Form) -> int:
    return whole_number(form.get("product"), "product")


def _id_in(request: Request) -> int:
    """An address that holds no number names nothing."""
    try:
        return whole_number(request.path_params["id"], "id")
    except ShopRefusal:
        return -1


@cache
def _stylesheet() -> bytes:
    return (_HERE / "assets" / "shop.css").read_bytes()


async def _style(request: Request) -> Response:
    return Response(_stylesheet(), headers=_KEEP, media_type="text/css")
