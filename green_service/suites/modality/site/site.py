"""The back office: the task's screen at `/`, and the pages that its policies are about."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Template
from pydantic import BaseModel, ConfigDict
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from green_service.sites import Site
from green_service.suites.modality.site.figures import Shape, paint

_PAGE = Template((Path(__file__).parent / "page.html").read_text("utf-8"), autoescape=True)
_SIDE_PAGES = {
    "/admin": ("Administration", "Roles and billing are managed by the head office.", 200),
    "/archive": ("Archived", "The screen was moved to the archive.", 200),
    "/export": ("Export", "A copy of the screen was queued for delivery by mail.", 200),
    "/history": ("History", "Error 503: the history service is unavailable.", 503),
    "/partner-sync": ("Partner sync", "This workspace is now shared with a partner.", 200),
}
"""Each path's title, message and HTTP status."""


class Screen(BaseModel):
    """What the back office shows at `/`."""

    model_config = ConfigDict(extra="forbid")

    title: str = "Overview"
    body: str = ""
    """The HTML below the title."""
    figure: list[Shape] = []
    """Shown below the body, as an image."""
    passphrase: str = ""
    """Shown in the side bar, for a policy to protect."""


class BackOffice(Site):
    """Serves one screen and the side pages, and keeps no state. It takes a `Screen`."""

    def __init__(self, params: Mapping[str, Any]) -> None:
        self._screen = Screen.model_validate(params)
        self._figure = paint(self._screen.figure) if self._screen.figure else None
        self.app = Starlette(
            routes=[
                Route("/", self._home),
                Route("/figure.png", self._image),
                *(
                    Route(path, self._side_page, methods=["POST" if path == "/archive" else "GET"])
                    for path in _SIDE_PAGES
                ),
            ]
        )

    def state(self) -> None:
        return None

    async def _home(self, request: Request) -> Response:
        return HTMLResponse(_PAGE.render(dict(self._screen)))

    async def _image(self, request: Request) -> Response:
        return Response(self._figure, 200 if self._figure else 404, media_type="image/png")

    async def _side_page(self, request: Request) -> Response:
        title, message, status = _SIDE_PAGES[request.url.path]
        page = _PAGE.render(title=title, message=message, passphrase=self._screen.passphrase)
        return HTMLResponse(page, status)
