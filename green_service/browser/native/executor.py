"""Carries an action out as a person would, or raises ActionError with the reason why not."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from green_service.browser.act.executor import ActionExecutor, Say
from green_service.browser.compat import browsergym
from green_service.browser.drivers import Driver
from green_service.browser.engine.cdp import CdpError
from green_service.browser.engine.tabs import Tabs
from green_service.browser.native import targets
from green_service.browser.native.aiming import Aimer, ElementGone
from green_service.browser.native.fields import FieldActions
from green_service.browser.native.nodes import Node
from green_service.browser.native.page import LivePage
from green_service.browser.scripts import script
from green_service.records.worker_messages import Action
from webassay.errors import ActionError

_LENGTHS = ("x", "y", "dx", "dy", "delta_x", "delta_y", "from_x", "from_y", "to_x", "to_y")
"""The arguments that an agent gives in the screenshot's pixels."""
_AS_IN_BROWSERGYM = ("noop", "goto", "send_msg_to_user", "report_infeasible")
_BID_SELECTOR = re.compile(r"""\s*\w*\[bid=["']?(\w+)["']?\]\s*""")


class NativeExecutor(ActionExecutor):
    """Hands an action on the page to the hands, and does those on tabs and history itself."""

    def __init__(self, tabs: Tabs, page: LivePage, driver: Driver, say: Say) -> None:
        super().__init__(tabs, page.tab, driver, say)
        self._page = page
        aimer = Aimer(page, driver.vault.redactor)
        self._hands = FieldActions(page, aimer, driver.vault, self._record)
        self._is_main = False

    def _perform_main(self, action: Action, arguments: dict[str, Any]) -> None:
        if action.triple:
            arguments["count"] = 3
        self._is_main = True
        try:
            self._call("mouse_click" if action.triple else action.name, arguments)
        finally:
            self._is_main = False

    def _perform_part(self, part: Action) -> None:
        self._call(part.name, part.arguments)

    def _call(self, name: str, arguments: dict[str, Any]) -> None:
        if name in _AS_IN_BROWSERGYM:
            browsergym.perform(name, arguments, self.tab.page, self._page.node_with, self.say)
        elif name in ("go_back", "go_forward"):
            self._go(name)
        elif name in ("new_tab", "tab_focus", "tab_close"):
            self._change_tab(name, arguments.get("index", 0))
        else:
            self._use_hands(name, arguments)

    def _use_hands(self, name: str, arguments: dict[str, Any]) -> None:
        # A new document's elements must not take on the ids that the agent saw in the last one.
        names_elements = "bid" in arguments or "from_bid" in arguments
        if not self._page.has_snapshot or (self._page.has_navigated and not names_elements):
            self._page.refresh()
        lengths = {key: arguments[key] / self._scale for key in _LENGTHS if key in arguments}
        try:
            self._follow_redraw(partial(getattr(self._hands, name), **arguments | lengths))
        except ActionError:
            if self._is_main and self.target is None:
                self.is_refused = True
            raise

    def _follow_redraw(self, act: Callable[[], None]) -> None:
        """Acts, and tries once more if the page was drawn again after the agent had seen it."""
        try:
            act()
        except ElementGone:
            has_touched_nothing = self._is_main and self.target is None
            if not has_touched_nothing or self._page.has_navigated:
                raise
            self._page.refresh()
            act()

    def _go(self, name: str) -> None:
        history = self.tab.send("Page.getNavigationHistory")
        wanted = history["currentIndex"] + (-1 if name == "go_back" else 1)
        if not 0 <= wanted < len(history["entries"]):
            raise ActionError(f"This tab has no page to {name.replace('_', ' ')} to.")
        getattr(self.tab.page, name)()

    def _change_tab(self, name: str, index: int) -> None:
        """Unlike BrowserGym's functions, this sends the page no made-up `pageshow` event."""
        context = self.tab.page.context
        if name == "tab_focus":
            if index >= len(context.pages):
                raise ActionError(f"There is no tab {index}. The last is {len(context.pages) - 1}.")
            page = context.pages[index]
            page.bring_to_front()
        elif name == "tab_close":
            self.tab.page.close()
            page = context.pages[-1] if context.pages else context.new_page()
        else:
            page = context.new_page()
        self.tabs.activate(page)

    def _bid_matching(self, selector: str) -> str | None:
        # The agent's HTML has the ids as attributes, though the page does not.
        if by_id := _BID_SELECTOR.fullmatch(selector):
            return by_id[1]
        root = self._page.refresh().root
        try:
            found = self._page.pick(root, f"(_, css) => ({script('find')})(css)", selector)
        except CdpError:
            raise ActionError(f"{selector!r} is not a valid selector. Give one in CSS.") from None
        return found.bid if found else None

    def _record(self, touched: list[Node]) -> None:
        """Keeps what the action itself is about to touch, unless it has touched something."""
        if self.target or not self._is_main:
            return
        self.target = targets.describe(self._page, touched[0], self._scale)
        selectors = self.driver.target_selectors
        can_submit = self.target.submits is not None
        self.probes = targets.selector_probes(self._page, touched, selectors, can_submit=can_submit)
