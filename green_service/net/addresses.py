"""Parses addresses, and decides which of them may be opened."""

from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from green_service.records.task import Reach

IPAddress = IPv4Address | IPv6Address
HostPort = tuple[str, int]

_PORTS = {"http": 80, "https": 443}
_NAT64 = ip_network("64:ff9b::/96")
# Clouds that keep their metadata service outside the link-local range.
_METADATA = {ip_address("fd00:ec2::254"), ip_address("100.100.100.200")}


@lru_cache(maxsize=256)
def host_port(url: str) -> HostPort:
    """Returns the host and port of an http(s) address. Raises ValueError for anything else."""
    # Browsers read backslashes as slashes and drop control characters, where Python does neither.
    before_query = url.partition("?")[0].partition("#")[0]
    if "\\" in before_query or any(character < " " for character in url):
        raise ValueError("it holds a backslash or a control character")
    parts = urlsplit(url)
    if parts.scheme not in _PORTS or not parts.hostname:
        raise ValueError("only whole http:// and https:// addresses are allowed")
    return parts.hostname.encode("idna").decode(), parts.port or _PORTS[parts.scheme]


def origin(url: str) -> str:
    """Returns an address's origin as a browser writes it, without a default port."""
    scheme = urlsplit(url).scheme
    return f"{scheme}://{authority(host_port(url))}".removesuffix(f":{_PORTS[scheme]}")


def authority(place: HostPort) -> str:
    """Returns `host:port` as an address writes it, with an IPv6 host in brackets."""
    host, port = place
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def literal(host: str) -> IPAddress | None:
    """Returns the host as an IP address, or None if it is a name.

    An IPv6 address that wraps an IPv4 one gives the IPv4 one, so that the rules cannot be dodged.
    """
    try:
        address = ip_address(host)
    except ValueError:
        return None
    if isinstance(address, IPv6Address) and address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return getattr(address, "ipv4_mapped", None) or address


def is_forbidden(address: IPAddress) -> bool:
    """Whether the address is refused whatever a task or a caller says."""
    return address.is_link_local or address.is_multicast or address in _METADATA


def is_local_name(host: str) -> bool:
    """Whether the host's spelling alone shows that it is this machine."""
    address = literal(host)
    if address:
        return address.is_loopback or address.is_unspecified
    return host.rstrip(".").rpartition(".")[2] == "localhost"


def is_private_host(host: str) -> bool:
    """Whether its spelling alone shows that the host is not on the public internet."""
    if address := literal(host):
        return not address.is_global
    return "." not in host or host.endswith((".localhost", ".local", ".internal"))


def may_reach(reach: Reach, place: HostPort, address: IPAddress | None) -> bool:
    """Whether a task may connect there. Before name resolution, `address` is None."""
    if address and is_forbidden(address):
        return False
    if place in map(host_port, reach.origins):
        return True
    return reach.public and (address.is_global if address else not is_local_name(place[0]))


def describe(reach: Reach) -> str:
    """Returns a phrase that tells an agent which addresses its task allows."""
    allowed = ["public sites", *reach.origins] if reach.public else reach.origins
    return " and ".join(allowed) or "no address"
