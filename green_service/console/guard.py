"""Who may use the console: no other site's page, and beyond loopback only a holder of the token."""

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
    return address.is_loopback if (address := literal(host)) else host == "localhost"


@dataclass(frozen=True)
class Admission:
    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.token and (self.names or not _is_loopback(self.host)):
            raise InputError(
                "Beyond loopback the console needs a token, since it starts runs and deletes them. "
                "Set WEBASSAY_TOKEN, or give --token."
            )

    def answers_to(self, host: str) -> bool:
        """Any other name may be another site's, made to resolve to this machine."""
        if _is_loopback(host) or host in map(str.lower, self.names):
            return True
        own = (self.host.lower(), socket.gethostname().lower())
        return not _is_loopback(self.host) and bool(literal(host) or host in own)

    @property
    def cookie(self) -> str:
        """Not the token itself, since a browser sends cookies to every port of a host."""
        return hmac.new((self.token or "").encode(), b"console", hashlib.sha256).hexdigest()

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.strip().encode(), (self.token or "").encode())

    def admits(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        return (
            not self.token
            or (scheme.lower() == "bearer" and self.is_token(given))
            or hmac.compare_digest(request.cookies.get(COOKIE, "").encode(), self.cookie.encode())
        )


class ConsoleGuard:
    def __init__(self, app: ASGIApp, admission: Admission, *, may_be_framed: bool) -> None:
        self._app = app
        self._admission = admission
        self._headers = [
            (b"x-content-type-options", b"nosniff"),
            (b"referrer-policy", b"same-origin"),
            *([] if may_be_framed else [(b"x-frame-options", b"DENY")]),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *self._headers]
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> Response | None:
        headers = request.headers
        host, is_get = headers.get("host", "").lower(), request.method == "GET"
        if not self._admission.answers_to(_name_in(host)):
            return PlainTextResponse("That Host is not the console's. See --allow-host.", 403)
        is_own = headers.get("origin", f"http://{host}") in (f"http://{host}", f"https://{host}")
        is_own &= headers.get("sec-fetch-site", "none") in ("same-origin", "none") or (
            is_get and headers.get("sec-fetch-mode") == "navigate"
        )
        if not is_own:
            return PlainTextResponse("The console takes no requests from other sites.", 403)
        is_admitted = self._admission.admits(request)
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


def _name_in(host: str) -> str:
    try:
        address = urlsplit(f"//{host}")
    except ValueError:
        return ""
    return address.hostname or "" if address.netloc == host and "@" not in host else ""
