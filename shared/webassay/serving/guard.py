"""Refuses a request that lacks the token, or is too large, deep or slow, before it is parsed.

It also replaces lone surrogates, which JSON can carry and protobuf cannot.
"""

import asyncio
import hmac
import json
import re

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webassay.protocol import CARD_PATHS
from webassay.serving.error_filter import without_exception_text
from webassay.text import MAX_NESTING, encodable, nests_too_deep

_OPEN_PATHS = (*CARD_PATHS, "/health")
_BODY_SECONDS = 60
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
# An escaped backslash and a whole pair are matched too, so that neither is read from its middle.
_ESCAPES = re.compile(
    r"\\\\"
    r"|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    r"|(?P<lone>\\u[dD][89a-fA-F][0-9a-fA-F]{2})"
)


class _RequestRefused(Exception):
    """Carries the response with which a request is refused."""

    def __init__(self, status: int, reason: str) -> None:
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
        self.response = JSONResponse({"error": reason}, status, headers)


class RequestGuard:
    """ASGI middleware that checks each request's token and body before the app sees it."""

    def __init__(
        self, app: ASGIApp, *, token: str | None, max_bytes: int, keyed_paths: tuple[str, ...] = ()
    ) -> None:
        self._app = app
        self._token = token
        self._max_bytes = max_bytes
        self._keyed_paths = keyed_paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            self._check_token(request)
            unread: list[Message] = [{"type": "http.request", "body": await self._body(request)}]
        except _RequestRefused as refusal:
            return await refusal.response(scope, receive, send)
        except ClientDisconnect:
            return None

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, without_exception_text(send))

    def _check_token(self, request: Request) -> None:
        path = request.scope["path"]
        if not self._token or path in _OPEN_PATHS or path.startswith(self._keyed_paths):
            return
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode("latin-1"), self._token.encode())
        if scheme.lower() != "bearer" or not matches:
            raise _RequestRefused(
                401, "This server needs its token: 'Authorization: Bearer <token>'."
            )

    async def _body(self, request: Request) -> bytes:
        too_large = _RequestRefused(
            413, f"The request is over the limit of {self._max_bytes} bytes."
        )
        if int(request.headers.get("content-length", 0)) > self._max_bytes:
            raise too_large
        body = bytearray()
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > self._max_bytes:
                        raise too_large
        except TimeoutError:
            raise _RequestRefused(
                408, f"The request took over {_BODY_SECONDS} s to arrive."
            ) from None
        text = _encodable_json(bytes(body))
        if nests_too_deep(text):
            raise _RequestRefused(400, f"The request nests more than {MAX_NESTING} levels deep.")
        return text.encode()


def _encodable_json(body: bytes) -> str:
    """Returns the body as the JSON parser would read it, with U+FFFD for each lone surrogate."""
    try:
        text = encodable(body.decode(json.detect_encoding(body), "surrogatepass"))
    except UnicodeDecodeError:
        raise _RequestRefused(400, "The request is not valid UTF-8.") from None
    if not _SURROGATE_ESCAPE.search(text):
        return text
    return _ESCAPES.sub(lambda escape: r"\ufffd" if escape["lone"] else escape[0], text)
