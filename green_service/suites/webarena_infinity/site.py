"""Serves one application to one episode, and keeps the state that its page sends."""

import asyncio
import json
import mimetypes
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from typing import Any

from pydantic import JsonValue
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from green_service.sites import Site
from green_service.suites.webarena_infinity.pages import read_pages
from green_service.suites.webarena_infinity.script_policy import script_policy
from webassay.clock import running_timeout
from webassay.errors import InputError

SITE = "webarena-infinity"
LAST_STAMP = "() => window[Symbol.for('webassay.lastStamp')] ?? 0"
"""Asks a page for the stamp of the last state that it has sent. See stamp.js."""
_MAX_STATE_BYTES = 20_000_000
_STATE_SECONDS = 10
_FIRST_SCRIPT = re.compile(rb"(?=<script\b)", re.IGNORECASE)
_ICON_FONT_LINK = re.compile(rb'<link [^<>]*/icon\?family=Material\+Icons"[^<>]*>')


class InfinitySite(Site):
    """Takes the place of the application's own `server.py`.

    That one also serves the verifiers, and lets anyone read or reset the state. This one does not.
    """

    path_params = ("pages",)

    def __init__(self, params: Mapping[str, Any]) -> None:
        self._files = read_pages(params.get("pages"))
        self._files["index.html"] = _adapted(self._files["index.html"])
        self._headers = {}
        if params.get("only_own_scripts"):
            self._headers["Content-Security-Policy"] = script_policy(self._files)
        self._state: JsonValue = None
        self._stamp = 0
        self._state_arrived = asyncio.Event()
        self.app = Starlette(
            routes=[
                Route("/api/state", self._keep_state, methods=["PUT"]),
                Route("/api/events", self._end_events),
                Route("/{path:path}", self._serve_file),
            ]
        )

    @classmethod
    def preflight(cls, params: Mapping[str, Any]) -> None:
        read_pages(params.get("pages"))

    def state(self) -> JsonValue:
        if self._state is None:
            raise InputError(
                "The application has not sent its state, so it cannot be graded. Its page must "
                f"PUT a JSON object to /api/state within {_STATE_SECONDS} s of loading."
            )
        # One level down, so that no key of the application's is taken for the site's `metrics`.
        return {"state": self._state}

    async def wait_for_state(self, stamp: int) -> bool:
        """Waits for a state that is as new as this stamp. Returns False if none came in time."""
        with suppress(TimeoutError):
            async with running_timeout(_STATE_SECONDS):
                while self._state is None or self._stamp < stamp:
                    self._state_arrived.clear()
                    await self._state_arrived.wait()
                return True
        return False

    async def _keep_state(self, request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MAX_STATE_BYTES:
                return PlainTextResponse(f"A state may have {_MAX_STATE_BYTES} bytes.", 413)
        try:
            state = json.loads(body)
            # A state that was sent in some other way has no stamp, and counts as the newest.
            stamp = int(request.query_params.get("stamp", self._stamp))
        except ValueError:
            return PlainTextResponse("The state is not JSON.", 400)
        if not isinstance(state, dict):
            return PlainTextResponse("The state is not a JSON object.", 400)
        if stamp >= self._stamp:
            self._state = state
            self._stamp = stamp
            self._state_arrived.set()
        return JSONResponse({"status": "ok"})

    async def _end_events(self, request: Request) -> Response:
        """The stream only ever announces a reset. A 204 tells the browser not to ask again."""
        return Response(status_code=204)

    async def _serve_file(self, request: Request) -> Response:
        path = request.path_params["path"] or "index.html"
        # A script that is opened as a page would show the agent all of the application's data.
        is_opened = request.headers.get("sec-fetch-dest") == "document"
        if path not in self._files or (is_opened and path != "index.html"):
            return PlainTextResponse("Not found", 404)
        media_type = mimetypes.guess_type(path)[0]
        return Response(self._files[path], headers=self._headers, media_type=media_type)


def _adapted(page: bytes) -> bytes:
    """Returns the page with our scripts before its first, and icons.css in place of Google's."""
    own = files(__package__)
    scripts = [own.joinpath(name).read_bytes() for name in ("stamp.js", "amount_buttons.js")]
    script = b"<script>" + b"".join(scripts) + b"</script>"
    style = b"<style>" + own.joinpath("icons.css").read_bytes() + b"</style>"
    page = _FIRST_SCRIPT.sub(lambda _: script, page, count=1)
    return _ICON_FONT_LINK.sub(lambda _: style, page)
