"""A worker's entry point: `python -m green_service.workers.host SOCKET_FD BROWSER SCRATCH [headed]`."""

import asyncio
import gc
import logging
import os
import re
import shutil
import socket
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, cast

import psutil

from green_service.browser import fibers
from green_service.browser.chromium import Chromium
from green_service.browser.driven import DrivenSession
from green_service.browser.session import Session
from green_service.browser.stages import Stages
from green_service.records.scene import Action, Scene, Staging
from green_service.workers.frames import GREETING, frame, read_frame
from webassay.processes import kill_trees
from webassay.text import clip


class Host:
    """The calls that green can make."""

    def __init__(self, chromium: Chromium) -> None:
        self._chromium = chromium
        self._stages = Stages(chromium)
        self._sessions: dict[int, Session] = {}

    def ping(self) -> None:
        fibers.wait(self._chromium.cdp.send("Browser.getVersion"))

    def adopt(self, variables: dict[str, str]) -> None:
        os.environ.update(variables)

    def open(self, episode: int, staging: Staging) -> Scene:
        kind = DrivenSession if staging.drive else Session
        session = self._sessions[episode] = kind(self._chromium, self._stages, staging)
        try:
            return session.open()
        finally:
            if episode not in self._sessions:  # closed before it had a context to close
                session.close()

    def step(self, episode: int, action: Action | None) -> Scene:
        return self._sessions[episode].step(action)

    def sample(self, episode: int, thorough: bool) -> Scene:
        return self._driven(episode).sample(thorough)

    def connect(self, episode: int) -> int:
        return self._driven(episode).connect()

    def send(self, episode: int, link: int, message: str) -> None:
        fibers.wait(self._driven(episode).links[link].send(message))

    def receive(self, episode: int, link: int) -> list[str | None]:
        return fibers.wait(self._driven(episode).links[link].receive())

    def disconnect(self, episode: int, link: int) -> None:
        fibers.wait(self._driven(episode).links[link].close())

    def frame(self, episode: int) -> bytes:
        return self._sessions[episode].frame()

    def trace(self, episode: int) -> bytes:
        if episode not in self._sessions:
            raise LookupError("The episode was never set up.")
        return self._sessions[episode].trace()

    def close(self, episode: int) -> None:
        if session := self._sessions.pop(episode, None):
            session.close()

    def _driven(self, episode: int) -> DrivenSession:
        return cast(DrivenSession, self._sessions[episode])


async def _serve(host: Host, connection: socket.socket) -> None:
    reader, writer = await asyncio.open_connection(sock=connection, limit=2**20)

    def answer(call_id: int, done: "asyncio.Future[Any]") -> None:
        error = done.exception()
        writer.write(frame((call_id, None if error else done.result(), error and _summary(error))))

    with suppress(EOFError, OSError):
        while True:
            call_id, method, args = await read_frame(reader)
            fibers.spawn(getattr(host, method), *args).add_done_callback(partial(answer, call_id))


def _summary(error: BaseException) -> str:
    logging.getLogger(__name__).debug("A call failed", exc_info=error)
    return clip(str(error).strip().partition("\n")[0] or type(error).__name__, 500)


def _launch_problem(error: Exception) -> str:
    """What the browser itself printed, such as a missing library, is what helps."""
    printed = re.findall(r"\[err\] (.+)", str(error))
    return clip(printed[-1], 500) if printed else _summary(error)


def _leave(scratch: Path) -> NoReturn:
    kill_trees(psutil.Process().children())
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


def _leave_with_parent(scratch: Path) -> None:
    """In a thread, since an evaluator that blocks would keep the main one from seeing green go."""
    parent = os.getppid()
    while os.getppid() == parent:
        time.sleep(0.5)
    _leave(scratch)


def main(descriptor: str, executable: str, scratch_folder: str, headed: str = "") -> None:
    scratch, connection = Path(scratch_folder), socket.socket(fileno=int(descriptor))
    connection.set_inheritable(False)
    threading.Thread(target=_leave_with_parent, args=[scratch], daemon=True).start()
    logging.basicConfig(level=os.environ.get("WEBASSAY_LOG") or "ERROR")
    gc.set_threshold(200_000)  # A large page is millions of objects, none of them in a cycle.
    sys.setrecursionlimit(10_000)  # BrowserGym flattens a page recursively
    try:
        chromium = Chromium(executable, scratch, partial(_leave, scratch), headed=bool(headed))
    except Exception as error:
        connection.sendall(frame((GREETING, None, _launch_problem(error))))
    else:
        connection.sendall(frame((GREETING, chromium.version, None)))
        fibers.wait(_serve(Host(chromium), connection))
    _leave(scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
