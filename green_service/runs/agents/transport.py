"""HTTP to an address that a stranger may have chosen."""

import asyncio
import re
import socket
import ssl
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpcore
import httpx

from green_service.actions.addresses import endpoint, is_forbidden, literal
from webassay.errors import InputError, WebassayError

MAX_REPLY_BYTES = 20_000_000
"""An 0.3 server repeats the whole step message, up to 8 MB, in its reply's history."""
_CONNECT_SECONDS = 10
# Proxies and tunnels answer these for a server that they cannot reach.
_UNREACHABLE_STATUSES = (502, 521, 522, 523, 530)
_BUSY_STATUSES = (429, 503)


class Refused(WebassayError):
    """Green will not make this connection, or read this reply."""


class Unavailable(WebassayError):
    """Worth another try: the agent cannot be reached, or says that it is busy."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


@dataclass(frozen=True)
class AgentAccess:
    token: str | None = field(default=None, repr=False)
    allowed_hosts: tuple[str, ...] = ()
    """The operator's patterns, each `host` or `host:port`. With none, any host is allowed."""

    def __post_init__(self) -> None:
        if self.token and not re.fullmatch(r"\s*[!-~]{1,4096}\s*", str(self.token)):
            raise InputError("The agent's token must be one word of visible ASCII characters.")

    def check_host(self, host: str, port: int) -> None:
        forms = (host, f"{host}:{port}")
        patterns = [pattern.lower() for pattern in self.allowed_hosts]
        if patterns and not any(fnmatchcase(f, pattern) for f in forms for pattern in patterns):
            raise Refused(
                f"{host}:{port} is not among the agents that this server's operator allows"
            )
        if (address := literal(host)) and is_forbidden(address):
            raise Refused(f"{host} is a link-local or reserved address")


def check_agent_url(url: str, access: AgentAccess) -> None:
    """The message leaves the address out, since it may hold a password."""
    try:
        access.check_host(*endpoint(url))
        parts = urlsplit(url)
        httpx.URL(url)
    except (ValueError, Refused, httpx.InvalidURL) as problem:
        raise InputError(f"The agent's address was refused: {problem}.") from None
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise InputError(
            "The agent's address must hold no password, query or fragment. "
            "Give a token as agent_token (--agent-token)."
        )


def guarded_client(url: str, access: AgentAccess) -> httpx.AsyncClient:
    """It has no timeout of its own: httpx counts those for each read, so callers set a total."""
    return httpx.AsyncClient(
        transport=_Transport(url, access),
        timeout=None,
        follow_redirects=True,
        max_redirects=5,
        trust_env=False,
        headers={"Accept-Encoding": "identity"},
    )


@cache
def _ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class _VettingBackend(httpcore.AnyIOBackend):
    """Every connection is vetted after name resolution, whichever redirect or card led to it."""

    def __init__(self, access: AgentAccess) -> None:
        self._access = access

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        self._access.check_host(host, port)
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        addresses = sorted((str(entry[4][0]) for entry in found), key=lambda a: ":" in a)
        if any(is_forbidden(address) for address in map(literal, addresses) if address):
            raise Refused(f"{host} resolves to a link-local or reserved address")
        for address in addresses[:-1]:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return await super().connect_tcp(address, port, _CONNECT_SECONDS)
        return await super().connect_tcp(addresses[-1], port, _CONNECT_SECONDS)


class _Transport(httpx.AsyncBaseTransport):
    def __init__(self, url: str, access: AgentAccess) -> None:
        self._home = httpx.URL(url)
        self._token = str(access.token or "").strip()
        self._pool = httpcore.AsyncConnectionPool(
            ssl_context=_ssl_context(), network_backend=_VettingBackend(access), keepalive_expiry=4
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url, home = request.url, self._home
        if url.scheme not in ("http", "https"):
            raise Refused("only http and https addresses are allowed")
        if self._token and (url.scheme, url.netloc) == (home.scheme, home.netloc):
            request.headers["Authorization"] = f"Bearer {self._token}"
        content, body = await request.aread(), bytearray()
        try:
            async with self._pool.stream(
                request.method, str(url), headers=request.headers.raw, content=content or None
            ) as response:
                async for chunk in response.aiter_stream():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise Refused(f"the reply is over {MAX_REPLY_BYTES} bytes long")
        except (
            OSError,
            httpcore.NetworkError,
            httpcore.ConnectTimeout,
            httpcore.RemoteProtocolError,
        ) as error:
            raise Unavailable(_why_unreachable(error)) from None
        headers = httpx.Headers(response.headers)
        if headers.get("content-encoding", "identity") != "identity":
            raise Refused("the reply is compressed, which green did not ask for")
        if response.status in (*_UNREACHABLE_STATUSES, *_BUSY_STATUSES):
            wait = headers.get("retry-after", "")
            raise Unavailable(f"HTTP {response.status}", int(wait[:6]) if wait.isdecimal() else 0)
        return httpx.Response(response.status, headers=headers, content=bytes(body))

    async def aclose(self) -> None:
        await self._pool.aclose()


def _why_unreachable(error: Exception) -> str:
    if isinstance(error, socket.gaierror):
        return "its name does not resolve"
    if isinstance(error, httpcore.ConnectError | httpcore.ConnectTimeout):
        return str(error) if "SSL" in str(error) else "nothing accepts a connection there"
    return "it dropped the connection"
