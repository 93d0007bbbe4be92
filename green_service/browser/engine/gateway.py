"""The gateway: a SOCKS5 proxy that vets every connection that an episode's browser makes.

Request interception cannot do this job: it misses redirects and WebSockets. The gateway also
gives each bundled site a fixed address, so that observations hold no port that varies by run.
"""

import asyncio
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from ipaddress import ip_address
from typing import Self

from starlette.types import ASGIApp

from green_service.browser.engine.site_server import SiteServer
from green_service.net import proxying
from green_service.net.addresses import HostPort, IPAddress, is_local_name, may_reach
from green_service.net.routes import AddressRefused, Route, Streams, find_route
from green_service.records.task import Reach
from webassay.clock import running_timeout
from webassay.locks import is_reserved
from webassay.proxies import Proxies

_CONNECT_SECONDS = 15
_GRANTED, _REFUSED, _UNREACHABLE = 0, 2, 4  # The reply codes of SOCKS5.
_IPV4, _DOMAIN_NAME = 1, 3  # Two of its three address types.
_MAX_HEAD_BYTES = 1_000_000
_MOST_BLOCKED_HOSTS = 100
_MOST_HOSTS_EXPLAINED = 3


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
        """The hosts that could not be connected to, each with the reason."""
        self.is_driven = False
        """Whether a CDP client has connected, which can make any request that it likes."""
        self.socket_fault = ""
        """Says so if the proxy has refused a WebSocket to a host that the task needs."""

    async def start(self) -> Self:
        """Starts to listen on a loopback port, which `url` then names."""
        self._server = await asyncio.start_server(
            self._serve, "127.0.0.1", 0, limit=_MAX_HEAD_BYTES
        )
        self.url = f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    def close(self) -> None:
        """Stops listening, and cuts every open connection."""
        self._server.close()
        for writer in self._writers:
            writer.transport.abort()

    def reset(self) -> None:
        """Allows no new connection, and forgets those that failed, as at its start."""
        self.reach = Reach()
        self.sites = {}
        self._blocked.clear()
        self.refused.clear()
        self.unreachable.clear()

    def take_blocked(self) -> dict[str, int]:
        """Returns how many connections were refused since the last call, by `host:port`."""
        blocked, self._blocked = self._blocked, Counter()
        return dict(blocked.most_common(_MOST_BLOCKED_HOSTS))

    def required_host_down(self) -> HostPort | None:
        """Returns a host that the task needs and that could not be reached, if there is one."""
        return min(self.unreachable.keys() & self.required_hosts, default=None)

    def why_unreachable(self) -> str:
        """Returns a sentence for each of the first few hosts that could not be reached."""
        return " ".join(
            f"{host}:{port} could not be reached ({reason})."
            for (host, port), reason in list(self.unreachable.items())[:_MOST_HOSTS_EXPLAINED]
        )

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writers.add(writer)
        # Either side may hang up, and the browser then shows its own error page.
        with closing(writer), suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
            await self._relay(reader, writer)
        self._writers.discard(writer)

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Reads where the browser wants to go, connects there, and copies bytes both ways."""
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
        # No page may open a port that webassay has reserved, such as the console's.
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
        """Does the rest of `_relay` for a host that may lie behind the operator's proxy."""
        opening = await proxying.Opening.read(reader)
        proxy = route.proxy(is_secure=opening.is_secure)
        try:
            with self._noting_failure(place, proxy):
                async with running_timeout(_CONNECT_SECONDS):
                    far_reader, far_writer = await proxying.connect(route, place, opening)
        except proxying.ProxyRefusal as refusal:
            self._note_refused_tunnel(place, opening, refusal)
            raise

        async def copy_response() -> None:
            if proxy and not opening.needs_tunnel and place in self.required_hosts:
                # If the site is down, the browser gets no response, just as without a proxy.
                with self._noting_failure(place, proxy):
                    head = await self._outages.read_head(proxy, place, opening, far_reader)
                writer.write(head)
            await _copy(far_reader, writer)

        with closing(far_writer):
            await asyncio.gather(_copy(reader, far_writer), copy_response())

    def _note_refused_tunnel(
        self, place: HostPort, opening: proxying.Opening, refusal: proxying.ProxyRefusal
    ) -> None:
        """Handles a proxy that fetches a site's http pages, but opens no tunnel to their port."""
        if not self._outages.has_worked(place):
            return
        # The site is up. Otherwise an agent could earn a retry by opening https://site:80.
        self.unreachable.pop(place, None)
        if opening.is_websocket and not self.is_driven:
            self.socket_fault = (
                f"The proxy refused a WebSocket to {place[0]}:{place[1]} ({refusal}). "
                "Have it allow CONNECT to that port, or add the host to NO_PROXY."
            )

    @contextmanager
    def _noting_failure(self, place: HostPort, proxy: str | None = None) -> Iterator[None]:
        """Records the host as unreachable if the block raises OSError, which is raised again."""
        try:
            yield
        except OSError as error:
            reason = str(error) or "it sent no answer in time"
            if isinstance(error, ConnectionError) and error.errno:
                # asyncio's own words hold the address dialled, which an agent need not see.
                reason = os.strerror(error.errno).lower()
            if proxy:
                reason = f"the proxy did not get through: {reason}"
            self.unreachable[place] = reason
            raise


def _answer(writer: asyncio.StreamWriter, code: int) -> None:
    writer.write(bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]))


async def _read_request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> HostPort:
    """Does the handshake of RFC 1928, without authentication, and returns the destination."""
    _, method_count = await reader.readexactly(2)
    await reader.readexactly(method_count)
    writer.write(bytes([5, 0]))
    *_, address_type = await reader.readexactly(4)
    if address_type == _DOMAIN_NAME:
        [length] = await reader.readexactly(1)
        host = (await reader.readexactly(length)).decode("ascii")
    else:
        host = str(ip_address(await reader.readexactly(4 if address_type == _IPV4 else 16)))
    return host.lower(), int.from_bytes(await reader.readexactly(2))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):  # A broken connection ends like a closed one.
        while chunk := await reader.read(256 * 1024):
            writer.write(chunk)
            await writer.drain()
