"""Decides how long to wait for what arrives over a page's WebSockets and event streams."""

from math import inf
from time import monotonic

from green_service.browser.engine.tab import SETTLE_MS
from green_service.browser.engine.traffic import Traffic

_ANSWER_SECONDS = 2
"""How long a server may take to begin its answer to what the page sent."""
_PAUSE_SECONDS = SETTLE_MS / 1000
"""A pause of this length ends an answer."""


class MessageWait:
    """Says whether more messages are to be expected, and learns which servers not to wait for."""

    def __init__(self) -> None:
        self._unanswered_at = -inf
        """When a question last went unanswered. Until a message comes, others get a short wait."""

    def expects_more(self, traffic: Traffic, action_began: float) -> bool:
        """Returns whether an answer to the action has yet to begin, or has yet to end."""
        now = monotonic()
        heeded = [channel for channel in traffic.channels.values() if not channel.is_chatty]
        last_message = max((channel.last_message for channel in heeded), default=-inf)
        if last_message >= action_began and now - last_message < _PAUSE_SECONDS:
            return True
        asked_at = traffic.asked_at
        if asked_at is None or last_message >= asked_at or not traffic.channels:
            return False
        # On a chatty channel an answer cannot be told from the rest.
        is_hopeless = not heeded or self._unanswered_at > last_message
        if now - asked_at < (_PAUSE_SECONDS if is_hopeless else _ANSWER_SECONDS):
            return True
        self._unanswered_at = now
        return False

    def give_up(self, traffic: Traffic) -> None:
        """Stops heeding the channels that are still talking."""
        for channel in traffic.channels.values():
            if monotonic() - channel.last_message < _PAUSE_SECONDS:
                channel.is_chatty = True
