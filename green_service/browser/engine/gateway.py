"""Every connection that an episode's browser makes passes through its gateway, a SOCKS5 proxy.

Request interception cannot do this job: it misses redirects and WebSockets. The gateway also
gives each bundled site a fixed address, so that observations hold no port that varies by run.
"""

import asyncio
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Self

from starlette.types import ASGIApp, Receive, Scope, Send

from green_service.net import proxying
from green_service.net.addresses import HostPort, IPAddress, is_local_name, may_reach
from green_service.net.proxying import Streams
from green_service.net.routes import AddressRefused, Route, find_route
from green_service.records.task import Reach
from webassay.clock import running_timeout
from webassay.locks import is_reserved
from webassay.proxies import Proxies
from webassay.serving.asgi import new_server, start_in_loop

_CONNECT_SECONDS = 15
_SECONDS_FOR_ONE_OF_SEVERAL = 5
_GRANTED, _REFUSED, _UNREACHABLE = 0, 2, 4
_TLS_HANDSHAKE = b"\x16"
_MAX_HEAD_BYTES = 1_000_000
_MOST_BLOCKED_HOSTS = 100


class SiteServer:
    """Serves all episodes' sites on one loopback port, to their gateways' connections only."""

    def __init__(self) -> None:
        self._apps_by_client_port: dict[int, ASGIApp] = {}
        self._port = 0

    async def start(self) -> Self:
        server = new_server(self, port=0, proxy_headers=False, timeout_keep_alive=3600)
        await start_in_loop(server)
        self._port = server.servers[0].sockets[0].getsockname()[1]
        return self

    async def connect(self, app: ASGIApp) -> Streams:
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
    """Connects one episode's browser to its sites and to what its task allows."""

    def __init__(self, server: SiteServer, proxies: Proxies) -> None:
        self.reach = Reach()
        self.sites: Mapping[HostPort, ASGIApp] = {}
        self._site_server = server
        self._proxies = proxies
        self._writers: set[asyncio.StreamWriter] = set()
        self._blocked: Counter[str] = Counter()
        self.refused: set[HostPort] = set()
        self.unreachable: dict[HostPort, str] = {}
        """Each with the reason."""

    async def start(self) -> Self:
        self._server = await asyncio.start_server(
            self._serve, "127.0.0.1", 0, limit=_MAX_HEAD_BYTES
        )
        self.url = f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    def close(self) -> None:
        self._server.close()
        for writer in self._writers:
            writer.transport.abort()

    def take_blocked(self) -> dict[str, int]:
        """Returns how many connections were refused since the last call, by `host:port`."""
        blocked, self._blocked = self._blocked, Counter()
        return dict(blocked.most_common(_MOST_BLOCKED_HOSTS))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writers.add(writer)
        try:
            with suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
                await self._relay(reader, writer)
        finally:
            self._writers.discard(writer)
            writer.close()

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        place = await _read_request(reader, writer)
        try:
            async with running_timeout(_CONNECT_SECONDS):
                way = await self._connect(place)
        except AddressRefused:
            self.refused.add(place)
            self._blocked[f"{place[0]}:{place[1]}"] += 1
            _answer(writer, _REFUSED)
            return
        except OSError as error:
            self.unreachable[place] = str(error) or "it sent no answer in time"
            _answer(writer, _UNREACHABLE)
            return
        _answer(writer, _GRANTED)
        if isinstance(way, Route):
            way = await self._connect_by_proxy(place, way, reader)
        far_reader, far_writer = way
        try:
            await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))
        finally:
            self._site_server.forget(far_writer)

    async def _connect(self, place: HostPort) -> Streams | Route:
        """Returns the connection, or the route if it may lead through a proxy."""
        if app := self.sites.get(place):
            return await self._site_server.connect(app)
        route = await find_route(place, self._allows, self._proxies)
        if route.http_proxy or route.https_proxy:
            return route
        return await _dial(route, place[1])

    def _allows(self, place: HostPort, address: IPAddress | None) -> bool:
        if address and is_local_name(str(address)) and is_reserved(place[1]):
            return False
        back_ends = Reach(origins=self.reach.back_ends)
        return may_reach(self.reach, place, address) or may_reach(back_ends, place, address)

    async def _connect_by_proxy(
        self, place: HostPort, route: Route, browser: asyncio.StreamReader
    ) -> Streams:
        """SOCKS does not name the scheme, so the browser's first bytes have to show it."""
        sent = await browser.readexactly(1)
        is_secure = sent == _TLS_HANDSHAKE
        if not is_secure:
            sent += await browser.readuntil(proxying.END_OF_HEAD)
        proxy = route.https_proxy if is_secure else route.http_proxy
        try:
            async with running_timeout(_CONNECT_SECONDS):
                if proxy is None:
                    far = await _dial(route, place[1])
                elif is_secure or b"\r\nupgrade:" in sent.lower():
                    far = await proxying.open_tunnel(proxy, place)
                else:
                    return await proxying.forward_request(proxy, place, sent)
        except OSError as error:
            reason = str(error) or "it sent no answer in time"
            self.unreachable[place] = (
                f"the proxy did not get through: {reason}" if proxy else reason
            )
            raise
        far[1].write(sent)
        return far


async def _dial(route: Route, port: int) -> Streams:
    async def dial(address: str) -> Streams:
        is_last = address == route.addresses[-1]
        async with asyncio.timeout(None if is_last else _SECONDS_FOR_ONE_OF_SEVERAL):
            return await asyncio.open_connection(address, port)

    return await route.first_to_answer(dial, (OSError,))


def _answer(writer: asyncio.StreamWriter, code: int) -> None:
    writer.write(bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]))


async def _read_request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> HostPort:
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
