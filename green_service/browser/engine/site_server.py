"""Serves the apps of bundled sites over HTTP, for the gateways to connect to."""

import asyncio
from typing import Self

from starlette.types import ASGIApp, Receive, Scope, Send

from green_service.net.routes import Streams
from webassay.serving.asgi import new_server, start_in_loop


class SiteServer:
    """Serves all episodes' sites on one loopback port.

    A request goes to the app for which its connection was opened. Any other connection gets a 403.
    """

    def __init__(self) -> None:
        self._apps_by_client_port: dict[int, ASGIApp] = {}
        self._port = 0

    async def start(self) -> Self:
        """Starts to listen."""
        server = new_server(self, port=0, proxy_headers=False, timeout_keep_alive=3600)
        await start_in_loop(server)
        self._port = server.servers[0].sockets[0].getsockname()[1]
        return self

    async def connect(self, app: ASGIApp) -> Streams:
        """Opens a connection whose requests the app answers."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        self._apps_by_client_port[writer.get_extra_info("sockname")[1]] = app
        return reader, writer

    def forget(self, writer: asyncio.StreamWriter) -> None:
        """Unlinks a connection from its app, so that no later user of its port reaches the app."""
        if writer.get_extra_info("peername") == ("127.0.0.1", self._port):
            self._apps_by_client_port.pop(writer.get_extra_info("sockname")[1], None)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if app := self._apps_by_client_port.get(scope["client"][1]):
            return await app(scope, receive, send)
        await send({"type": "http.response.start", "status": 403})
        return await send({"type": "http.response.body"})
