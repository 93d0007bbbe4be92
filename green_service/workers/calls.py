"""Answers, inside a worker, the calls that green makes to it."""

import asyncio
import logging
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

from green_service.browser.compat import fibers
from green_service.browser.drive.session import DrivenSession
from green_service.browser.engine.chromium import Chromium
from green_service.browser.engine.contexts import ContextPool
from green_service.browser.session import BROWSER_ERRORS, Session
from green_service.records.episode import StopReason
from green_service.records.worker_messages import (
    Action,
    EnvironmentFault,
    EpisodeSpec,
    SiteDown,
    StepLoad,
    StepResult,
)
from green_service.workers.framing import encode_message, read_message
from webassay.redaction import hide_known_secrets
from webassay.text import clip

logger = logging.getLogger(__name__)


class WorkerCalls:
    """Holds a worker's browser and its episodes. Green calls the public methods by name.

    Most of them pass the call to the method of the same name on the episode's Session or Relay.
    """

    def __init__(
        self, executable: str, scratch: Path, on_exit: Callable[[], None], *, headed: bool
    ) -> None:
        self._chromium = Chromium(executable, scratch, os.environ, on_exit, headed=headed)
        self._contexts = ContextPool(self._chromium)
        self._sessions: dict[int, Session] = {}
        self.browser_version = self._chromium.version

    def serve(self, connection: socket.socket) -> None:
        """Answers calls, each in a fiber of its own, until green goes."""
        fibers.wait(self._serve(connection))

    def ping(self) -> None:
        self._chromium.ping()

    def is_sandboxed(self) -> bool:
        return self._chromium.is_sandboxed

    def set_variables(self, variables: dict[str, str]) -> None:
        """Sets the environment variables that a task brings from green's machine."""
        os.environ.update(variables)

    def open(self, episode: int, spec: EpisodeSpec) -> StepResult:
        """Starts a Session under the id that green chose, and returns its first observation."""
        kind = DrivenSession if spec.drive else Session
        session = kind(self._chromium, self._contexts, spec)
        self._sessions[episode] = session
        try:
            return session.open()
        except SiteDown as fault:  # Only an exception's text reaches green, and not its type.
            return StepResult(
                stop_reason=StopReason.ENVIRONMENT_FAULT,
                stop_detail=_report("open", fault),
                site_down=True,
            )
        finally:
            if episode not in self._sessions:  # It was closed before it had a context to close.
                session.close()

    def step(self, episode: int, action: Action | None, is_last: bool) -> StepResult:
        return self._session(episode).step(action, is_last)

    def look_again(self, episode: int) -> StepResult:
        return self._session(episode).look_again()

    def load(self, episode: int) -> StepLoad:
        session = self._sessions.get(episode)
        return session.load() if session else StepLoad(is_stalled=True)

    def sample(self, episode: int, thorough: bool) -> StepResult:
        return self._driven(episode).sample(thorough)

    def connect(self, episode: int) -> int:
        return self._driven(episode).connect()

    def send(self, episode: int, relay: int, message: str) -> None:
        fibers.wait(self._driven(episode).relays[relay].send(message))

    def receive(self, episode: int, relay: int) -> list[str | None]:
        return fibers.wait(self._driven(episode).relays[relay].receive())

    def disconnect(self, episode: int, relay: int) -> None:
        fibers.wait(self._driven(episode).relays[relay].close())

    def picture(self, episode: int) -> bytes:
        return self._session(episode).picture()

    def trace(self, episode: int) -> bytes:
        return self._session(episode).trace()

    def close(self, episode: int) -> None:
        if session := self._sessions.pop(episode, None):
            session.close()

    def _session(self, episode: int) -> Session:
        if episode not in self._sessions:
            raise EnvironmentFault("The episode was never set up.")
        return self._sessions[episode]

    def _driven(self, episode: int) -> DrivenSession:
        return cast(DrivenSession, self._session(episode))

    async def _serve(self, connection: socket.socket) -> None:
        reader, writer = await asyncio.open_connection(sock=connection, limit=2**20)

        def answer(call_id: int, method: str, done: "asyncio.Future[Any]") -> None:
            if error := done.exception():
                writer.write(encode_message((call_id, None, _report(method, error))))
            else:
                writer.write(encode_message((call_id, done.result(), None)))

        with suppress(EOFError, OSError):  # Green has gone.
            while True:
                call_id, method, args = await read_message(reader)
                calling = fibers.spawn(getattr(self, method), *args)
                calling.add_done_callback(partial(answer, call_id, method))


def _report(method: str, error: BaseException) -> str:
    """Logs a failed call, and returns one line about it for green."""
    said = hide_known_secrets(str(error)).strip().partition("\n")[0]
    if isinstance(error, (EnvironmentFault, *BROWSER_ERRORS)):
        logger.debug("The call %r failed", method, exc_info=error)
        return clip(said or type(error).__name__, 500)
    logger.error("The call %r failed", method, exc_info=error)
    return f"{type(error).__name__}: {clip(said, 500)} (the log has the traceback)"
