"""Makes HTTP clients whose every request is vetted, whichever redirect led to it."""

import os
import ssl
from functools import cache

import httpx

from green_service.net.addresses import HostPort, IPAddress, host_port, is_forbidden
from green_service.net.routes import AddressRefused, Route, Rule, UnknownName, find_route
from webassay.proxies import Proxies, is_proxys_own_error, what_proxy_said

_CONNECT_SECONDS = 10
_LIMITS = httpx.Limits(keepalive_expiry=4)  # uvicorn closes an idle connection after 5 s.


class VettedTransport(httpx.AsyncBaseTransport):
    """Sends each request that a rule allows, directly or through the proxy.

    Raises AddressRefused, or one of httpx's errors.
    """

    def __init__(self, allows: Rule, *, verify: bool = True, trusts_proxy: bool = False) -> None:
        self._allows = allows
        self._verify = verify
        self._trusts_proxy = trusts_proxy
        self._proxies = Proxies.from_environment(os.environ)
        self._routes: dict[HostPort, Route] = {}
        self._pools: dict[tuple[HostPort, str | None], httpx.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        try:
            place = host_port(str(request.url))
        except ValueError as problem:
            raise AddressRefused(str(problem)) from None
        timeouts = request.extensions.get("timeout", {}) | {"connect": _CONNECT_SECONDS}
        request.extensions = {**request.extensions, "timeout": timeouts}
        try:
            return await self._send(request, place, await self._route_to(place))
        except OSError as error:
            raise httpx.ConnectError(str(error), request=request) from error

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    async def _route_to(self, place: HostPort) -> Route:
        if place not in self._routes:
            self._routes[place] = await find_route(
                place, self._allows, self._proxies, trusts_proxy=self._trusts_proxy
            )
        return self._routes[place]

    async def _send(self, request: httpx.Request, place: HostPort, route: Route) -> httpx.Response:
        proxy = route.proxy(is_secure=request.url.scheme == "https")
        pool = self._pool_for(place, proxy)
        if proxy:
            return await _send_by_proxy(pool, request)

        async def send_to(address: str) -> httpx.Response:
            pinned = httpx.Request(
                request.method,
                request.url.copy_with(host=address),
                headers=request.headers,
                stream=request.stream,
                extensions={**request.extensions, "sni_hostname": place[0]},
            )
            return await pool.handle_async_request(pinned)

        return await route.first_to_answer(send_to, (httpx.ConnectError, httpx.ConnectTimeout))

    def _pool_for(self, place: HostPort, proxy: str | None) -> httpx.AsyncHTTPTransport:
        """Returns the host's own connections, since each is verified for one name only."""
        if (place, proxy) not in self._pools:
            self._pools[place, proxy] = httpx.AsyncHTTPTransport(
                verify=ssl_context(verify=self._verify), proxy=proxy, limits=_LIMITS
            )
        return self._pools[place, proxy]


async def _send_by_proxy(pool: httpx.AsyncHTTPTransport, request: httpx.Request) -> httpx.Response:
    """Returns the host's response. Raises ProxyError if the proxy fails, or answers in its place."""
    try:
        response = await pool.handle_async_request(request)
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise httpx.ProxyError(str(error), request=request) from error
    if request.url.scheme == "http" and is_proxys_own_error(response.status_code, response.headers):
        await response.aclose()
        said = what_proxy_said(response.status_code, response.reason_phrase)
        raise httpx.ProxyError(said, request=request)
    return response


def site_client(*, timeout: float | None, verify: bool = True) -> httpx.AsyncClient:
    """Returns a client for a site that the operator or a task file named, such as for a reset."""
    transport = VettedTransport(is_not_forbidden, verify=verify)
    return httpx.AsyncClient(transport=transport, timeout=timeout, trust_env=False)


def is_not_forbidden(place: HostPort, address: IPAddress | None) -> bool:
    """Allows all but link-local and reserved addresses. This is a `Rule`."""
    return address is None or not is_forbidden(address)


def why_unreachable(error: Exception) -> str:
    """Returns a phrase for a failed request. It holds no address, since one may hold a password."""
    if isinstance(error, AddressRefused):
        return str(error)
    if isinstance(error, httpx.HTTPStatusError):
        return f"HTTP {error.response.status_code}"
    if isinstance(error, httpx.ProxyError):
        return f"the proxy in HTTP_PROXY or HTTPS_PROXY did not get through: {error}"
    if isinstance(error.__cause__, UnknownName) or "SSL" in str(error):
        return str(error)
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return "nothing accepts a connection there"
    if isinstance(error, httpx.TimeoutException):
        return "it sent no answer in time"
    if isinstance(error, httpx.InvalidURL):
        return "its address is not valid"
    return "it dropped the connection"


@cache
def ssl_context(*, verify: bool = True) -> ssl.SSLContext:
    """Returns the TLS settings, which are made once, since loading certificates is slow."""
    return httpx.create_ssl_context(verify=verify)
