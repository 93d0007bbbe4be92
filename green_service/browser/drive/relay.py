"""Relays a CDP client's messages to and from a browser that holds one episode.

Every context that the client asks for is the episode's own. So whatever it opens is behind the
episode's gateway and on its record, and nothing that it closes takes the evidence away.
"""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress

from websockets.exceptions import ConnectionClosed

from green_service.browser.engine.cdp import Json, open_socket

_COMMANDS_FOR_A_CONTEXT = (
    "Target.createTarget",
    "Storage.getCookies",
    "Storage.setCookies",
    "Storage.clearCookies",
    "Browser.setDownloadBehavior",
    "Browser.grantPermissions",
    "Browser.resetPermissions",
    "Browser.setPermission",
)
_COMMANDS_THAT_USE_A_PAGE = ("Input.", "Page.navigate", "Page.bringToFront", "Page.reload")
_ATTACHED = '{"method":"Target.attachedToTarget"'
_MAX_WAITING = 256


class Relay:
    """One connection of a CDP client. `on_use` is told the id of each page that the client uses."""

    def __init__(self, context_id: str, on_use: Callable[[str], object]) -> None:
        self._context_id = context_id
        self._on_use = on_use
        self._targets: dict[str, str] = {}
        """The id of the page behind each of the client's sessions."""
        self._inbox: asyncio.Queue[str | None] = asyncio.Queue(_MAX_WAITING)
        self.is_open = True
        self.asked_to_close = False
        """Whether the client has asked to close the browser, which is not passed on."""

    async def open(self, url: str) -> None:
        """Connects to the browser's DevTools address."""
        self._socket = await open_socket(url)
        self._reading = asyncio.create_task(self._read())

    async def send(self, text: str) -> None:
        """Passes a client's message to the browser, or answers it in the browser's place."""
        try:
            message: Json = json.loads(text)
            method = message["method"]
            params = dict(message.get("params") or {})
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
        if method in _COMMANDS_FOR_A_CONTEXT:
            text = json.dumps(message | {"params": params | {"browserContextId": self._context_id}})
        elif str(method).startswith(_COMMANDS_THAT_USE_A_PAGE):
            self._on_use(self._targets.get(str(message.get("sessionId")), ""))
        return await self._socket.send(text)

    async def receive(self) -> list[str | None]:
        """Waits for messages to the client, and returns them. None means that it has ended."""
        first = await self._inbox.get()
        return [first, *(self._inbox.get_nowait() for _ in range(self._inbox.qsize()))]

    async def close(self) -> None:
        """Cuts the connection, and wakes whoever waits in `receive`."""
        self.is_open = False
        self._reading.cancel()
        self._socket.transport.abort()
        with suppress(asyncio.QueueFull):  # Nobody is waiting in `receive` then.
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
