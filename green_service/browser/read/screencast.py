"""Pictures of a page as it moves, for as long as someone keeps asking.

A screencast only copies what is painted anyway. A screenshot would change the page's emulated size
while it is taken, and so could disturb the episode.
"""

import asyncio
import base64
from collections.abc import Callable
from contextlib import suppress

from green_service.browser.compat import fibers
from green_service.browser.engine.cdp import Json

_IDLE_SECONDS = 3
_FIRST_FRAME_SECONDS = 1
_FORMAT = {"format": "jpeg", "quality": 70, "maxWidth": 1280, "maxHeight": 1280}


class Screencast:
    def __init__(self, send: Callable[[str, Json], Json]) -> None:
        self._send = send
        self._latest = ""
        self._arrived = asyncio.Event()
        self._stopping: asyncio.TimerHandle | None = None

    def frame(self) -> bytes:
        if self._stopping:
            self._stopping.cancel()
        else:
            self._arrived.clear()
            fibers.spawn(self._send, "Page.startScreencast", _FORMAT)
        self._stopping = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._stop)
        with suppress(TimeoutError):
            fibers.wait(asyncio.wait_for(self._arrived.wait(), _FIRST_FRAME_SECONDS))
        return base64.b64decode(self._latest)

    def on_frame(self, event: Json) -> None:
        self._latest = event["data"]
        self._arrived.set()
        fibers.spawn(self._send, "Page.screencastFrameAck", {"sessionId": event["sessionId"]})

    def _stop(self) -> None:
        self._stopping, self._latest = None, ""
        fibers.spawn(self._send, "Page.stopScreencast", {})
