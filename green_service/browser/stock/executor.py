"""Carries out an action with BrowserGym's function for it."""

import re
from contextlib import suppress
from typing import Any

from playwright.sync_api import Error, Frame

from green_service.browser.act.executor import DROP_DOWN_ADVICE, ActionExecutor
from green_service.browser.compat import browsergym
from green_service.browser.compat.patient_locator import PatientLocator
from green_service.browser.engine.cdp import Json
from green_service.browser.scripts import script
from green_service.records.episode import Element
from green_service.records.worker_messages import Action
from webassay.errors import ActionError

_BIDS = "elements => elements.map(element => element.getAttribute('bid'))"
_TYPED_ARGUMENT = {"fill": "value", "keyboard_type": "text", "keyboard_insert_text": "text"}


class StockExecutor(ActionExecutor):
    """Finds elements by the ids that marking wrote into them, and calls BrowserGym's functions."""

    def _perform_main(self, action: Action, arguments: dict[str, Any]) -> None:
        if action.selector and "button" in arguments:
            arguments["modifiers"] = None  # The default, an empty list, would lift held keys.
        frame = self.tab.frames.get(_frame_id(arguments.get("bid", "")))
        if "x" in arguments:
            self._aim({"point": self._on_page(arguments["x"], arguments["y"])})
        elif "from_x" in arguments:
            self._aim({"point": self._on_page(arguments["from_x"], arguments["from_y"])})
        elif action.name.startswith("keyboard_"):
            frame = self._aim_at_focus()

        if typed := _TYPED_ARGUMENT.get(action.name):
            url = frame.url if frame else ""
            arguments[typed] = self.driver.vault.reveal(arguments[typed], url)
        if action.triple:  # BrowserGym has no function for this.
            self.tab.pointer = arguments["x"], arguments["y"]
            x, y = self._on_page(*self.tab.pointer)
            self.tab.page.mouse.click(x, y, button=arguments["button"], click_count=3)
        else:
            self._call(action.name, arguments)

    def _perform_part(self, part: Action) -> None:
        self._call(part.name, part.arguments)

    def _call(self, name: str, arguments: dict[str, Any]) -> None:
        if "x" in arguments:
            self.tab.pointer = arguments["x"], arguments["y"]
        page = browsergym.perform(name, arguments, self.tab.page, self._locate, self.say)
        if page is not self.tab.page:
            self.tabs.activate(page)

    def _find(self, where: Json, frame_id: str = "") -> Any:
        """Describes the element with a `bid`, `selector` or `point`, or else the focused one."""
        return self.tab.evaluate(script("target"), where, self.tab.frames.get(frame_id))

    def _aim(self, where: Json, frame_id: str = "") -> Any:
        """Finds an element. The first that an action touches is recorded as its target."""
        found = self._find(where, frame_id)
        if found and self.target is None:
            self._record_target(found, frame_id)
        return found

    def _record_target(self, found: Json, frame_id: str) -> None:
        """Keeps the element, and whether it matches each selector that the task's checks name."""
        if found["dropDown"]:
            self.advice = DROP_DOWN_ADVICE.format(found["dropDown"])
        self.target = Element.model_validate(found["element"])
        box = [round(edge * self._scale, 1) for edge in found["element"]["box"]]
        # Inside a frame the box is relative to that frame, and so of no use on a screenshot.
        self.target.box = None if frame_id else box
        for selector in self.driver.target_selectors:
            with suppress(Error):  # A bad selector leaves its check undecided.
                bids = set(self.tab.frames[frame_id].locator(selector).evaluate_all(_BIDS))
                self.probes[f"target:{selector}"] = not bids.isdisjoint(found["lineage"])
                if self.target.submits is not None:
                    is_submitter = not bids.isdisjoint(found["submitterLineage"])
                    self.probes[f"submitter:{selector}"] = is_submitter

    def _aim_at_focus(self) -> Frame | None:
        """Aims at the focused element, and returns the frame that holds it, if that is known."""
        frame_id = ""
        found = self._find({})
        while found and found["element"]["tag"] in ("iframe", "frame"):
            inner = found["element"]["bid"]
            # An inner frame's id extends its parent's. A page could forge one that leads in a circle.
            if len(inner) <= len(frame_id) or inner not in self.tab.frames:
                return None
            frame_id = inner
            found = self._find({}, frame_id)
        self._aim({}, frame_id)
        return self.tab.frames.get(frame_id)

    def _bid_matching(self, selector: str) -> str | None:
        found = self._find({"selector": selector})
        return str(found["lineage"][0]) if found and found["lineage"] else None

    def _locate(self, bid: str) -> PatientLocator:
        frame_id = _frame_id(bid)
        frame = self.tab.frames.get(frame_id)
        found = self._aim({"bid": bid}, frame_id) if frame else None
        if not (frame and found):
            raise ActionError(f'Could not find element with bid "{bid}"')
        return PatientLocator(frame.get_by_test_id(bid), found, self.tabs, self.tab)


def _frame_id(bid: str) -> str:
    """Returns the id of the frame that holds an element. The main frame's is empty.

    An element's id is its frame's id and then a number, or letters if it is a frame itself.
    """
    return re.sub(r"(\d+|[a-z][A-Z]*)$", "", bid)
