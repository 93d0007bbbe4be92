"""Refuses requests from other sites' pages and, if a token is set, from callers without it."""

import hashlib
import hmac
import socket
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from green_service.net.addresses import literal
from webassay.errors import InputError

COOKIE = "webassay_console"
MAX_REQUEST_BYTES = 100_000_000
_MAX_ANONYMOUS_BYTES = 10_000


def _is_loopback(host: str) -> bool:
    address = literal(host)
    return address.is_loopback if address else host == "localhost"


@dataclass(frozen=True)
class AccessRules:
    """Says which host names the console answers to, and which token it asks for."""

    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    names: tuple[str, ...] = ()
    """Other names that it is reached by, such as a proxy's."""

    def __post_init__(self) -> None:
        if not self.token and (self.names or not _is_loopback(self.host)):
            raise InputError(
                "Beyond loopback the console needs a token, since it starts runs and deletes them. "
                "Set WEBASSAY_TOKEN, or give --token."
            )

    def answers_to(self, host: str) -> bool:
        """Returns whether a host name is the console's own.

        Any other name may be another site's, made to resolve to this machine.
        """
        if _is_loopback(host) or host in map(str.lower, self.names):
            return True
        own = (self.host.lower(), socket.gethostname().lower())
        return not _is_loopback(self.host) and bool(literal(host) or host in own)

    @property
    def cookie(self) -> str:
        """A signed-in browser's cookie. It is not the token, as cookies go to all of a host's ports."""
        return hmac.new((self.token or "").encode(), b"console", hashlib.sha256).hexdigest()

    def is_token(self, given: str) -> bool:
        """Returns whether this is the console's token."""
        return hmac.compare_digest(given.strip().encode(), (self.token or "").encode())

    def admits(self, request: Request) -> bool:
        """Returns whether a request has the token or the cookie, or needs neither."""
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        return (
            not self.token
            or (scheme.lower() == "bearer" and self.is_token(given))
            or hmac.compare_digest(request.cookies.get(COOKIE, "").encode(), self.cookie.encode())
        )


class ConsoleGuard:
    """ASGI middleware that applies the access rules and size limits, and adds security headers."""

    def __init__(self, app: ASGIApp, access: AccessRules, *, may_be_framed: bool) -> None:
        self._app = app
        self._access = access
        self._headers = [
            (b"x-content-type-options", b"nosniff"),
            (b"referrer-policy", b"same-origin"),
        ]
        if not may_be_framed:
            self._headers.append((b"x-frame-options", b"DENY"))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *self._headers]
            await send(message)

        app = self._refusal(Request(scope)) or self._app
        await app(scope, receive, with_headers)

    def _refusal(self, request: Request) -> Response | None:
        headers = request.headers
        host = headers.get("host", "").lower()
        is_get = request.method == "GET"
        if not self._access.answers_to(_host_name(host)):
            return PlainTextResponse("That Host is not the console's. See --allow-host.", 403)
        has_own_origin = headers.get("origin") in (None, f"http://{host}", f"https://{host}")
        is_from_own_page = headers.get("sec-fetch-site") in (None, "same-origin", "none")
        follows_a_link = is_get and headers.get("sec-fetch-mode") == "navigate"
        if not (has_own_origin and (is_from_own_page or follows_a_link)):
            return PlainTextResponse("The console takes no requests from other sites.", 403)
        is_admitted = self._access.admits(request)
        if not (is_admitted or request.scope["path"] == "/login"):
            if is_get and "text/html" in headers.get("accept", ""):
                return RedirectResponse("/login", 303)
            return PlainTextResponse(
                "The console needs its token.", 401, {"WWW-Authenticate": "Bearer"}
            )
        limit = MAX_REQUEST_BYTES if is_admitted else _MAX_ANONYMOUS_BYTES
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > limit:
            return PlainTextResponse(f"A request must give its length: at most {limit} bytes.", 413)
        return None


def _host_name(host: str) -> str:
    """Returns the name in a Host header, or nothing if it holds more than a name and a port."""
    try:
        address = urlsplit(f"//{host}")
    except ValueError:
        return ""
    if address.netloc != host or "@" in host:
        return ""
    return address.hostname or ""
