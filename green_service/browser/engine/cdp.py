"""A direct DevTools connection. Big replies cross it far faster than through Playwright."""

import asyncio
import json
from collections.abc import Callable
from itertools import count
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed

Json = dict[str, Any]
Listener = Callable[[str, Json], None]


class CdpError(Exception):
    pass


class CdpConnection:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._ids = count(1)
        self._waiting: dict[int, tuple[str | None, asyncio.Future[Json]]] = {}
        self._listeners: dict[str, Listener] = {}
        self.closed = asyncio.create_task(self._read())

    @classmethod
    async def open(cls, url: str) -> "CdpConnection":
        return cls(
            await connect(url, max_size=None, compression=None, ping_interval=None, proxy=None)
        )

    async def attach(self, target_id: str, listener: Listener) -> str:
        answer = await self.send("Target.attachToTarget", {"targetId": target_id, "flatten": True})
        session: str = answer["sessionId"]
        self._listeners[session] = listener
        return session

    async def send(
        self, method: str, params: Json | None = None, session: str | None = None
    ) -> Json:
        if session and session not in self._listeners:
            raise CdpError("The page is gone")
        message: Json = {"id": next(self._ids), "method": method, "params": params or {}}
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._waiting[message["id"]] = session, answer
        try:
            await self._socket.send(
                json.dumps(message | ({"sessionId": session} if session else {}))
            )
            return await answer
        except ConnectionClosed:
            raise CdpError("The browser is gone") from None
        finally:
            del self._waiting[message["id"]]

    async def _read(self) -> None:
        try:
            while True:
                self._dispatch(json.loads(await self._socket.recv()))
        except ConnectionClosed:
            return

    def _dispatch(self, message: Json) -> None:
        method, params = message.get("method"), message.get("params", {})
        if method is None:
            _, answer = self._waiting.get(message["id"], (None, None))
            if answer is None or answer.done():
                return
            if "error" in message:
                answer.set_exception(CdpError(message["error"]["message"]))
            else:
                answer.set_result(message["result"])
        elif method == "Target.detachedFromTarget":
            self._end(params["sessionId"])
        elif listener := self._listeners.get(message.get("sessionId", "")):
            listener(method, params)
            if method == "Inspector.targetCrashed":
                self._end(message["sessionId"])

    def _end(self, ended: str) -> None:
        """Chromium never answers what was asked of a page that closed or crashed."""
        self._listeners.pop(ended, None)
        for session, answer in self._waiting.values():
            if session == ended and not answer.done():
                answer.set_exception(CdpError("The page is gone"))
