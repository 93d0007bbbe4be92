"""The shop as a site: its routes, its planned faults, and the state that checks read."""

from collections.abc import Mapping
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

from green_service.sites import Site
from green_service.suites.shop.site.api import Api
from green_service.suites.shop.site.pages import ShopPages
from green_service.suites.shop.site.params import ShopParams
from green_service.suites.shop.site.store import ShopRefusal, Store
from green_service.tasks.faults import FaultPlan
from webassay.errors import InputError, explain
from webassay.text import clip


class ShopSite(Site):
    """Serves one episode's shop, and logs what each POST changes. It takes `ShopParams`."""

    def __init__(self, params: Mapping[str, Any]) -> None:
        checked, self._store = _open_store(params)
        self._pages = ShopPages(self._store)
        self._log: list[dict[str, Any]] = []
        self._faults = FaultPlan(checked.faults)
        self._routes = Starlette(
            routes=[*self._pages.routes, *Api(self._store).routes],
            exception_handlers={ShopRefusal: self._on_error, HTTPException: self._on_error},
        )
        self.app = self._answer

    @classmethod
    def preflight(cls, params: Mapping[str, Any]) -> None:
        _open_store(params)

    def state(self) -> dict[str, Any]:
        store = self._store
        return {
            "cart": [
                {"id": id, "name": store.products[id].name, "quantity": quantity}
                for id, quantity in store.cart.items()
            ],
            "orders": [
                o.model_dump(mode="json", exclude={"placed"}) for o in store.orders.values()
            ],
            "account": store.account.model_dump() if store.account else None,
            "log": list(self._log),
            "metrics": {"operations": store.operations},
        }

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answers a request with a planned fault, or else through the shop's routes."""
        if scope["type"] != "http":
            return await self._routes(scope, receive, send)
        method, path = scope["method"], scope["path"]

        async def logging_send(message: Message) -> None:
            # No handler waits between its change and its reply, so these effects are its own.
            if message["type"] == "http.response.start" and method == "POST":
                request = f"POST {clip(path, 200)}"
                effects = self._store.take_effects()
                self._log.append(
                    {"request": request, "status": message["status"], "effects": effects}
                )
            await send(message)

        fault = self._faults.take(method, path)
        app = self._error(path, fault.status, fault.message) if fault else self._routes
        return await app(scope, receive, logging_send)

    async def _on_error(self, request: Request, error: Exception) -> Response:
        path = request.scope["path"]
        if isinstance(error, ShopRefusal):
            return self._error(path, error.status, str(error))
        assert isinstance(error, HTTPException)
        return self._error(path, error.status_code, "There is nothing to show at this address.")

    def _error(self, path: str, status: int, message: str) -> Response:
        if path.startswith("/api/"):
            return JSONResponse({"success": False, "message": message}, status)
        if "." in path:  # Rendering a page for a missing icon would count as a page load.
            return Response(status_code=status)
        return self._pages.render("error", status, code=status, message=message)


def _open_store(given: Mapping[str, Any]) -> tuple[ShopParams, Store]:
    """Returns the validated parameters and a store set up from them, or raises InputError."""
    try:
        params = ShopParams.model_validate(given)
        return params, Store(params)
    except ValueError as error:
        raise InputError(f"The shop's parameters cannot be used: {explain(error)}.") from None
