"""Serves a driven episode's CDP endpoint. Its address is a secret, and it dies with the episode."""

import hmac
import re
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from http import HTTPStatus

from starlette.websockets import WebSocket, WebSocketDisconnect
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from green_service.workers.environment import Environment
from webassay.protocol import MAX_CDP_BYTES

CdpEndpoint = Callable[[Environment], AbstractAsyncContextManager[str]]
"""Opens an endpoint for an episode's browser, and gives its address."""


@asynccontextmanager
async def on_loopback(env: Environment) -> AsyncIterator[str]:
    """Opens an endpoint on a loopback port of its own."""
    path = f"/cdp/{secrets.token_urlsafe(32)}"

    def admit(connection: ServerConnection, request: Request) -> Response | None:
        if hmac.compare_digest(request.path.encode(), path.encode()):
            return None
        return connection.respond(HTTPStatus.NOT_FOUND, "")

    async def handle(connection: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            await env.relay(lambda: connection.recv(decode=True), connection.send)

    async with serve(
        handle,
        "127.0.0.1",
        0,
        process_request=admit,
        max_size=MAX_CDP_BYTES,
        compression=None,
        ping_interval=None,
        close_timeout=1,
    ) as server:
        yield f"ws://127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}{path}"


class CdpRoutes:
    """Serves endpoints on a server's own port, so that they work wherever it can be reached."""

    def __init__(self) -> None:
        self._open: dict[str, Environment] = {}

    def at(self, server_url: str) -> CdpEndpoint:
        """Returns a way to open endpoints whose addresses begin with the server's."""

        @asynccontextmanager
        async def endpoint(env: Environment) -> AsyncIterator[str]:
            key = secrets.token_urlsafe(32)
            self._open[key] = env
            try:
                yield f"{re.sub('^http', 'ws', server_url.rstrip('/'))}/cdp/{key}"
            finally:
                del self._open[key]

        return endpoint

    async def connect(self, socket: WebSocket) -> None:
        """Relays a client's messages to the browser whose key is in the address."""
        # Starlette raises these three when the client has gone, or has sent bytes.
        with suppress(WebSocketDisconnect, RuntimeError, KeyError):
            if env := self._open.get(socket.path_params["key"]):
                await socket.accept()
                await env.relay(socket.receive_text, socket.send_text)
            await socket.close()
