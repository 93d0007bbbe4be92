"""An outside driver's DevTools connections to a browser that holds one episode.

To the driver, the episode's context is every context: whatever it opens there is behind the
episode's gateway and on its record, and nothing that it closes takes the evidence away.
"""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed

from green_service.browser.engine.cdp import Json

_IN_A_CONTEXT = (
    "Target.createTarget",
    "Storage.getCookies",
    "Storage.setCookies",
    "Storage.clearCookies",
    "Browser.setDownloadBehavior",
    "Browser.grantPermissions",
    "Browser.resetPermissions",
    "Browser.setPermission",
)
_USES_A_PAGE = ("Input.", "Page.navigate", "Page.bringToFront", "Page.reload")
_ATTACHED = '{"method":"Target.attachedToTarget"'
_MAX_WAITING = 256


class Link:
    def __init__(self, context_id: str, on_use: Callable[[str], object]) -> None:
        self._context_id = context_id
        self._on_use = on_use
        self._targets: dict[str, str] = {}
        self._inbox: asyncio.Queue[str | None] = asyncio.Queue(_MAX_WAITING)
        self.is_open, self.asked_to_close = True, False

    async def open(self, url: str) -> None:
        self._socket: ClientConnection = await connect(
            url, max_size=None, compression=None, ping_interval=None, proxy=None
        )
        self._reading = asyncio.create_task(self._read())

    async def send(self, text: str) -> None:
        try:
            message: Json = json.loads(text)
            method, params = message["method"], dict(message.get("params") or {})
        except (ValueError, LookupError, TypeError):
            return await self._socket.send(text)  # The browser words the refusal.
        match method:
            case "Target.createBrowserContext":
                return await self._answer(message, {"browserContextId": self._context_id})
            case "Target.disposeBrowserContext":
                return await self._answer(message, {})
            case "Browser.close":
                self.asked_to_close = True
                await self._answer(message, {})
                return await self._inbox.put(None)
            case "Target.activateTarget":
                self._on_use(str(params.get("targetId")))
        if method in _IN_A_CONTEXT:
            text = json.dumps(message | {"params": params | {"browserContextId": self._context_id}})
        elif str(method).startswith(_USES_A_PAGE):
            self._on_use(self._targets.get(str(message.get("sessionId")), ""))
        return await self._socket.send(text)

    async def receive(self) -> list[str | None]:
        """At least one message. None means that the connection has ended."""
        first = await self._inbox.get()
        return [first, *(self._inbox.get_nowait() for _ in range(self._inbox.qsize()))]

    async def close(self) -> None:
        self.is_open = False
        self._reading.cancel()
        self._socket.transport.abort()
        with suppress(asyncio.QueueFull):
            self._inbox.put_nowait(None)

    async def _answer(self, asked: Json, result: Json) -> None:
        about = {key: asked[key] for key in ("id", "sessionId") if key in asked}
        await self._inbox.put(json.dumps(about | {"result": result}))

    async def _read(self) -> None:
        with suppress(ConnectionClosed):
            async for received in self._socket:
                text = str(received)
                if text.startswith(_ATTACHED):
                    attached = json.loads(text)["params"]
                    self._targets[attached["sessionId"]] = attached["targetInfo"]["targetId"]
                await self._inbox.put(text)
        await self._inbox.put(None)
