"""Gives an episode's MCP tools an address. It is a secret, and it dies with the episode."""

import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from webassay.serving.asgi import new_server, start_in_loop
from webassay.sockets import listen, url_of

MCP_PATH = "/mcp/"

McpEndpoint = Callable[[ASGIApp], AbstractAsyncContextManager[str]]
"""Opens an endpoint for an episode's tools, and gives its address."""

_NO_SUCH_EPISODE = {
    "jsonrpc": "2.0",
    "id": None,
    "error": {
        "code": -32600,
        "message": "No episode is served at this address. It has ended, or the address is wrong.",
    },
}


class McpRoutes:
    """An ASGI app that passes each request on to the episode whose key is in its path."""

    def __init__(self) -> None:
        self._open: dict[str, ASGIApp] = {}

    def at(self, server_url: str) -> McpEndpoint:
        """Returns a way to open endpoints whose addresses begin with the server's."""

        @asynccontextmanager
        async def endpoint(tools: ASGIApp) -> AsyncIterator[str]:
            path = MCP_PATH + secrets.token_urlsafe(32)
            self._open[path] = tools
            try:
                yield server_url.rstrip("/") + path
            finally:
                del self._open[path]

        return endpoint

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._open.get(scope["path"].rstrip("/")) or JSONResponse(_NO_SUCH_EPISODE, 404)
        await app(scope, receive, send)


@asynccontextmanager
async def mcp_on_loopback(tools: ASGIApp) -> AsyncIterator[str]:
    """Opens an endpoint on a loopback port of its own."""
    routes = McpRoutes()
    server = new_server(routes, timeout_keep_alive=3600)
    with listen("127.0.0.1", 0) as listener:
        await start_in_loop(server, listener)
        try:
            async with routes.at(url_of(listener))(tools) as url:
                yield url
        finally:
            await server.shutdown()
