"""Follows a page's requests, WebSockets and event streams, from its DevTools events."""

from dataclasses import dataclass
from math import inf
from time import monotonic

from green_service.browser.engine.cdp import Json

_AWAITED_TYPES = ("Fetch", "XHR", "Script", "Stylesheet")
_READING_METHODS = ("GET", "HEAD", "OPTIONS")
_EARLIER_SECONDS = 1
"""A request that has been open for longer than this when an action begins is a long poll."""
_SILENT_BODY_SECONDS = 1.5
"""Chromium never reports the end of some bodies that the page does not read."""
_RESTED_SECONDS = 3
"""A chatty channel that has been silent for this long is listened to again."""


@dataclass
class _Request:
    address: str
    """Without its query, which a poll changes each time."""
    began: float
    last_data: float | None = None
    is_awaited: bool = False
    is_long_poll: bool = False

    @property
    def is_active(self) -> bool:
        return self.last_data is None or monotonic() - self.last_data < _SILENT_BODY_SECONDS


@dataclass
class Channel:
    """A WebSocket or an event stream."""

    last_message: float = -inf
    is_chatty: bool = False
    """Whether it went on talking until a wait ran out, so that its messages say nothing."""


class Traffic:
    """What one page has open on the network, and when it last sent or heard something."""

    def __init__(self) -> None:
        self.channels: dict[str, Channel] = {}
        self.asked_at: float | None = None
        """When the page first did something that a channel may answer, since `begin_action`."""
        self.last_activity = -inf
        self.awaited_ends = 0
        """How many of the awaited requests have ended."""
        self._requests: dict[str, _Request] = {}
        self._awaited_addresses: set[str] = set()
        self._answered_polls: set[str] = set()
        """The addresses of long polls that have ended, and that the page has yet to renew."""
        self._work_began = inf
        """When the action or the document began whose requests are still to be waited for."""
        self._window_end = -inf
        self._is_following = False
        """Whether an awaited request has ended, so that new ones may follow from it."""

    @property
    def is_idle(self) -> bool:
        """Whether nothing is open through which more could arrive."""
        return not self.channels and not any(r.is_active for r in self._requests.values())

    @property
    def awaits_request(self) -> bool:
        """Whether one of the requests that `await_requests` chose is still under way."""
        return any(request.is_awaited and request.is_active for request in self._requests.values())

    def await_requests(self, window_seconds: float) -> None:
        """Chooses what to wait for: the action's requests, the window's, and those that follow."""
        now = monotonic()
        since = min(self._work_began, now - _EARLIER_SECONDS)
        self._work_began = inf
        self._window_end = now + window_seconds
        self._is_following = False
        for request in self._requests.values():
            request.is_awaited = request.began >= since and not request.is_long_poll
        self._awaited_addresses = {r.address for r in self._requests.values() if r.is_awaited}

    def begin_action(self) -> None:
        """Starts afresh before an action: what the page sent until now needs no answer."""
        self._work_began = monotonic()
        self.asked_at = None
        self._answered_polls.clear()
        for request in self._requests.values():
            if self._work_began - request.began > _EARLIER_SECONDS:
                request.is_long_poll = True

    def begin_document(self) -> None:
        """Drops what the previous document had open, whose end Chromium does not always report."""
        self._requests.clear()
        self.channels.clear()
        self.begin_action()

    def on_event(self, method: str, params: Json) -> None:
        """Takes note of a DevTools event, if it is about the network."""
        key = params.get("requestId", "")
        match method:
            # A worker's script has no loader, and its end is reported to the worker alone.
            case "Network.requestWillBeSent" if params["loaderId"]:
                self._on_request(key, params.get("type", ""), params["request"])
            case "Network.responseReceived" if key in self._requests:
                self._requests[key].last_data = monotonic()
                if params["response"]["mimeType"] == "text/event-stream":
                    del self._requests[key]
                    self._open_channel(key)
            case "Network.dataReceived" if key in self._requests:
                self._requests[key].last_data = monotonic()
            case "Network.dataReceived" if key in self.channels:
                self._on_message(key)
            case "Network.webSocketCreated":
                self._open_channel(key)
            case "Network.webSocketFrameSent":
                self.channels.setdefault(key, Channel())
                self._note_question()
            case "Network.webSocketFrameReceived" | "Network.eventSourceMessageReceived":
                self._on_message(key)
            case "Network.loadingFinished":
                self._note_answered_poll(key)
                self._on_end(key)
            case "Network.loadingFailed" | "Network.webSocketClosed":
                self._on_end(key)

    def _on_request(self, key: str, kind: str, sent: Json) -> None:
        if kind == "EventSource":
            self._open_channel(key)
        if kind not in _AWAITED_TYPES or key in self._requests:  # A redirect keeps its id.
            return
        now = monotonic()
        request = _Request(address=sent["url"].partition("?")[0], began=now)
        # A site may post everything to one address, so only a GET is taken to renew a poll.
        if sent["method"] == "GET" and request.address in self._answered_polls:
            self._answered_polls.remove(request.address)
            request.is_long_poll = True
        # Following the repeats of one request would never end.
        follows = self._is_following and request.address not in self._awaited_addresses
        if (now <= self._window_end or follows) and not request.is_long_poll:
            request.is_awaited = True
            self._awaited_addresses.add(request.address)
        self._requests[key] = request
        self.last_activity = now
        if self.channels and sent["method"] not in _READING_METHODS:
            self._note_question()

    def _open_channel(self, key: str) -> None:
        self.channels[key] = Channel()
        self._note_question()

    def _note_question(self) -> None:
        if self.asked_at is None:
            self.asked_at = monotonic()

    def _on_message(self, key: str) -> None:
        # A popup may have opened the channel before we attached to it.
        channel = self.channels.setdefault(key, Channel())
        self.last_activity = monotonic()
        if self.last_activity - channel.last_message > _RESTED_SECONDS:
            channel.is_chatty = False
        channel.last_message = self.last_activity

    def _note_answered_poll(self, key: str) -> None:
        request = self._requests.get(key)
        if request and request.is_long_poll:
            self._answered_polls.add(request.address)

    def _on_end(self, key: str) -> None:
        self.last_activity = monotonic()
        self.channels.pop(key, None)
        request = self._requests.pop(key, None)
        if request and request.is_awaited:
            self.awaited_ends += 1
            self._is_following = True
