"""Runs the HTTP server of an A2A agent, with its card, JSON-RPC, REST and health routes."""

import logging
import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from a2a.server.agent_execution import AgentExecutor
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import TaskStore
from a2a.types import AgentCard, SendMessageRequest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp

from webassay.errors import InputError
from webassay.protocol import MAX_CDP_BYTES
from webassay.serving.asgi import new_server, run_until_stopped
from webassay.serving.card import card_at, card_routes, require_bearer_token, with_own_address
from webassay.serving.connections import TimedHttpProtocol
from webassay.serving.error_filter import keep_values_out_of_the_log
from webassay.serving.guard import RequestGuard
from webassay.serving.plain_routes import plain_routes
from webassay.serving.tasks import NewTasksOnly
from webassay.serving.tunnel import quick_tunnel
from webassay.sockets import allow_many_connections, listen, url_of
from webassay.wire import part_text


@dataclass(frozen=True, kw_only=True)
class ServerSettings:
    """Says where a server listens, which address it advertises, and who may call it."""

    host: str = "127.0.0.1"
    port: int
    card_url: str | None = None
    token: str | None = None
    tunnel: bool = False


@dataclass(frozen=True, kw_only=True)
class Service:
    """Holds what differs between the A2A servers: the card, and what answers its messages."""

    card: AgentCard
    executor: AgentExecutor
    tasks: TaskStore
    max_request_bytes: int
    on_shutdown: Callable[[], None] | None = None
    sockets: Sequence[WebSocketRoute] = ()
    """WebSocket routes, which the token does not guard."""
    keyed_apps: Mapping[str, ASGIApp] = field(default_factory=dict)
    """Apps by the start of their paths. The rest of a path is a secret, so no token is asked for."""


class _Handler(DefaultRequestHandler):
    """Turns a message's data parts into JSON text, which our executors read in the same way.

    The SDK would look for required fields in each value of the data, for a quarter of a step's time.
    """

    async def on_message_send(self, params: SendMessageRequest, context: ServerCallContext) -> Any:
        for part in params.message.parts:
            if part.HasField("data"):
                part.text = part_text(part)
        return await super().on_message_send(params, context)


def serve(service: Service, settings: ServerSettings) -> None:
    """Serves until SIGINT or SIGTERM. The first line of standard output ends with the address."""
    _check_card_url(settings)
    keep_values_out_of_the_log()
    allow_many_connections()
    with listen(settings.host, settings.port) as listener, ExitStack() as stack:
        own_url = url_of(listener)
        card_url = settings.card_url
        if settings.tunnel:
            card_url = stack.enter_context(quick_tunnel(own_url, os.environ))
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
    handler = _Handler(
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
        *(Route(start + "{key:path}", app) for start, app in service.keyed_apps.items()),
        *card_routes(service.card),
        *plain_routes(handler),
        *create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True),
        # These come last, since they end with a catch-all.
        *create_rest_routes(handler, enable_v0_3_compat=True),
    ]
    app = with_own_address(Starlette(routes=routes, lifespan=lifespan), card_url, own_url)
    return RequestGuard(
        app, token=token, max_bytes=service.max_request_bytes, keyed_paths=tuple(service.keyed_apps)
    )


def _check_card_url(settings: ServerSettings) -> None:
    if settings.card_url is None:
        return
    if settings.tunnel:
        raise InputError("--tunnel sets the card's address itself. Leave out --card-url.")
    with suppress(ValueError):  # A malformed address gets the message below.
        address = urlsplit(settings.card_url)
        if address.scheme in ("http", "https") and address.hostname:
            return
    raise InputError("--card-url must be a whole address, such as https://agent.example.com")
