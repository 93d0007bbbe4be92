"""Changes the time limits that BrowserGym's action functions give to Playwright."""

import re
from collections.abc import Callable
from typing import Any

from playwright.sync_api import Locator
from playwright.sync_api import TimeoutError as PlaywrightTimeout

from green_service.browser.compat.filling import fill
from green_service.browser.engine.cdp import Json
from green_service.browser.engine.tab import Tab
from green_service.browser.engine.tabs import Tabs
from green_service.records.worker_messages import EnvironmentFault
from webassay.clock import Stopwatch

_PATIENT_MS = 5000
# Settling waits for navigations. A click must wait for them too: Playwright otherwise skips its
# check that the click landed, and a click that was intercepted would vanish without an error.
_LEAVE_WAITING_TO_US = ("press", "fill", "select_option", "type", "clear")
_LANDED = re.compile(
    r"(performing \w+ action|\w+ action done|navigations have finished"
    r"|waiting for scheduled navigations to finish|navigated to .*)\s*\Z"
)
"""How the log in Playwright's timeout ends once the input has been sent to the browser."""
_NEED_A_CLEAR_VIEW = ("click", "dblclick", "hover")
_NEED_TO_WRITE = ("fill", "clear")


class PatientLocator:
    """A locator whose time limit does not depend on how busy the machine is.

    BrowserGym gives an action 500 ms and then repeats it by force. That is right for an element
    that is hidden or covered. Under load it also hits good elements, and can click them twice.
    """

    def __init__(self, locator: Locator, state: Json, tabs: Tabs, tab: Tab) -> None:
        self._locator = locator
        self._state = state
        self._tabs = tabs
        self._tab = tab
        self._dialogs_seen = tabs.dialogs_seen

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*args: Any, **options: Any) -> Any:
            if self._tabs.dialogs_seen != self._dialogs_seen:
                return None  # The first try worked: it opened a dialog, and timed out behind it.
            if options.get("force") or self._is_ready(method):
                options["timeout"] = _PATIENT_MS
            if method in _LEAVE_WAITING_TO_US:
                options["no_wait_after"] = True
            with Stopwatch() as watch:
                try:
                    if method == "fill":
                        return fill(self._locator, *args, **options)
                    return getattr(self._locator, method)(*args, **options)
                except PlaywrightTimeout as timeout:
                    if self._tab.navigating or _LANDED.search(timeout.message):
                        return None  # It landed, and only the page or the machine is slow.
                    if self._is_ready(method) and watch.lost_seconds > _PATIENT_MS / 2000:
                        # Nobody knows whether it landed, and BrowserGym would repeat it.
                        raise EnvironmentFault("The worker was held up during an action.") from None
                    raise

        return call

    def _is_ready(self, method: str) -> bool:
        """Whether the element could take this action when it was found."""
        if method in _NEED_A_CLEAR_VIEW and self._state["covered"]:
            return False
        if method in _NEED_TO_WRITE and self._state["readOnly"]:
            return False
        return bool(self._state["usable"])
