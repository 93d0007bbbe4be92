"""Closes connections on which a request never arrives.

uvicorn times only the silence after a response. A caller that sends nothing, or part of a
request, could otherwise hold a connection for ever.
"""

import asyncio

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

HEADER_SECONDS = 20
_BODY_SECONDS = 70
"""Longer than the A2A servers' own limit, so that their callers get its HTTP 408."""
_BODY_BYTES_PER_SECOND = 50_000
"""A body that arrives at least this fast, such as an upload to the console, is never cut."""


class TimedHttpProtocol(H11Protocol):
    """uvicorn's HTTP/1.1, with a deadline for each request's headers and another for its body."""

    _timer: asyncio.TimerHandle | None = None
    _timed_state: object = None
    """The h11 state of the caller that the timer is running for."""
    _body_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._update_timer()

    def data_received(self, data: bytes) -> None:
        self._body_bytes += len(data)
        super().data_received(data)
        self._update_timer()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        # uvicorn's keep-alive timer now runs, until the caller's next byte.
        self._stop_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def _update_timer(self) -> None:
        state = self.conn.their_state
        # The protocol has changed if the connection has become a WebSocket.
        is_http = self.transport.get_protocol() is self
        if not is_http or state not in (h11.IDLE, h11.SEND_BODY):
            self._stop_timer()
        elif state is not self._timed_state:
            self._stop_timer()
            self._timed_state = state
            self._body_bytes = 0
            # The rest of a body that was refused is read only so that the caller sees the refusal.
            is_body_wanted = state is h11.SEND_BODY and not self.cycle.response_complete
            seconds = _BODY_SECONDS if is_body_wanted else HEADER_SECONDS
            self._timer = self.loop.call_later(seconds, self._on_deadline)

    def _on_deadline(self) -> None:
        """Closes the connection, unless a body is arriving fast enough to earn more time."""
        earned_seconds = self._body_bytes // _BODY_BYTES_PER_SECOND
        if self._timed_state is h11.SEND_BODY and earned_seconds:
            self._body_bytes = 0
            self._timer = self.loop.call_later(
                min(earned_seconds, _BODY_SECONDS), self._on_deadline
            )
        else:
            self.transport.abort()

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._timed_state = None
