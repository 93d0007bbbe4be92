"""Carries out an action with BrowserGym's function for it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from playwright.sync_api import Locator

from green_service.browser import gym
from green_service.browser.cdp import Json
from green_service.browser.scripts import script
from green_service.browser.tab import Tab
from green_service.browser.tabs import MAX_TABS, Tabs
from green_service.records.episode import Element
from green_service.records.scene import Action
from webassay.errors import ActionError

_PATIENT_MS = 5000
_MAY_NAVIGATE = ("click", "dblclick", "press", "fill", "select_option", "type", "clear", "hover")
_NEED_A_CLEAR_VIEW = ("click", "dblclick", "hover")
_NEED_TO_WRITE = ("fill", "clear")


@dataclass
class Deed:
    """One action on the active page."""

    tabs: Tabs
    tab: Tab
    say: Callable[[str, str], None]
    target: Element | None = None

    def perform(self, action: Action) -> None:
        arguments, tab = action.arguments, self.tab
        if action.name == "new_tab" and len(tab.page.context.pages) >= MAX_TABS:
            raise ActionError(f"At most {MAX_TABS} tabs can be open. Close one first.")
        if "x" in arguments or "from_x" in arguments:
            point = [arguments[axis if axis in arguments else f"from_{axis}"] for axis in "xy"]
            self._aim({"point": [value / gym.scale_factor(tab.page) for value in point]})
        elif action.name.startswith("keyboard_"):
            self._aim({})
        page = gym.perform(
            action.name,
            arguments,
            tab.page,
            get_elem_by_bid=self._locate,
            send_message_to_user=partial(self.say, "assistant"),
            report_infeasible_instructions=partial(self.say, "infeasible"),
        )
        if page is not tab.page:
            self.tabs.activate(page)

    def _aim(self, where: Json, prefix: str = "") -> Any:
        found = self.tab.evaluate(script("target"), where, self.tab.frames.get(prefix))
        if found and self.target is None:
            self.target = Element.model_validate(found["element"])
            scale = gym.scale_factor(self.tab.page)
            # Inside a frame the box is relative to that frame, and so of no use on a screenshot.
            self.target.box = (
                None if prefix else [round(n * scale, 1) for n in found["element"]["box"]]
            )
        return found

    def _locate(self, _page: object, bid: str, _scroll: bool = False) -> "_PatientLocator":
        # An id is its frame's id and then a number, or a letter if it is a frame itself.
        prefix = re.sub(r"(\d+|[a-z][A-Z]*)$", "", bid)
        frame = self.tab.frames.get(prefix)
        if not (frame and (found := self._aim({"bid": bid}, prefix))):
            raise ActionError(f'Could not find element with bid "{bid}"')
        return _PatientLocator(frame.get_by_test_id(bid), found, self.tabs)


class _PatientLocator:
    """A locator whose time limit does not depend on how busy the machine is.

    BrowserGym gives an action 500 ms and then repeats it by force. That is right for an element
    that is hidden or covered. Under load it also hits good elements, and can click them twice.
    """

    def __init__(self, locator: Locator, state: Json, tabs: Tabs) -> None:
        self._locator = locator
        self._state = state
        self._tabs = tabs
        self._dialogs_seen = tabs.dialogs_seen

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*args: Any, **options: Any) -> Any:
            if self._tabs.dialogs_seen != self._dialogs_seen:
                return None  # The first try worked: it opened a dialog, and timed out behind it.
            if options.get("force") or self._is_ready(method):
                options["timeout"] = _PATIENT_MS
            if method in _MAY_NAVIGATE:
                options["no_wait_after"] = True  # settling waits, and does not count it as failure
            return getattr(self._locator, method)(*args, **options)

        return call

    def _is_ready(self, method: str) -> bool:
        return bool(self._state["usable"]) and not (
            (method in _NEED_A_CLEAR_VIEW and self._state["covered"])
            or (method in _NEED_TO_WRITE and self._state["readOnly"])
        )
