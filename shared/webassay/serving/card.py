"""Builds and serves the agent card, with the address at which each caller can reach the server."""

import hashlib
import re
from contextvars import ContextVar

from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentExtension,
    AgentInterface,
    AgentSkill,
    HTTPAuthSecurityScheme,
    SecurityScheme,
)
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from webassay.installation import own_distribution
from webassay.protocol import CARD_PATHS

OWN_ADDRESS: ContextVar[str] = ContextVar("own_address")
"""This server's address, as the present request's caller can reach it."""
_HOST = re.compile(r"(?:[\w.-]{1,253}|\[[0-9a-fA-F:.]{2,45}\])(?::\d{1,5})?", re.ASCII)


def new_card(
    name: str, description: str, skill: AgentSkill, *extensions: AgentExtension
) -> AgentCard:
    """Returns a card that lacks only its address and security, which the server adds."""
    return AgentCard(
        name=name,
        description=description,
        version=own_distribution().version,
        capabilities=AgentCapabilities(streaming=True, extensions=extensions),
        default_input_modes=["text/plain", "application/json"],
        default_output_modes=["text/plain", "application/json"],
        skills=[skill],
    )


def require_bearer_token(card: AgentCard) -> None:
    """Makes the card say that callers must send a bearer token."""
    bearer = SecurityScheme(http_auth_security_scheme=HTTPAuthSecurityScheme(scheme="bearer"))
    card.security_schemes["bearer"].CopyFrom(bearer)
    card.security_requirements.add().schemes["bearer"].SetInParent()


def card_at(card: AgentCard, url: str) -> AgentCard:
    """Returns a copy of the card that offers every protocol version and binding at `url`."""
    addressed = AgentCard()
    addressed.CopyFrom(card)
    # Listing 0.3 makes the SDK add the top-level `url` that AgentBeats' older clients need.
    addressed.supported_interfaces.extend(
        AgentInterface(url=url, protocol_binding=binding, protocol_version=protocol)
        for protocol in ("1.0", "0.3")
        for binding in ("JSONRPC", "HTTP+JSON")
    )
    return addressed


def with_own_address(app: ASGIApp, card_url: str | None, own_url: str) -> ASGIApp:
    """Wraps an app so that OWN_ADDRESS is set for each of its requests."""

    async def set_address(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            OWN_ADDRESS.set(card_url or _address_used(Request(scope)) or own_url)
        await app(scope, receive, send)

    return set_address


def card_routes(card: AgentCard) -> list[Route]:
    """Returns the routes that serve the card, with an ETag."""

    async def serve_card(request: Request) -> Response:
        response = JSONResponse(agent_card_to_dict(card_at(card, OWN_ADDRESS.get())))
        headers = {
            "ETag": f'"{hashlib.sha256(response.body).hexdigest()[:32]}"',
            "Cache-Control": "public, max-age=300",
            "Vary": "Host, X-Forwarded-Host, X-Forwarded-Proto",
        }
        if headers["ETag"] in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        response.headers.update(headers)
        return response

    return [Route(path, serve_card) for path in CARD_PATHS]


def _address_used(request: Request) -> str | None:
    """Returns the address that the caller used, as its headers give it, or None."""

    def first(header: str) -> str:
        return request.headers.get(header, "").split(",")[0].strip()

    host = first("x-forwarded-host") or first("host")
    scheme = "https" if first("x-forwarded-proto").lower() == "https" else "http"
    return f"{scheme}://{host}" if _HOST.fullmatch(host) else None
