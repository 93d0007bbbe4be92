"""Carries the browser's connections through an HTTP proxy."""

import asyncio
import base64
from contextlib import closing, suppress
from urllib.parse import unquote, urlsplit

from green_service.net.addresses import HostPort, authority
from green_service.net.routes import Route, Streams
from webassay.clock import running_timeout

_END_OF_HEAD = b"\r\n\r\n"
_TLS_HANDSHAKE = b"\x16"
_PROXY_FAILURES = (b"407", b"502", b"503", b"504")
"""The statuses with which a proxy says that it did not reach a site."""
_CONFIRM_SECONDS = 15


class Opening:
    """The first bytes that a browser sends on a connection: a request's head, or the start of TLS.

    SOCKS does not name the scheme, so these bytes have to show it.
    """

    def __init__(self, sent: bytes) -> None:
        self.sent = sent
        self.is_secure = sent == _TLS_HANDSHAKE
        self.needs_tunnel = self.is_secure or b"\r\nupgrade:" in sent.lower()

    @classmethod
    async def read(cls, browser: asyncio.StreamReader) -> "Opening":
        """Waits for the browser to send them."""
        sent = await browser.readexactly(1)
        if sent != _TLS_HANDSHAKE:
            sent += await browser.readuntil(_END_OF_HEAD)
        return cls(sent)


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

    Both come as an ordinary response, and an agent can open an address that always answers 503.
    So the site is down only if the proxy also fails on its root, and on a path that has worked.
    """

    def __init__(self) -> None:
        self._working_paths: dict[HostPort, bytes] = {}

    async def check(
        self, proxy: str, place: HostPort, request: Opening, status_line: bytes
    ) -> None:
        """Takes the first line of the response to a request. Raises OSError if the site is down."""
        if _status(status_line) not in _PROXY_FAILURES:
            path = request.sent.split()[1].partition(b"?")[0]
            self._working_paths.setdefault(place, path)
            return
        for path in {b"/", self._working_paths.get(place, b"/")}:
            if not await _fails(proxy, place, path):
                return
        raise _refusal(status_line)


async def _fails(proxy: str, place: HostPort, path: bytes) -> bool:
    """Asks the proxy for a path with OPTIONS, which changes nothing and which no cache answers."""
    head = b"OPTIONS %s HTTP/1.1\r\nHost: %s" % (path, _http_host(place))
    with suppress(TimeoutError):  # Silence proves nothing: the agent may have kept the site busy.
        async with running_timeout(_CONFIRM_SECONDS):
            reader, writer = await _forward_request(proxy, place, head)
            with closing(writer):
                return _status(await reader.readline()) in _PROXY_FAILURES
    return False


async def _open_tunnel(proxy: str, place: HostPort) -> Streams:
    """Asks the proxy for a tunnel, as TLS and WebSockets need. Raises OSError."""
    reader, writer = await _connect_to_proxy(proxy)
    target = authority(place).encode()
    head = [b"CONNECT %s HTTP/1.1" % target, b"Host: " + target, *_authorization(proxy)]
    writer.write(b"\r\n".join(head) + _END_OF_HEAD)
    try:
        status_line = (await reader.readuntil(_END_OF_HEAD)).partition(b"\r\n")[0]
    except (EOFError, asyncio.LimitOverrunError):
        status_line = b"nothing"
    if _status(status_line) != b"200":
        writer.close()
        raise _refusal(status_line)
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


def _status(status_line: bytes) -> bytes:
    return status_line.partition(b" ")[2][:3]


def _refusal(status_line: bytes) -> OSError:
    return ConnectionRefusedError(f"it answered {status_line.strip()[:100].decode('latin-1')}")


def _authorization(proxy: str) -> list[bytes]:
    address = urlsplit(proxy)
    if address.username is None:
        return []
    credentials = f"{unquote(address.username)}:{unquote(address.password or '')}"
    return [b"Proxy-Authorization: Basic " + base64.b64encode(credentials.encode())]
