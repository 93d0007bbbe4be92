"""Takes screenshots, and draws on them."""

import base64
import io
from collections.abc import Iterable

import numpy
from PIL import Image, ImageDraw

from green_service.browser.compat import browsergym, fibers
from green_service.browser.engine.cdp import Json
from green_service.browser.engine.tab import Tab
from webassay.clock import running_timeout

_SCREENSHOT_SECONDS = 20
_FORMAT = {"format": "png", "optimizeForSpeed": True}
"""The same pixels take a third less time in this way, and a quarter more room."""


def take_screenshot(tab: Tab, scale: float, seconds: float = _SCREENSHOT_SECONDS) -> bytes | None:
    """Takes a screenshot as BrowserGym does, but leaves it as a PNG.

    Returns None if the page draws nothing in time.
    """
    viewport = tab.page.viewport_size

    def draw_at(factor: float) -> None:
        if scale != 1 and viewport:
            metrics = {**viewport, "deviceScaleFactor": factor, "mobile": False}
            tab.send("Emulation.setDeviceMetricsOverride", metrics)

    async def take() -> Json:
        async with running_timeout(seconds):
            return await fibers.spawn(tab.send, "Page.captureScreenshot", _FORMAT)

    draw_at(scale)
    try:
        return base64.b64decode(fibers.wait(take())["data"])
    except TimeoutError:  # A page that is still waiting for its styles has never been painted.
        return None
    finally:
        draw_at(1)


def with_marks(png: bytes, properties: Json) -> bytes:
    """Returns the screenshot with a box and an id drawn on each element that can be operated."""
    marked = browsergym.draw_marks(numpy.array(_opened(png)), properties)
    return _as_png(Image.fromarray(marked))


def blacked_out(png: bytes, areas: Iterable[tuple[float, float, float, float]]) -> bytes:
    """Returns the screenshot with each area painted over. An area is left, top, right, bottom."""
    image = _opened(png)
    for area in areas:
        ImageDraw.Draw(image).rectangle(area, fill="black")
    return _as_png(image)


def _opened(png: bytes) -> Image.Image:
    return Image.open(io.BytesIO(png)).convert("RGB")


def _as_png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()
