"""Serves a JSON API for the cart, like that of the mock shop in the CAMEL agent framework."""

from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from green_service.suites.shop.site.bodies import read_object, whole_number
from green_service.suites.shop.site.params import Product, as_number
from green_service.suites.shop.site.store import Store


class Api:
    """The routes under `/api/`, which list the products and read and change the cart."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.routes = [
            Route("/api/products", self.products),
            Route("/api/cart", self.cart),
            Route("/api/cart/add", self.add, methods=["POST"]),
            Route("/api/cart/update", self.update, methods=["POST"]),
            Route("/api/cart/remove", self.remove, methods=["POST"]),
        ]

    async def products(self, request: Request) -> JSONResponse:
        return JSONResponse([_product_json(product) for product in self._store.products.values()])

    async def cart(self, request: Request) -> JSONResponse:
        return JSONResponse(self._cart())

    async def add(self, request: Request) -> JSONResponse:
        body = await read_object(request)
        self._store.add(_product_id(body), whole_number(body.get("quantity", 1), "quantity"))
        return self._done()

    async def update(self, request: Request) -> JSONResponse:
        body = await read_object(request)
        self._store.update(_product_id(body), whole_number(body.get("quantity"), "quantity"))
        return self._done()

    async def remove(self, request: Request) -> JSONResponse:
        self._store.remove(_product_id(await read_object(request)))
        return self._done()

    def _cart(self) -> dict[str, Any]:
        store = self._store
        return {
            "cart": [
                _product_json(store.products[id]) | {"quantity": n} for id, n in store.cart.items()
            ],
            "total_price": as_number(store.subtotal(store.lines)),
        }

    def _done(self) -> JSONResponse:
        return JSONResponse({"success": True, "cart_count": len(self._store.cart)} | self._cart())


def _product_id(body: dict[str, Any]) -> int:
    return whole_number(body.get("productId"), "productId")


def _product_json(product: Product) -> dict[str, Any]:
    fields = product.model_dump(mode="json", exclude={"reviews"})
    return fields | {"image": f"/pictures/{product.id}.svg"}
