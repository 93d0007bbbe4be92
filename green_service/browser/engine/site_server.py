"""Serves the apps of bundled sites over HTTP, for the gateways to connect to."""

import asyncio
from typing import Self

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from green_service.net.routes import Streams


class SiteServer:
    """Serves all episodes' sites on one loopback port.

    A request goes to the app for which its connection was opened. Any other connection gets a 403.
    """

    def __init__(self) -> None:
        self._apps_by_client_port: dict[int, ASGIApp] = {}
        self._port = 0

    async def start(self) -> Self:
        """Starts to listen."""
        config = uvicorn.Config(
            self,
            port=0,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_keep_alive=3600,
        )
        # `Server.serve` would do these steps, but would also take over the process's signals.
        config.load()
        server = uvicorn.Server(config)
        server.lifespan = config.lifespan_class(config)
        await server.startup()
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
