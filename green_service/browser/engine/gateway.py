"""Every connection that an episode's browser makes passes through its gateway, a SOCKS5 proxy.

Request interception cannot do this job: it misses redirects and WebSockets. The gateway also
gives each bundled site a fixed address, so that observations hold no port that varies by run.
"""

import asyncio
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from ipaddress import ip_address
from typing import Self

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from green_service.net import proxying
from green_service.net.addresses import HostPort, IPAddress, is_local_name, may_reach
from green_service.net.routes import AddressRefused, Route, Streams, find_route
from green_service.records.task import Reach
from webassay.clock import running_timeout
from webassay.locks import is_reserved
from webassay.proxies import Proxies

_CONNECT_SECONDS = 15
_GRANTED, _REFUSED, _UNREACHABLE = 0, 2, 4
_MAX_HEAD_BYTES = 1_000_000
_MOST_BLOCKED_HOSTS = 100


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
        self.required_hosts: set[HostPort] = set()
        """The hosts that the task cannot do without."""
        self._outages = proxying.OutageDetector()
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
            with self._noting_failure(place):
                async with running_timeout(_CONNECT_SECONDS):
                    way = await self._connect(place)
        except AddressRefused:
            self.refused.add(place)
            self._blocked[f"{place[0]}:{place[1]}"] += 1
            _answer(writer, _REFUSED)
            return
        except OSError:
            _answer(writer, _UNREACHABLE)
            return
        _answer(writer, _GRANTED)
        if isinstance(way, Route):
            await self._relay_by_proxy(place, way, reader, writer)
            return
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
        return route if route.has_proxy else await route.connect(place[1])

    def _allows(self, place: HostPort, address: IPAddress | None) -> bool:
        if address and is_local_name(str(address)) and is_reserved(place[1]):
            return False
        back_ends = Reach(origins=self.reach.back_ends)
        return may_reach(self.reach, place, address) or may_reach(back_ends, place, address)

    async def _relay_by_proxy(
        self,
        place: HostPort,
        route: Route,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        opening = await proxying.Opening.read(reader)
        proxy = route.proxy(is_secure=opening.is_secure)
        with self._noting_failure(place, proxy):
            async with running_timeout(_CONNECT_SECONDS):
                far_reader, far_writer = await proxying.connect(route, place, opening)

        async def copy_response() -> None:
            if proxy and not opening.needs_tunnel and place in self.required_hosts:
                status_line = await far_reader.readline()
                # If the site is down, the browser gets no response, just as without a proxy.
                with self._noting_failure(place, proxy):
                    await self._outages.check(proxy, place, opening, status_line)
                writer.write(status_line)
            await _copy(far_reader, writer)

        with closing(far_writer):
            await asyncio.gather(_copy(reader, far_writer), copy_response())

    @contextmanager
    def _noting_failure(self, place: HostPort, proxy: str | None = None) -> Iterator[None]:
        """Records the host as unreachable if the block raises OSError, which is raised again."""
        try:
            yield
        except OSError as error:
            reason = str(error) or "it sent no answer in time"
            if proxy:
                reason = f"the proxy did not get through: {reason}"
            self.unreachable[place] = reason
            raise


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
