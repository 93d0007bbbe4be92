"""Reads an agent's card, forgiving what is commonly wrong with one."""

import asyncio
from typing import Any

import httpx
from a2a.client.card_resolver import parse_agent_card
from a2a.types import AgentCard
from google.protobuf.json_format import MessageToDict, ParseError
from pydantic.alias_generators import to_camel

from green_service.agents import check_subsets
from green_service.agents.transport import AgentAccess, Unavailable, guarded_client
from green_service.net.addresses import is_local_name
from green_service.net.routes import AddressRefused
from webassay.errors import InputError, validating
from webassay.protocol import CARD_PATHS, EXTENSION_URI, AgentProfile
from webassay.text import clip, load_json

CARD_SECONDS = 15
MAX_CARD_BYTES = 200_000
BINDINGS = ("JSONRPC", "HTTP+JSON")


def base_url(url: str) -> str:
    """Returns the agent's address without the card's path, which people often paste too."""
    return url.removesuffix(CARD_PATHS[0]).removesuffix(CARD_PATHS[1]).rstrip("/")


async def fetch_card(url: str, access: AgentAccess) -> AgentCard:
    """Returns the agent's card, with addresses that green can reach. Raises InputError."""
    try:
        async with asyncio.timeout(CARD_SECONDS), guarded_client(url, access) as http:
            for path in CARD_PATHS:
                response = await http.get(url + path)
                if response.status_code != 404:
                    break
    except (Unavailable, AddressRefused, TimeoutError, httpx.HTTPError) as problem:
        reason = str(problem) or f"it sent no card within {CARD_SECONDS} s"
        raise InputError(
            f"Cannot reach the agent at {url}: {reason}. Start it, or check the address."
        ) from None
    if response.status_code in (401, 403):
        raise InputError(
            f"The agent at {url} wants a token. Give it as agent_token (--agent-token)."
        )
    if response.status_code != 200:
        raise InputError(
            f"{url} serves no agent card: {CARD_PATHS[0]} gave HTTP {response.status_code}. "
            "Is it an A2A server?"
        )
    try:
        return _read_card(response, url)
    except (ValueError, ParseError, httpx.InvalidURL) as problem:
        raise InputError(f"The card of {url} cannot be used: {clip(str(problem), 300)}") from None


def _read_card(response: httpx.Response, url: str) -> AgentCard:
    """Parses a card, and mends its common faults. Raises ValueError for the others."""
    if len(response.content) > MAX_CARD_BYTES:
        raise ValueError(f"it is over {MAX_CARD_BYTES} bytes long.")
    try:
        fields = load_json(response.text)
    except ValueError as problem:
        raise ValueError(f"it is not JSON ({problem}).") from None
    if not isinstance(fields, dict):
        raise ValueError("it is not a JSON object.")
    for key in ("skills", "supportedInterfaces", "additionalInterfaces"):
        items = fields.get(key) or []
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise ValueError(f"its {key!r} must be a list of objects.")
    card = parse_agent_card(
        {to_camel(k) if "_" in k else k: v for k, v in fields.items() if v is not None}
    )
    if not card.name.strip():  # AgentBeats' agent template leaves it empty.
        card.name = url
    if not any(interface.url for interface in card.supported_interfaces):
        raise ValueError("it has no 'url' (A2A 0.3) and no 'supportedInterfaces' (A2A 1.0).")
    usable = [i for i in card.supported_interfaces if i.protocol_binding.upper() in BINDINGS]
    if not usable:
        raise ValueError("it offers neither JSONRPC nor HTTP+JSON.")
    for interface in usable:
        interface.protocol_binding = interface.protocol_binding.upper()
        interface.url = reachable_url(interface.url, url)
        # Only an 0.3 server writes this form of card, whichever version it claims.
        old_form = fields.keys().isdisjoint(["supportedInterfaces", "supported_interfaces"])
        if old_form or interface.protocol_version.startswith("0."):
            interface.protocol_version = "0.3"
    return card


def reachable_url(advertised: str, given: str) -> str:
    """Returns the address at which to call an agent, from its card's and the one that we were given.

    Cards often hold the address that their server is bound to, which is not the way to it.
    """
    card = httpx.URL(advertised)
    user = httpx.URL(given)
    behind_tls_proxy = (card.host, card.scheme, user.scheme) == (user.host, "http", "https")
    if card.host and not is_local_name(card.host) and not behind_tls_proxy:
        return advertised
    prefix = user.path.rstrip("/")
    path = card.path if f"{card.path}/".startswith(f"{prefix}/") else prefix + card.path
    return str(user.copy_with(path=path))


def read_profile(card: AgentCard) -> AgentProfile:
    """Returns the profile that a card's webassay extension describes. Raises InputError."""
    params: dict[str, Any] = {}
    for extension in card.capabilities.extensions:
        if extension.uri == EXTENSION_URI:
            params = MessageToDict(extension.params)
    about = {"name": clip(card.name, 200), "description": clip(card.description, 1000)}
    with validating(f"The card's {EXTENSION_URI} extension is not valid. {{problems}}"):
        profile = AgentProfile.model_validate(params | about)
    check_subsets(profile)
    return profile
