"""One HTTP server for an A2A agent: card, JSON-RPC, REST and health."""

import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import TaskStore
from a2a.types import AgentCard
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp

from webassay.errors import InputError
from webassay.protocol import MAX_CDP_BYTES
from webassay.serving.aliases import alias_routes
from webassay.serving.asgi import new_server, run_until_stopped
from webassay.serving.card import card_at, card_routes, noting_address, require_bearer_token
from webassay.serving.connections import TimedHttpProtocol
from webassay.serving.guard import Guard
from webassay.serving.redaction import keep_values_out_of_the_log
from webassay.serving.tasks import NewTasksOnly
from webassay.serving.tunnel import quick_tunnel
from webassay.sockets import allow_many_connections, listen, url_of


@dataclass(frozen=True, kw_only=True)
class ServerSettings:
    host: str = "127.0.0.1"
    port: int
    card_url: str | None = None
    token: str | None = None
    tunnel: bool = False


@dataclass(frozen=True, kw_only=True)
class Service:
    card: AgentCard
    executor: AgentExecutor
    tasks: TaskStore
    max_request_bytes: int
    on_shutdown: Callable[[], None] | None = None
    sockets: Sequence[WebSocketRoute] = ()
    """The token does not guard these."""


def serve(service: Service, settings: ServerSettings) -> None:
    """Serves until SIGINT or SIGTERM. The first line of standard output ends with the address."""
    _check_card_url(settings)
    keep_values_out_of_the_log()
    allow_many_connections()
    with listen(settings.host, settings.port) as listener, ExitStack() as stack:
        own_url, card_url = url_of(listener), settings.card_url
        if settings.tunnel:
            card_url = stack.enter_context(quick_tunnel(own_url))
        app = _app(service, settings.token, card_url, own_url)
        print(f"{service.card.name} is listening on {own_url}", flush=True)
        if settings.tunnel:
            print(f"Its public address is {card_url}", flush=True)
            if not settings.token:
                logging.getLogger("webassay").warning(
                    "Anyone who has that address can use it. Set WEBASSAY_TOKEN."
                )
        server = new_server(
            app,
            http=TimedHttpProtocol,
            lifespan="auto",
            ws="auto" if service.sockets else "none",
            ws_max_size=MAX_CDP_BYTES,
            ws_ping_timeout=None,
            ws_per_message_deflate=False,
            timeout_keep_alive=75,
        )
        run_until_stopped(server, listener)


def _app(service: Service, token: str | None, card_url: str | None, own_url: str) -> ASGIApp:
    if token:
        require_bearer_token(service.card)
    handler = DefaultRequestHandler(
        service.executor,
        service.tasks,
        card_at(service.card, card_url or own_url),
        request_context_builder=NewTasksOnly(),
    )

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        await handler.aclose()
        if service.on_shutdown:
            service.on_shutdown()

    async def health(_: Request) -> JSONResponse:
        return JSONResponse({"status": "healthy"})

    routes = [
        Route("/health", health),
        *service.sockets,
        *card_routes(service.card),
        *alias_routes(handler),
        *create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True),
        *create_rest_routes(handler, enable_v0_3_compat=True),  # last: it ends with a catch-all
    ]
    app = noting_address(Starlette(routes=routes, lifespan=lifespan), card_url, own_url)
    return Guard(app, token=token, max_bytes=service.max_request_bytes)


def _check_card_url(settings: ServerSettings) -> None:
    if settings.card_url is None:
        return
    if settings.tunnel:
        raise InputError("--tunnel sets the card's address itself. Leave out --card-url.")
    with suppress(ValueError):
        address = urlsplit(settings.card_url)
        if address.scheme in ("http", "https") and address.hostname:
            return
    raise InputError("--card-url must be a whole address, such as https://agent.example.com")
