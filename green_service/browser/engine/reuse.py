"""Decides whether a bundled site's page may serve another episode, and wipes it if so.

A fresh context starts a renderer process, which is about half the cost of a short episode. A page
is kept only if all that its episode can have left behind is one origin's data, which can be wiped.
"""

from playwright.sync_api import BrowserContext

from green_service.browser.engine.cdp import Json
from green_service.browser.engine.tab import Tab
from green_service.records.worker_messages import Action

_MOST_EPISODES = 50
"""A renderer's memory grows slowly, so it is replaced after this many."""
_SPOILING_EVENTS = (
    "Page.frameAttached",
    "Page.javascriptDialogOpening",
    "Page.windowOpen",
    "Inspector.targetCrashed",
)
_HOLDING_ACTIONS = ("keyboard_down", "mouse_down")
# A blank page that a script opens keeps that script's origin, and so can clear its session storage.
_LEAVE = "() => location.replace('about:blank')"
_CLEAR_TAB = "() => { sessionStorage.clear(); window.name = ''; }"


class ReusablePage:
    """Watches the one page of a context over the episodes that it serves."""

    def __init__(self, context: BrowserContext, tab: Tab, origin: str) -> None:
        self._tab = tab
        self._origin = origin
        self._episodes = 0
        self._documents_before = tab.document_count
        self._is_spoiled = False
        tab.listeners.append(self._on_event)
        tab.page.on("download", self._spoil)
        context.on("page", self._spoil)

    @property
    def can_be_wiped(self) -> bool:
        """Whether the episode loaded one document of the origin, and did nothing unusual."""
        has_stayed = self._tab.document_count == self._documents_before + 1
        is_on_site = self._tab.page.url.startswith(f"{self._origin}/")
        is_worn = self._episodes + 1 >= _MOST_EPISODES
        return has_stayed and is_on_site and not (self._is_spoiled or is_worn)

    def note_action(self, action: Action, *, has_failed: bool) -> None:
        """Rules reuse out if the action may have left a key or a button down."""
        parts = (*action.before, action, *action.after)
        if has_failed or any(part.name in _HOLDING_ACTIONS for part in parts):
            self._spoil()

    def wipe(self) -> None:
        """Leaves the site, and removes all that the browser holds of the episode."""
        tab = self._tab
        # The page goes first, or it could store something more as it is unloaded.
        with tab.page.expect_navigation(url="about:blank", wait_until="commit"):
            tab.evaluate(_LEAVE)
        tab.evaluate(_CLEAR_TAB)
        tab.send("Storage.clearDataForOrigin", {"origin": self._origin, "storageTypes": "all"})
        tab.send("Network.clearBrowserCookies")
        tab.send("Network.clearBrowserCache")
        tab.send("Page.resetNavigationHistory")
        # In a new page, Playwright takes the mouse to be in the corner, and Chromium has not seen it.
        tab.page.mouse.move(0, 0)
        tab.send("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": -1, "y": -1})
        tab.pointer = (0.0, 0.0)
        tab.screencast.stop()
        self._documents_before = tab.document_count
        self._episodes += 1

    def _spoil(self, _cause: object = None) -> None:
        self._is_spoiled = True

    def _on_event(self, method: str, params: Json) -> None:
        if method in _SPOILING_EVENTS:
            self._spoil()
