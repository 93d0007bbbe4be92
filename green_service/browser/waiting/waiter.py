"""Waits, once a page's document has settled, until its application has finished its work too."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from time import monotonic

from playwright.sync_api import Error

from green_service.browser.compat import fibers
from green_service.browser.engine.cdp import CdpError
from green_service.browser.engine.tab import Tab
from green_service.browser.engine.tabs import Tabs
from green_service.browser.waiting.clock import WaitClock
from green_service.browser.waiting.messages import MessageWait
from green_service.browser.waiting.signs import Signs, read_signs, why_not_ready
from green_service.records.setup import Ready
from green_service.records.worker_messages import EnvironmentFault, EpisodeSpec

APP_SECONDS = 10
"""The longest wait for an empty shell to fill, and for a busy indicator to go."""
MESSAGE_SECONDS = 5
_BLANK_SECONDS = 1
"""A blank page with nothing under way gets this long for work that we cannot see."""
_POLL_SECONDS = 0.1


class Reason(Enum):
    """Why a page may be unfinished, in the words that the agent is told if the wait runs out."""

    NAVIGATION = "the site did not answer, so the navigation was stopped"
    LOADING = "parts of it were still loading"
    REQUEST = "a request was still under way"
    NO_ANSWER = "it was too busy to answer"
    SHELL = "it was still empty"
    INDICATOR = "it still showed a busy indicator"
    MESSAGES = "its server was still sending messages"
    NOT_READY = "it did not look ready"  # The condition itself could give an answer away.


class Waiter:
    """Waits for one episode's pages, and remembers what it has waited for in vain.

    On the `browsergym` engine it waits for the task's `ready` condition alone.
    """

    def __init__(
        self, tabs: Tabs, spec: EpisodeSpec, ready: Ready | None, on_answer: Callable[[], None]
    ) -> None:
        """`on_answer` is called each time that a page which is being waited for proves alive."""
        self._tabs = tabs
        self._is_native = spec.engine == "native"
        self._own_sites = tuple(f"{origin}/" for origin in spec.task.reach.origins)
        self._ready = ready
        self._on_answer = on_answer
        self._messages = MessageWait()
        self._action_began = monotonic()
        self._is_first_page = True
        self._lasting_indicators: dict[str, str] = {}
        """The indicators that outlasted a wait, each with the address at which it did."""
        self._empty_addresses: set[str] = set()
        self._unready_addresses: set[str] = set()

    def before_action(self) -> None:
        """Notes that whatever the pages do from now on may be the next action's work."""
        self._action_began = monotonic()
        self._is_first_page = False
        for tab in self._tabs.attached:
            tab.traffic.begin_action()

    def wait(self) -> str:
        """Waits for the active page. Returns what to tell the agent, if a wait ran out.

        Raises EnvironmentFault if the first page never meets the task's `ready` condition.
        """
        if not (self._is_native or self._ready):
            return ""
        clock = WaitClock()
        dialogs_seen = self._tabs.dialogs_seen
        has_waited = False
        while True:
            tab = self._tabs.active
            signs = read_signs(tab, self._ready, timers_within=APP_SECONDS)
            if self._tabs.dialogs_seen != dialogs_seen or self._tabs.crashed:
                return ""  # A new wait begins once the dialog has been answered.
            reasons = self._reasons(tab, signs)
            if any(self._has_time_for(reason, clock) for reason in reasons):
                has_waited = True
                if signs:
                    self._on_answer()
                fibers.wait(asyncio.sleep(_POLL_SECONDS))
                if tab.navigating:
                    _settle(tab)
            elif has_waited and not reasons:
                # What has just arrived may still be drawn, or may start more work.
                has_waited = False
                _settle(tab)
            else:
                return self._conclude(tab, signs, reasons)

    def _has_time_for(self, reason: Reason, clock: WaitClock) -> bool:
        if reason is Reason.NOT_READY and self._ready:
            return clock.wall_seconds() < self._ready.timeout
        if reason is Reason.MESSAGES:
            return clock.wall_seconds() < MESSAGE_SECONDS
        return clock.seconds() < APP_SECONDS

    def _reasons(self, tab: Tab, signs: Signs | None) -> set[Reason]:
        """Returns each reason to go on waiting, less those that have been waited for in vain."""
        if signs is None:
            must_be_ready = self._ready and self._is_first_page
            return {Reason.NO_ANSWER, Reason.NOT_READY} if must_be_ready else {Reason.NO_ANSWER}
        self._forget_what_has_passed(tab, signs)
        reasons = set()
        if self._why_not_ready(tab, signs) and _address(tab) not in self._unready_addresses:
            reasons.add(Reason.NOT_READY)
        if not self._is_native:
            return reasons
        if _may_fill(tab, signs) and _address(tab) not in self._empty_addresses:
            reasons.add(Reason.SHELL)
        if any(place not in self._lasting_indicators for place in signs.indicators):
            reasons.add(Reason.INDICATOR)
        if self._messages.expects_more(tab.traffic, self._action_began):
            reasons.add(Reason.MESSAGES)
        return reasons

    def _why_not_ready(self, tab: Tab, signs: Signs) -> str:
        applies = self._is_first_page or tab.page.url.startswith(self._own_sites)
        return why_not_ready(self._ready, signs) if self._ready and applies else ""

    def _forget_what_has_passed(self, tab: Tab, signs: Signs) -> None:
        """Lets what was only slow, and not permanent, be waited for again the next time."""
        address = _address(tab)
        if not _is_shell(signs):
            self._empty_addresses.discard(address)
        if not self._why_not_ready(tab, signs):
            self._unready_addresses.discard(address)
        # A page that is still empty has not yet drawn its permanent indicators.
        if not signs.is_blank:
            self._lasting_indicators = {
                place: where
                for place, where in self._lasting_indicators.items()
                if where != address or place in signs.indicators
            }

    def _conclude(self, tab: Tab, signs: Signs | None, reasons: set[Reason]) -> str:
        """Remembers what the wait ran out on, and returns the notice for the agent."""
        if self._ready and self._is_first_page and Reason.NOT_READY in reasons:
            why = self._why_not_ready(tab, signs) if signs else "the page did not answer"
            raise EnvironmentFault(f"ready: after {self._ready.timeout:g} s, {why}.")
        if signs:
            address = _address(tab)
            if self._why_not_ready(tab, signs):
                self._unready_addresses.add(address)
                reasons.add(Reason.NOT_READY)
            if Reason.SHELL in reasons:
                self._empty_addresses.add(address)
            if Reason.INDICATOR in reasons:
                for place in signs.indicators:
                    self._lasting_indicators.setdefault(place, address)
        if Reason.MESSAGES in reasons:
            self._messages.give_up(tab.traffic)
        if self._is_native:
            reasons |= _left_by_settling(tab, signs)
        if not reasons:
            return ""
        said = "; ".join(reason.value for reason in Reason if reason in reasons)
        return f"The wait for this page ran out, so it may be unfinished: {said}."


def _address(tab: Tab) -> str:
    return tab.page.url.partition("#")[0].partition("?")[0]


def _settle(tab: Tab) -> None:
    with suppress(CdpError, Error):  # It may close itself at any moment.
        tab.settle()


def _is_shell(signs: Signs) -> bool:
    return signs.is_blank or signs.has_empty_main


def _may_fill(tab: Tab, signs: Signs) -> bool:
    """Returns whether the page is an empty shell, with something under way that could fill it."""
    if not _is_shell(signs):
        return False
    if signs.is_loading or signs.has_timers or not tab.traffic.is_idle:
        return True
    return signs.is_blank and monotonic() - tab.traffic.last_activity < _BLANK_SECONDS


def _left_by_settling(tab: Tab, signs: Signs | None) -> set[Reason]:
    """Returns what the tab's own waits gave up on, and is still unfinished."""
    reasons = set()
    if tab.stopped_navigation:
        reasons.add(Reason.NAVIGATION)
    if tab.gave_up_on_load and signs and signs.is_loading:
        reasons.add(Reason.LOADING)
    if tab.gave_up_on_request and tab.traffic.awaits_request:
        reasons.add(Reason.REQUEST)
    tab.stopped_navigation = tab.gave_up_on_load = tab.gave_up_on_request = False
    return reasons
