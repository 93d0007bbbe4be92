"""Carries the browser's connections through an HTTP proxy."""

import asyncio
import base64
import re
from contextlib import closing, suppress
from urllib.parse import unquote, urlsplit

from green_service.net.addresses import HostPort, authority
from green_service.net.routes import Route, Streams
from webassay.clock import running_timeout
from webassay.proxies import is_proxys_own_error, what_proxy_said

_END_OF_HEAD = b"\r\n\r\n"
_TLS_HANDSHAKE = b"\x16"
_GATEWAY_STATUSES = (502, 503, 504)
"""The statuses with which most proxies say that they did not reach a site."""
_CONFIRM_SECONDS = 15
_MAX_HEAD_BYTES = 256 * 1024


class ProxyRefusal(ConnectionRefusedError):
    """The proxy answered with an error. The message is a phrase that says which."""


class Opening:
    """The first bytes that a browser sends on a connection: a request's head, or the start of TLS.

    SOCKS does not name the scheme, so these bytes have to show it.
    """

    def __init__(self, sent: bytes) -> None:
        self.sent = sent
        self.is_secure = sent == _TLS_HANDSHAKE
        self.is_websocket = b"\r\nupgrade:" in sent.lower()
        self.needs_tunnel = self.is_secure or self.is_websocket

    @classmethod
    async def read(cls, browser: asyncio.StreamReader) -> "Opening":
        """Waits for the browser to send them."""
        sent = await browser.readexactly(1)
        if sent != _TLS_HANDSHAKE:
            sent += await browser.readuntil(_END_OF_HEAD)
        return cls(sent)


class ResponseHead:
    """The status line and headers that came from a proxy. The status is 0 if they are not HTTP."""

    def __init__(self, received: bytes) -> None:
        self.received = received
        status_line, *lines = received.decode("latin-1").split("\n")
        parts = re.match(r"HTTP/\S+ ([0-9]{3})(.*)", status_line)
        self.status = int(parts[1]) if parts else 0
        self._reason = parts[2].strip() if parts else ""
        fields = (line.partition(":") for line in lines)
        self._headers = {name.lower(): value.strip() for name, _, value in fields}

    @classmethod
    async def read(cls, proxy: asyncio.StreamReader) -> "ResponseHead":
        """Waits for the head. Of one that is cut off or too long, it takes only a part."""
        received = b""
        with suppress(asyncio.LimitOverrunError):  # The long line stays in the reader.
            while len(received) < _MAX_HEAD_BYTES and not received.endswith((b"\n\r\n", b"\n\n")):
                try:
                    received += await proxy.readuntil(b"\n")
                except asyncio.IncompleteReadError as cut:
                    return cls(received + cut.partial)
        return cls(received)

    @property
    def may_be_proxys_error(self) -> bool:
        return self.status in _GATEWAY_STATUSES or is_proxys_own_error(self.status, self._headers)

    def refusal(self) -> ProxyRefusal:
        if not self.status:
            return ProxyRefusal("it gave no HTTP answer")
        return ProxyRefusal(what_proxy_said(self.status, self._reason))


async def connect(route: Route, place: HostPort, opening: Opening) -> Streams:
    """Connects through the scheme's proxy, if it has one, and sends the opening. Raises OSError."""
    proxy = route.proxy(is_secure=opening.is_secure)
    if proxy is None:
        reader, writer = await route.connect(place[1])
    elif opening.needs_tunnel:
        reader, writer = await _open_tunnel(proxy, place)
    else:
        return await _forward_request(proxy, place, opening.sent)
    writer.write(opening.sent)
    return reader, writer


class OutageDetector:
    """Tells a proxy's report that an http site is down from an error page of the site's own.

    Both come as an ordinary response, and an agent can open an address that always answers 503, or
    that the proxy filters. So the site is down only if the proxy also fails on its root, and on a
    path that has worked.
    """

    def __init__(self) -> None:
        self._working_paths: dict[HostPort, bytes] = {}

    def has_worked(self, place: HostPort) -> bool:
        """Returns whether the site has answered a plain HTTP request."""
        return place in self._working_paths

    async def read_head(
        self, proxy: str, place: HostPort, request: Opening, reader: asyncio.StreamReader
    ) -> bytes:
        """Returns the head of the response to a request. Raises OSError if the site is down."""
        try:
            response = await ResponseHead.read(reader)
        except ConnectionError:
            # A proxy that turns a request away without reading its body resets the connection.
            await self._check_site(proxy, place)
            return b""
        if response.may_be_proxys_error:
            await self._check_site(proxy, place)
        else:
            path = request.sent.split()[1].partition(b"?")[0]
            self._working_paths.setdefault(place, path)
        return response.received

    async def _check_site(self, proxy: str, place: HostPort) -> None:
        for path in {b"/", self._working_paths.get(place, b"/")}:
            response = await _ask(proxy, place, path)
            if not response.may_be_proxys_error:
                return
        raise response.refusal()


async def _ask(proxy: str, place: HostPort, path: bytes) -> ResponseHead:
    """Asks the proxy for a path with OPTIONS, which changes nothing and which no cache answers."""
    head = b"OPTIONS %s HTTP/1.1\r\nHost: %s" % (path, _http_host(place))
    with suppress(TimeoutError):  # Silence proves nothing: the agent may have kept the site busy.
        async with running_timeout(_CONFIRM_SECONDS):
            reader, writer = await _forward_request(proxy, place, head)
            with closing(writer):
                return await ResponseHead.read(reader)
    return ResponseHead(b"")


async def _open_tunnel(proxy: str, place: HostPort) -> Streams:
    """Asks the proxy for a tunnel, as TLS and WebSockets need. Raises OSError."""
    reader, writer = await _connect_to_proxy(proxy)
    target = authority(place).encode()
    head = [b"CONNECT %s HTTP/1.1" % target, b"Host: " + target, *_authorization(proxy)]
    writer.write(b"\r\n".join(head) + _END_OF_HEAD)
    response = await ResponseHead.read(reader)
    if response.status != 200:
        writer.close()
        raise response.refusal()
    return reader, writer


async def _forward_request(proxy: str, place: HostPort, head: bytes) -> Streams:
    """Sends the head of a plain HTTP request as a proxy expects it. Raises OSError.

    Most proxies refuse a tunnel to port 80. The connection serves this one request, because any
    later one would reach the proxy as the browser wrote it.
    """
    request_line, *headers = head.removesuffix(_END_OF_HEAD).split(b"\r\n")
    method, _, rest = request_line.partition(b" ")
    lines = [
        b"%s http://%s%s" % (method, _http_host(place), rest),
        *(header for header in headers if not header.lower().startswith(b"connection:")),
        b"Connection: close",
        *_authorization(proxy),
    ]
    reader, writer = await _connect_to_proxy(proxy)
    writer.write(b"\r\n".join(lines) + _END_OF_HEAD)
    return reader, writer


async def _connect_to_proxy(proxy: str) -> Streams:
    address = urlsplit(proxy)
    is_secure = address.scheme == "https"
    port = address.port or (443 if is_secure else 80)
    return await asyncio.open_connection(address.hostname, port, ssl=is_secure or None)


def _http_host(place: HostPort) -> bytes:
    return authority(place).removesuffix(":80").encode()


def _authorization(proxy: str) -> list[bytes]:
    address = urlsplit(proxy)
    if address.username is None:
        return []
    credentials = f"{unquote(address.username)}:{unquote(address.password or '')}"
    return [b"Proxy-Authorization: Basic " + base64.b64encode(credentials.encode())]
