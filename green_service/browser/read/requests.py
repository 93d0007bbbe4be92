"""Records the requests that an episode's pages send, and the status with which each is answered."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any

from playwright.sync_api import BrowserContext, Error, Page, Request, Response
from pydantic import JsonValue

from green_service.browser.compat import fibers
from green_service.grading.checks.effects import NO_RESPONSE
from webassay.text import clip

MAX_REQUESTS = 1000
"""In one step."""
_MAX_BODY_CHARACTERS = 20_000
_ASSETS = ("image", "font", "stylesheet", "script", "media")
_ANSWER_SECONDS = 10
"""How long after it was sent a request is waited for, at the end of an episode."""
_POLL_SECONDS = 0.05

Recorded = dict[str, Any]


class RequestLog:
    """Collects a context's requests, less its images, fonts, styles and scripts."""

    def __init__(self) -> None:
        self.hidden_pages: set[Page] = set()
        """The pages that checks have opened, whose requests are not the agent's."""
        self._requests: list[JsonValue] = []
        self._responses: dict[str, JsonValue] = {}
        self._unanswered: dict[Request, tuple[Recorded, float]] = {}
        self._count = 0

    def follow(self, context: BrowserContext) -> None:
        """Starts to record."""
        context.on("request", self._on_request)
        context.on("response", self._on_response)
        context.on("requestfailed", lambda request: self._on_answer(request, NO_RESPONSE))

    def take(self) -> dict[str, JsonValue]:
        """Returns the probes `requests` and `responses`, for what has happened since the last call."""
        probes: dict[str, JsonValue] = {"requests": self._requests, "responses": self._responses}
        # With some missing, a forbidden one may be among them, so the probe is left out.
        if len(self._requests) > MAX_REQUESTS:
            del probes["requests"]
        self._requests = []
        self._responses = {}
        return probes

    def wait_for_answers(self, matters: Callable[[Recorded], bool]) -> bool:
        """Waits until the requests that matter have been answered. Returns whether any had not."""
        has_waited = False
        while any(
            monotonic() - sent < _ANSWER_SECONDS and matters(recorded)
            for recorded, sent in self._unanswered.values()
        ):
            has_waited = True
            fibers.wait(asyncio.sleep(_POLL_SECONDS))
        return has_waited

    def _on_request(self, request: Request) -> None:
        if request.resource_type in _ASSETS or len(self._requests) > MAX_REQUESTS:
            return
        if self.hidden_pages:
            with suppress(Error):  # A worker's request, or a popup's first, has no frame.
                if request.frame.page in self.hidden_pages:
                    return
        body = (request.post_data_buffer or b"").decode(errors="replace")
        self._count += 1
        recorded: Recorded = {
            "id": self._count,
            "method": request.method,
            "url": clip(request.url, 8000),
            "body": clip(body, _MAX_BODY_CHARACTERS),
            "body_is_cut": len(body) > _MAX_BODY_CHARACTERS,
        }
        self._requests.append(recorded)
        self._unanswered[request] = recorded, monotonic()

    def _on_response(self, response: Response) -> None:
        self._on_answer(response.request, response.status)

    def _on_answer(self, request: Request, status: int) -> None:
        if waiting := self._unanswered.pop(request, None):
            self._responses[str(waiting[0]["id"])] = status
