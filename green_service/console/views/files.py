"""Serves the styles, the scripts and the screenshots."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from green_service.console.context import RequestContext, route

_MEDIA_TYPES = {
    "report.css": "text/css",
    "console.css": "text/css",
    "report.js": "text/javascript",
    "console.js": "text/javascript",
    "new_run.js": "text/javascript",
}


def static(context: RequestContext) -> Response:
    """Sends a style sheet or a script."""
    name = context.request.path_params["name"]
    if name not in _MEDIA_TYPES:
        raise HTTPException(404)
    return Response(context.console.pages.static(name), media_type=_MEDIA_TYPES[name])


def screenshot(context: RequestContext) -> Response:
    """Sends a recorded screenshot."""
    try:
        picture = context.folder.read_blob(f"blobs/{context.request.path_params['blob']}.png")
    except OSError:
        raise HTTPException(404, "That screenshot is not on record.") from None
    return Response(picture, 200, {"Cache-Control": "private, max-age=86400"}, "image/png")


ROUTES = [route("/static/{name}", static), route("/runs/{run}/blobs/{blob:path}.png", screenshot)]
