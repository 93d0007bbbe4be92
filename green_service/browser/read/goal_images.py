"""Fetches the pictures in a task's goal, and shrinks them to fit in a message."""

import base64
import io

from PIL import Image
from playwright.sync_api import BrowserContext

from green_service.browser.engine.cdp import Json

_ROOM_BYTES = 3_000_000
"""The most that all of a goal's pictures may take up in a step message."""


def pictures_in(goal: list[Json], context: BrowserContext) -> list[bytes]:
    """Returns each picture of the goal as a PNG of its full size."""
    sources = [part["image_url"] for part in goal if part["type"] == "image_url"]
    urls = [source["url"] if isinstance(source, dict) else source for source in sources]
    return [_png(Image.open(io.BytesIO(_content(url, context)))) for url in urls]


def fitted(pictures: list[bytes]) -> list[bytes]:
    """Returns the pictures, each halved as often as it takes to fit its share of the room."""

    def fit(png: bytes) -> bytes:
        while len(png) > _ROOM_BYTES // len(pictures):
            png = _png(Image.open(io.BytesIO(png)).reduce(2))
        return png

    return list(map(fit, pictures))


def _content(url: str, context: BrowserContext) -> bytes:
    if url.startswith("data:"):
        return base64.b64decode(url.partition(",")[2])
    return context.request.get(url, fail_on_status_code=True).body()


def _png(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.convert("RGBA" if picture.has_transparency_data else "RGB").save(file, "PNG")
    return file.getvalue()
