"""Finds the way to a host: its vetted addresses, and the proxy if one stands in between."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import TypeVar

from green_service.net.addresses import HostPort, IPAddress, literal
from webassay.errors import WebassayError
from webassay.proxies import NAMES_VARIABLE, Proxies, resolve

T = TypeVar("T")

Rule = Callable[[HostPort, IPAddress | None], bool]
"""Whether a connection is allowed. The address is None until the name has been resolved."""

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_SECONDS_FOR_ONE_OF_SEVERAL = 5


class AddressRefused(WebassayError):
    """webassay will not make this connection, or read this reply."""


class UnknownName(OSError):
    """A host's name does not resolve. The message is a phrase that says so."""


@dataclass(frozen=True)
class Route:
    """The ways to one host and port. The vetted addresses are dialled, and never the name."""

    addresses: list[str]
    http_proxy: str | None = field(repr=False)
    https_proxy: str | None = field(repr=False)

    @property
    def has_proxy(self) -> bool:
        return bool(self.http_proxy or self.https_proxy)

    def proxy(self, *, is_secure: bool) -> str | None:
        """Returns the proxy for https or for http, or None if that scheme goes directly."""
        return self.https_proxy if is_secure else self.http_proxy

    async def connect(self, port: int) -> Streams:
        """Opens a direct connection to the first address that answers. Raises OSError."""

        async def dial(address: str) -> Streams:
            is_last = address == self.addresses[-1]
            async with asyncio.timeout(None if is_last else _SECONDS_FOR_ONE_OF_SEVERAL):
                return await asyncio.open_connection(address, port)

        return await self.first_to_answer(dial, (OSError,))

    async def first_to_answer(
        self, dial: Callable[[str], Awaitable[T]], failures: tuple[type[Exception], ...]
    ) -> T:
        """Dials each address in turn, until one does not raise any of the `failures`."""
        if not self.addresses:
            raise UnknownName("its name does not resolve")
        for address in self.addresses[:-1]:
            with suppress(*failures):  # Only the last address's failure is reported.
                return await dial(address)
        return await dial(self.addresses[-1])


async def find_route(
    place: HostPort, allows: Rule, proxies: Proxies, *, trusts_proxy: bool = False
) -> Route:
    """Resolves and vets a host, and returns its route. Raises AddressRefused or UnknownName.

    A name that only the proxy can resolve cannot be vetted. It is used if the operator has allowed
    it, or with `trusts_proxy`, which is for an address that the operator gave.
    """
    host, port = place
    if not allows(place, literal(host)):
        raise AddressRefused(f"{host}:{port} is not an allowed address")
    try:
        found = [host] if literal(host) else await asyncio.to_thread(resolve, host)
    except (socket.gaierror, UnicodeError):
        found = []

    allowed = [address for address in found if allows(place, literal(address))]
    route = Route(
        addresses=allowed,
        http_proxy=_usable(proxies.for_host(host, port, is_secure=False, addresses=allowed)),
        https_proxy=_usable(proxies.for_host(host, port, is_secure=True, addresses=allowed)),
    )
    # A proxy resolves the name again, and may pick any of its addresses.
    if found and (not allowed or (route.has_proxy and allowed != found)):
        raise AddressRefused(f"{host} resolves to a private, link-local or reserved address")
    if not found and not route.has_proxy:
        raise UnknownName("its name does not resolve")
    if not found and not (trusts_proxy or proxies.may_resolve(host)):
        raise UnknownName(
            f"its name does not resolve here (if only the proxy can resolve it, "
            f"add it to {NAMES_VARIABLE})"
        )
    return route


@cache
def _usable(proxy: str | None) -> str | None:
    """Returns an HTTP proxy as it is. Any other kind is left out, with one warning."""
    if proxy is None or proxy.startswith(("http://", "https://")):
        return proxy
    logging.getLogger(__name__).warning(
        "The browser and agents are reached directly: they can use only an http(s):// proxy."
    )
    return None
