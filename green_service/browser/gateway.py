"""Every connection that an episode's browser makes passes through its gateway, a SOCKS5 proxy.

Request interception cannot do this job: it misses redirects and WebSockets. The gateway also
gives each bundled site a fixed address, so that observations hold no port that varies by run.
"""

import asyncio
import socket
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Self

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from green_service.actions.addresses import Endpoint, is_local_name, literal, may_reach
from green_service.records.task import Reach
from webassay.rendezvous import is_reserved

_CONNECT_SECONDS = 15
_GRANTED, _REFUSED, _UNREACHABLE = 0, 2, 4
_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class SiteServer:
    """Serves all episodes' sites on one loopback port, to their gateways' connections only."""

    def __init__(self) -> None:
        self._apps_by_client_port: dict[int, ASGIApp] = {}
        self._port = 0

    async def start(self) -> Self:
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
        config.load()
        server = uvicorn.Server(config)
        server.lifespan = config.lifespan_class(config)
        await server.startup()
        self._port = server.servers[0].sockets[0].getsockname()[1]
        return self

    async def connect(self, app: ASGIApp) -> _Streams:
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        self._apps_by_client_port[writer.get_extra_info("sockname")[1]] = app
        return reader, writer

    def forget(self, writer: asyncio.StreamWriter) -> None:
        if writer.get_extra_info("peername") == ("127.0.0.1", self._port):
            self._apps_by_client_port.pop(writer.get_extra_info("sockname")[1], None)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if app := self._apps_by_client_port.get(scope["client"][1]):
            return await app(scope, receive, send)
        await send({"type": "http.response.start", "status": 403})
        return await send({"type": "http.response.body"})


class Gateway:
    def __init__(self, server: SiteServer) -> None:
        self.reach = Reach()
        self.sites: Mapping[Endpoint, ASGIApp] = {}
        self._site_server = server
        self._writers: set[asyncio.StreamWriter] = set()
        self.refused: set[Endpoint] = set()
        self.unreachable: set[Endpoint] = set()

    async def start(self) -> Self:
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    def close(self) -> None:
        self._server.close()
        for writer in self._writers:
            writer.transport.abort()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writers.add(writer)
        try:
            with suppress(OSError, EOFError, ValueError):
                await self._relay(reader, writer)
        finally:
            self._writers.discard(writer)
            writer.close()

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def answer(code: int) -> None:
            writer.write(bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]))

        place = await _read_request(reader, writer)
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                far = await self._connect(place)
        except OSError:
            self.unreachable.add(place)
            return answer(_UNREACHABLE)
        if far is None:
            self.refused.add(place)
            return answer(_REFUSED)
        answer(_GRANTED)
        try:
            await asyncio.gather(_copy(reader, far[1]), _copy(far[0], writer))
        finally:
            self._site_server.forget(far[1])
        return None

    async def _connect(self, place: Endpoint) -> _Streams | None:
        if app := self.sites.get(place):
            return await self._site_server.connect(app)
        if not may_reach(self.reach, place, literal(place[0])):
            return None
        # Browsers treat every name under .localhost as loopback. System resolvers may not.
        name = "localhost" if place[0].endswith(".localhost") else place[0]
        found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
        # The vetted address is the one dialled, so a name cannot change its answer in between.
        addresses = [str(entry[4][0]) for entry in found]
        allowed = [
            address for address in addresses if may_reach(self.reach, place, literal(address))
        ]
        if not allowed or (any(map(is_local_name, allowed)) and is_reserved(place[1])):
            return None
        *earlier, last = sorted(allowed, key=lambda address: ":" in address)
        for address in earlier:
            with suppress(OSError):
                return await asyncio.wait_for(asyncio.open_connection(address, place[1]), 5)
        return await asyncio.open_connection(last, place[1])


async def _read_request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> Endpoint:
    """The handshake of RFC 1928, without authentication."""
    _, method_count = await reader.readexactly(2)
    await reader.readexactly(method_count)
    writer.write(bytes([5, 0]))
    *_, address_type = await reader.readexactly(4)
    if address_type == 3:
        host = (await reader.readexactly((await reader.readexactly(1))[0])).decode("ascii")
    else:
        host = str(ip_address(await reader.readexactly(4 if address_type == 1 else 16)))
    return host.lower(), int.from_bytes(await reader.readexactly(2))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        with suppress(OSError):
            while chunk := await reader.read(256 * 1024):
                writer.write(chunk)
                await writer.drain()
    finally:
        writer.close()
