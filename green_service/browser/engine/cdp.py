"""Speaks the Chrome DevTools Protocol (CDP) to the browser directly.

Large replies arrive far faster this way than through Playwright.
"""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed

Json = dict[str, Any]
Listener = Callable[[str, Json], None]


class CdpError(Exception):
    """A DevTools command failed, or its page or browser is gone."""


def result_of(answer: Json) -> Json:
    """Returns what a script returned, from the answer to running it. Raises CdpError if it threw."""
    if problem := answer.get("exceptionDetails"):
        raise CdpError(problem.get("exception", {}).get("description", problem["text"]))
    return dict(answer["result"])


async def open_socket(url: str) -> ClientConnection:
    """Opens a WebSocket to the browser's DevTools port, with no limit on a message's size."""
    return await connect(url, max_size=None, compression=None, ping_interval=None, proxy=None)


class CdpConnection:
    """Sends commands to a browser and its pages, and hands each page's events to a listener."""

    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._ids = count(1)
        self._waiting: dict[int, tuple[str | None, asyncio.Future[Json]]] = {}
        """The session and the coming answer of each open command, by the command's id."""
        self._listeners: dict[str, Listener] = {}
        self.closed = asyncio.create_task(self._read())
        """Is done once the connection has ended."""

    async def attach(self, target_id: str, listener: Listener) -> str:
        """Starts a session with a page, and returns its id. The listener gets its events."""
        answer = await self.send("Target.attachToTarget", {"targetId": target_id, "flatten": True})
        session: str = answer["sessionId"]
        self._listeners[session] = listener
        return session

    async def send(
        self, method: str, params: Json | None = None, session: str | None = None
    ) -> Json:
        """Sends a command to the browser, or to a session's page, and returns its result."""
        if session and session not in self._listeners:
            raise CdpError("The page is gone")
        message: Json = {"id": next(self._ids), "method": method, "params": params or {}}
        if session:
            message["sessionId"] = session
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._waiting[message["id"]] = session, answer
        try:
            await self._socket.send(json.dumps(message))
            return await answer
        except ConnectionClosed:
            raise CdpError("The browser is gone") from None
        finally:
            del self._waiting[message["id"]]

    async def _read(self) -> None:
        with suppress(ConnectionClosed):  # Whoever waits on `closed` deals with that.
            async for text in self._socket:
                self._dispatch(json.loads(text))

    def _dispatch(self, message: Json) -> None:
        method = message.get("method")
        params = message.get("params", {})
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
        """Fails the open commands of a page that closed or crashed, which get no answer."""
        self._listeners.pop(ended, None)
        for session, answer in self._waiting.values():
            if session == ended and not answer.done():
                answer.set_exception(CdpError("The page is gone"))
