"""Serves a folder of files, for the sites that have static pages or assets."""

import mimetypes
from functools import lru_cache
from pathlib import Path

from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send


class FileSite:
    """An ASGI app for a folder. It keeps the files in memory, since every episode asks for all."""

    def __init__(self, root: Path) -> None:
        self._root = root

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await _response(self._root, scope["path"])(scope, receive, send)


@lru_cache(maxsize=1024)
def _response(root: Path, path: str) -> Response:
    try:
        file = (root / path.lstrip("/")).resolve()
        file.relative_to(root.resolve())
        return Response(file.read_bytes(), media_type=mimetypes.guess_type(file)[0])
    except (OSError, ValueError):
        return PlainTextResponse("Not found", 404)
