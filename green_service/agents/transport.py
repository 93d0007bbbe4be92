"""Makes guarded HTTP requests to an agent, whose address a stranger may have chosen."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

import httpx

from green_service.net.addresses import HostPort, IPAddress, host_port, is_forbidden, literal
from green_service.net.http import VettedTransport, is_not_forbidden, why_unreachable
from green_service.net.routes import AddressRefused
from webassay.errors import InputError, WebassayError

MAX_REPLY_BYTES = 20_000_000
"""An 0.3 server repeats the whole step message, up to 8 MB, in its reply's history."""
# Proxies and tunnels answer these for a server that they cannot reach.
_UNREACHABLE_STATUSES = (502, 521, 522, 523, 530)
_BUSY_STATUSES = (429, 503)


class Unavailable(WebassayError):
    """The agent cannot be reached, or says that it is busy. Another try may succeed."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


@dataclass(frozen=True)
class AgentAccess:
    """Holds the token to send to an agent, and the hosts at which an agent may be."""

    token: str | None = field(default=None, repr=False)
    allowed_hosts: tuple[str, ...] = ()
    """The operator's patterns, each `host` or `host:port`. With none, any host is allowed."""

    def __post_init__(self) -> None:
        if self.token and not re.fullmatch(r"\s*[!-~]{1,4096}\s*", str(self.token)):
            raise InputError("The agent's token must be one word of visible ASCII characters.")

    def check_host(self, host: str, port: int) -> None:
        """Raises AddressRefused unless an agent may be at this host and port."""
        forms = (host, f"{host}:{port}")
        patterns = [pattern.lower() for pattern in self.allowed_hosts]
        if patterns and not any(fnmatchcase(f, pattern) for f in forms for pattern in patterns):
            raise AddressRefused(
                f"{host}:{port} is not among the agents that this server's operator allows"
            )
        address = literal(host)
        if address and is_forbidden(address):
            raise AddressRefused(f"{host} is a link-local or reserved address")


def check_agent_url(url: str, access: AgentAccess) -> None:
    """Raises InputError unless green may call an agent at this address.

    The message leaves the address out, since it may hold a password.
    """
    try:
        access.check_host(*host_port(url))
        parts = urlsplit(url)
        httpx.URL(url)
    except (ValueError, AddressRefused, httpx.InvalidURL) as problem:
        raise InputError(f"The agent's address was refused: {problem}.") from None
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise InputError(
            "The agent's address must hold no password, query or fragment. "
            "Give a token as agent_token (--agent-token)."
        )


def guarded_client(url: str, access: AgentAccess) -> httpx.AsyncClient:
    """Returns an HTTP client for an agent, which vets every address and bounds every reply.

    It has no timeout of its own. httpx would count one for each read, so callers set a total.
    """
    return httpx.AsyncClient(
        transport=_AgentTransport(url, access),
        timeout=None,
        follow_redirects=True,
        max_redirects=5,
        trust_env=False,
        headers={"Accept-Encoding": "identity"},
    )


class _AgentTransport(httpx.AsyncBaseTransport):
    """Adds the token, bounds the reply, and raises Unavailable where another try may help."""

    def __init__(self, url: str, access: AgentAccess) -> None:
        address = httpx.URL(url)
        self._origin = (address.scheme, address.netloc)
        self._access = access
        self._vetted = VettedTransport(self._allows)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        token = str(self._access.token or "").strip()
        # A card or a redirect may lead to another origin, which must not get the token.
        if token and (request.url.scheme, request.url.netloc) == self._origin:
            request.headers["Authorization"] = f"Bearer {token}"
        try:
            response = await self._vetted.handle_async_request(request)
        except httpx.TransportError as error:
            raise Unavailable(why_unreachable(error)) from None
        try:
            _check_head(response)
        except WebassayError:
            await response.aclose()
            raise
        return httpx.Response(
            response.status_code, headers=response.headers, stream=_BoundedBody(response)
        )

    async def aclose(self) -> None:
        await self._vetted.aclose()

    def _allows(self, place: HostPort, address: IPAddress | None) -> bool:
        self._access.check_host(*place)
        return is_not_forbidden(place, address)


def _check_head(response: httpx.Response) -> None:
    if response.headers.get("content-encoding", "identity") != "identity":
        raise AddressRefused("the reply is compressed, which green did not ask for")
    if response.status_code in (*_UNREACHABLE_STATUSES, *_BUSY_STATUSES):
        wait = response.headers.get("retry-after", "")
        raise Unavailable(f"HTTP {response.status_code}", int(wait[:6]) if wait.isdecimal() else 0)


class _BoundedBody(httpx.AsyncByteStream):
    """A reply's body, as it arrives, up to the limit."""

    def __init__(self, response: httpx.Response) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        try:
            async for chunk in self._response.aiter_raw():
                size += len(chunk)
                if size > MAX_REPLY_BYTES:
                    raise AddressRefused(f"the reply is over {MAX_REPLY_BYTES} bytes long")
                yield chunk
        except httpx.TransportError as error:
            raise Unavailable(why_unreachable(error)) from None

    async def aclose(self) -> None:
        await self._response.aclose()
