"""The `html` site, which serves a task's fixed pages on a real origin so that cookies work."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import HTMLResponse
from starlette.types import Receive, Scope, Send

from green_service.sites import Site


class HtmlSite(Site):
    """Serves the HTML that the parameter `pages` holds for each path."""

    def __init__(self, params: Mapping[str, Any]) -> None:
        self._pages: dict[str, str] = params["pages"]
        self.app = self._answer

    def state(self) -> None:
        return None

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        page = self._pages.get(scope["path"])
        await HTMLResponse(page or "Not found", 404 if page is None else 200)(scope, receive, send)
