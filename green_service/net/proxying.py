"""Carries one of the browser's connections through an HTTP proxy."""

import asyncio
import base64
from urllib.parse import unquote, urlsplit

from green_service.net.addresses import HostPort

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

END_OF_HEAD = b"\r\n\r\n"


async def open_tunnel(proxy: str, place: HostPort) -> Streams:
    """Asks the proxy for a tunnel, as TLS and WebSockets need. Raises OSError."""
    reader, writer = await _connect(proxy)
    target = _authority(place)
    head = [b"CONNECT %s HTTP/1.1" % target, b"Host: " + target, *_authorization(proxy)]
    writer.write(b"\r\n".join(head) + END_OF_HEAD)
    try:
        status_line = (await reader.readuntil(END_OF_HEAD)).partition(b"\r\n")[0]
    except (EOFError, asyncio.LimitOverrunError):
        status_line = b"nothing"
    if status_line.split()[1:2] != [b"200"]:
        writer.close()
        raise ConnectionRefusedError(f"it answered {status_line[:100].decode('latin-1')}")
    return reader, writer


async def forward_request(proxy: str, place: HostPort, head: bytes) -> Streams:
    """Sends the head of a plain HTTP request as a proxy expects it. Raises OSError.

    Most proxies refuse a tunnel to port 80. The connection serves this one request, because any
    later one would reach the proxy as the browser wrote it.
    """
    request_line, *headers = head.removesuffix(END_OF_HEAD).split(b"\r\n")
    method, _, rest = request_line.partition(b" ")
    authority = _authority(place).removesuffix(b":80")
    lines = [
        b"%s http://%s%s" % (method, authority, rest),
        *(header for header in headers if not header.lower().startswith(b"connection:")),
        b"Connection: close",
        *_authorization(proxy),
    ]
    reader, writer = await _connect(proxy)
    writer.write(b"\r\n".join(lines) + END_OF_HEAD)
    return reader, writer


async def _connect(proxy: str) -> Streams:
    address = urlsplit(proxy)
    is_secure = address.scheme == "https"
    port = address.port or (443 if is_secure else 80)
    return await asyncio.open_connection(address.hostname, port, ssl=is_secure or None)


def _authority(place: HostPort) -> bytes:
    host, port = place
    return (f"[{host}]:{port}" if ":" in host else f"{host}:{port}").encode()


def _authorization(proxy: str) -> list[bytes]:
    address = urlsplit(proxy)
    if address.username is None:
        return []
    credentials = f"{unquote(address.username)}:{unquote(address.password or '')}"
    return [b"Proxy-Authorization: Basic " + base64.b64encode(credentials.encode())]
