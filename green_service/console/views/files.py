"""Styles, scripts and screenshots."""

from contextlib import suppress

from starlette.exceptions import HTTPException
from starlette.responses import Response

from green_service.console.context import RequestContext, route

_STATIC = {
    f"{name}.{suffix}": kind
    for name in ("report", "console")
    for suffix, kind in (("css", "text/css"), ("js", "text/javascript"))
}


def static(visit: RequestContext) -> Response:
    if (name := visit.request.path_params["name"]) not in _STATIC:
        raise HTTPException(404)
    return Response(visit.desk.pages.static(name), media_type=_STATIC[name])


def screenshot(visit: RequestContext) -> Response:
    with suppress(OSError):
        picture = visit.folder.read_blob(f"blobs/{visit.request.path_params['blob']}.png")
        return Response(picture, 200, {"Cache-Control": "private, max-age=86400"}, "image/png")
    raise HTTPException(404, "That screenshot is not on record.")


ROUTES = [route("/static/{name}", static), route("/runs/{run}/blobs/{blob:path}.png", screenshot)]
