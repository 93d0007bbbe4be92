"""Compares the addresses of model endpoints, and separates them from their credentials."""

from collections.abc import Iterable, Mapping
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from webassay.redaction import without_credentials

OPENAI_URL = "https://api.openai.com/v1"
NO_KEY = "none"
"""What is sent in place of a key to an endpoint for which there is none."""
API_VERSION = "api-version"
"""Azure's query parameter. It is the only one that is known to hold no secret."""


def usual_endpoint(environ: Mapping[str, str]) -> str:
    """Returns the endpoint that OPENAI_API_KEY is for."""
    return environ.get("OPENAI_BASE_URL", "").strip() or OPENAI_URL


def storable(url: str) -> str:
    """Returns the address as a plan may hold it: with no credentials, but with its API version."""
    version = [pair for pair in parse_qsl(urlsplit(url).query) if pair[0] == API_VERSION]
    if version:
        return f"{without_credentials(url)}?{urlencode(version)}"
    return without_credentials(url)


def secrets_in(url: str) -> list[str]:
    """Returns the values that `storable` leaves out."""
    parts = urlsplit(url)
    login = [unquote(part) for part in (parts.username, parts.password) if part]
    return login + [value for name, value in parse_qsl(parts.query) if name != API_VERSION]


def same_endpoint(one: str, other: str) -> bool:
    """Returns whether two addresses have the same origin and path.

    The path counts because a gateway may serve different customers under different paths.
    """
    try:
        return endpoint_identity(one) == endpoint_identity(other)
    except ValueError:
        return False


def endpoint_identity(url: str) -> str:
    """Returns one spelling for all the ways to write an address. Raises ValueError."""
    parts = urlsplit(url)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{parts.hostname}:{port}{parts.path.rstrip('/')}"


def with_own_credentials(stored: str, own_addresses: Iterable[str]) -> str:
    """Returns the user's own spelling of a stored address, which may hold what a plan leaves out."""
    for own in own_addresses:
        if same_endpoint(own, stored) and secrets_in(own) and not secrets_in(stored):
            return own
    return stored
