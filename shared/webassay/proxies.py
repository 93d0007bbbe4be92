"""Decides which connections go through the operator's proxy, and recognises its own answers."""

import socket
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from ipaddress import ip_address, ip_network
from typing import Self
from urllib.parse import urlsplit

from webassay.errors import InputError

NAMES_VARIABLE = "WEBASSAY_PROXY_NAMES"
LOGIN_STATUSES = (401, 407)
"""How a proxy refuses a user name and password. 407 is the standard, but tinyproxy sends 401."""


@dataclass(frozen=True)
class Proxies:
    """The operator's proxies, and the hosts that are exempt from them."""

    http: str | None = field(default=None, repr=False)  # An address may hold a password.
    https: str | None = field(default=None, repr=False)
    no_proxy: tuple[str, ...] = ()
    proxy_names: tuple[str, ...] = ()
    """Patterns of the names that pages and agents may use although only the proxy resolves them."""

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Self:
        """Reads HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY, in either letter case."""
        for_all = _proxy_address(environ, "ALL_PROXY")
        return cls(
            http=_proxy_address(environ, "HTTP_PROXY") or for_all,
            https=_proxy_address(environ, "HTTPS_PROXY") or for_all,
            no_proxy=_listed(_variable(environ, "NO_PROXY")),
            proxy_names=_listed(environ.get(NAMES_VARIABLE, "")),
        )

    def for_url(self, url: str) -> str | None:
        """Returns the proxy for an address that the operator gave, or None to connect directly.

        If a proxy is set, this looks the name up, and so it blocks.
        """
        parts = urlsplit(url)
        host = parts.hostname or ""
        is_secure = parts.scheme == "https"
        port = parts.port or (443 if is_secure else 80)
        if not self.for_host(host, port, is_secure=is_secure):
            return None
        try:
            addresses = resolve(host)
        except OSError:
            addresses = []  # The proxy may know the name.
        return self.for_host(host, port, is_secure=is_secure, addresses=addresses)

    def for_host(
        self, host: str, port: int, *, is_secure: bool, addresses: Iterable[str] = ()
    ) -> str | None:
        """Returns the proxy for a host that resolves to these addresses, or None."""
        host = host.lower().rstrip(".")
        spellings = [host, *addresses]
        if any(map(_is_nearby, spellings)):
            return None
        if any(_exempts(entry, name, port) for entry in self.no_proxy for name in spellings):
            return None
        return self.https if is_secure else self.http

    def may_resolve(self, host: str) -> bool:
        """Returns whether the operator lets the proxy resolve a name that this machine cannot."""
        host = host.lower().rstrip(".")
        return any(fnmatchcase(host, pattern) for pattern in self.proxy_names)


def is_proxys_own_error(status: int, headers: Mapping[str, str]) -> bool:
    """Returns whether a proxy wrote this response to a plain HTTP request, and not the site.

    A proxy's error has an ordinary status, so it is known by the marks that proxies leave on their
    own pages and on no others. The headers' names are in lower case.
    """
    is_marked = headers.get("server", "").startswith("tinyproxy") or "x-squid-error" in headers
    return status == 407 or (status >= 400 and is_marked)


def what_proxy_said(status: int, reason: str) -> str:
    """Returns a phrase for an error that a proxy gave, with the cure if the status shows one."""
    said = f"it answered {status} {reason[:100]}".strip()
    if status in LOGIN_STATUSES:
        return f"{said}, so check the user name and password in HTTP_PROXY and HTTPS_PROXY"
    return said


def resolve(host: str) -> list[str]:
    """Looks up a host's addresses, with IPv4 first. Raises OSError if it has none."""
    # RFC 6761 gives these two domains a fixed answer, which system resolvers do not all know.
    domain = host.lower().rstrip(".").rpartition(".")[2]
    if domain == "invalid":
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    if domain == "localhost":
        host = "localhost"
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = dict.fromkeys(str(entry[4][0]) for entry in found)
    return sorted(addresses, key=lambda address: ":" in address)


def _is_nearby(host: str) -> bool:
    """Returns whether the host is loopback, private, or a single label such as compose's `white`."""
    with suppress(ValueError):  # The host is a name.
        address = ip_address(host)
        return not (getattr(address, "ipv4_mapped", None) or address).is_global
    return "." not in host or host.endswith(".localhost")


def _exempts(entry: str, host: str, port: int) -> bool:
    """Returns whether a NO_PROXY entry (`*`, domain, `domain:port` or network) covers the host."""
    if entry == "*":
        return True
    with suppress(ValueError):  # The host or the entry is a name.
        return ip_address(host) in ip_network(entry.strip("[]"), strict=False)
    domain = entry.removesuffix(f":{port}").lstrip("*.").strip("[]")
    return host == domain or host.endswith(f".{domain}")


def _variable(environ: Mapping[str, str], name: str) -> str:
    """Returns a variable in either letter case. The lower-case one wins, as it does for curl."""
    return (environ.get(name.lower()) or environ.get(name, "")).strip()


def _listed(text: str) -> tuple[str, ...]:
    return tuple(text.lower().replace(",", " ").split())


def _proxy_address(environ: Mapping[str, str], name: str) -> str | None:
    address = _variable(environ, name)
    if not address:
        return None
    if "://" not in address:
        address = f"http://{address}"
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.hostname and parts.port != 0:
            return address
    raise InputError(f"{name} must be a proxy's address, such as http://proxy.example.com:3128")
