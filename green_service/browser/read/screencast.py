"""Takes live pictures of a page, for as long as someone keeps asking.

A screencast only copies what is painted anyway. A screenshot would change the page's emulated size
while it is taken, and so could disturb the episode.
"""

import asyncio
import base64
from collections.abc import Callable

from green_service.browser.compat import fibers
from green_service.browser.engine.cdp import Json

_IDLE_SECONDS = 3
_FIRST_FRAME_SECONDS = 1
_FORMAT = {"format": "jpeg", "quality": 70, "maxWidth": 1280, "maxHeight": 1280}


class Screencast:
    """One page's screencast, which starts when it is asked for and stops when it no longer is."""

    def __init__(self, send: Callable[[str, Json], Json]) -> None:
        self._send = send
        self._latest = ""
        self._arrived = asyncio.Event()
        self._stop_timer: asyncio.TimerHandle | None = None

    def picture(self) -> bytes:
        """Returns the latest picture as a JPEG, or no bytes if none has come yet."""
        if self._stop_timer:
            self._stop_timer.cancel()
        else:
            self._arrived.clear()
            fibers.spawn(self._send, "Page.startScreencast", _FORMAT)
        self._stop_timer = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self.stop)
        fibers.wait_for_event(self._arrived, _FIRST_FRAME_SECONDS)
        return base64.b64decode(self._latest)

    def on_frame(self, event: Json) -> None:
        """Keeps a picture that the browser sent, and asks for the next."""
        self._latest = event["data"]
        self._arrived.set()
        fibers.spawn(self._send, "Page.screencastFrameAck", {"sessionId": event["sessionId"]})

    def stop(self) -> None:
        """Ends the screencast, if it is running, and drops its last picture."""
        if self._stop_timer is None:
            return
        self._stop_timer.cancel()
        self._stop_timer = None
        self._latest = ""
        fibers.spawn(self._send, "Page.stopScreencast", {})
