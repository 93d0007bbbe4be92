"""Carries out an action with BrowserGym's function for it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from playwright.sync_api import Error, Frame, Locator
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from pydantic import JsonValue

from green_service.browser.compat import browsergym as gym
from green_service.browser.drivers import Driver
from green_service.browser.engine.cdp import Json
from green_service.browser.engine.tab import Tab
from green_service.browser.engine.tabs import MAX_TABS, Tabs
from green_service.browser.scripts import script
from green_service.records.episode import Element
from green_service.records.worker_messages import Action, EnvironmentFault
from webassay.clock import Stopwatch
from webassay.errors import ActionError

_BIDS = "elements => elements.map(element => element.getAttribute('bid'))"
_TYPED_ARGUMENT = {"fill": "value", "keyboard_type": "text", "keyboard_insert_text": "text"}
_DROP_DOWN_ADVICE = (
    "A drop-down's options cannot be clicked. Use select_option('{}', 'the option') if it is "
    "allowed. Otherwise open the list, type the option, and press Enter."
)
_PATIENT_MS = 5000
# Settling waits for navigations. A click must wait for them too: Playwright otherwise skips its
# check that the click landed, and a click that was intercepted would vanish without an error.
_LEAVE_WAITING_TO_US = ("press", "fill", "select_option", "type", "clear")
_LANDED = re.compile(r"(waiting for scheduled navigations to finish|navigated to .*)\s*\Z")
_NEED_A_CLEAR_VIEW = ("click", "dblclick", "hover")
_NEED_TO_WRITE = ("fill", "clear")


@dataclass
class ActionExecutor:
    """One action on the active page."""

    tabs: Tabs
    tab: Tab
    driver: Driver
    say: Callable[[str, str], None]
    target: Element | None = None
    probes: dict[str, JsonValue] = field(default_factory=dict)
    advice: str = ""
    """Feedback for an action that cannot do what it seems meant to, with or without an error."""

    def perform(self, action: Action) -> None:
        try:
            for part in action.before:
                self._call(part.name, part.arguments)
            self._perform_main(action)
        finally:  # These release what was held, so they run whatever happened.
            for part in action.after:
                if self.target or part.name != "keyboard_press":
                    self._call(part.name, part.arguments)

    def _perform_main(self, action: Action) -> None:
        arguments, tab = dict(action.arguments), self.tab
        if action.name == "new_tab" and len(tab.page.context.pages) >= MAX_TABS:
            raise ActionError(f"At most {MAX_TABS} tabs can be open. Close one first.")
        if action.selector:
            arguments["bid"] = self._bid_matching(action.selector)
            if "button" in arguments:  # BrowserGym's default, an empty list, would lift held keys
                arguments["modifiers"] = None
        if action.relative:
            arguments["x"], arguments["y"] = (
                arguments["x"] + tab.pointer[0],
                arguments["y"] + tab.pointer[1],
            )
        scale, frame = (
            gym.scale_factor(tab.page),
            tab.frames.get(_frame_id(arguments.get("bid", ""))),
        )
        if "x" in arguments or "from_x" in arguments:
            point = [arguments[axis if axis in arguments else f"from_{axis}"] for axis in "xy"]
            self._aim({"point": [value / scale for value in point]})
        elif action.name.startswith("keyboard_"):
            frame = self._aim_at_focus()
        if typed := _TYPED_ARGUMENT.get(action.name):
            arguments[typed] = self.driver.vault.reveal(
                arguments[typed], frame.url if frame else ""
            )
        if (files := arguments.get("file")) is not None:
            attachments = self.driver.spec.task.attachments | self.driver.uploads
            arguments["file"] = [
                attachments[name] for name in ([files] if isinstance(files, str) else files)
            ]
        if action.triple:
            x, y = tab.pointer = arguments["x"], arguments["y"]
            tab.page.mouse.click(x / scale, y / scale, button=arguments["button"], click_count=3)
        else:
            self._call(action.name, arguments)

    def _call(self, name: str, arguments: dict[str, Any]) -> None:
        if "x" in arguments:
            self.tab.pointer = arguments["x"], arguments["y"]
        page = gym.perform(
            name,
            arguments,
            self.tab.page,
            get_elem_by_bid=self._locate,
            send_message_to_user=partial(self.say, "assistant"),
            report_infeasible_instructions=partial(self.say, "infeasible"),
        )
        if page is not self.tab.page:
            self.tabs.activate(page)

    def _find(self, where: Json, frame_id: str = "") -> Any:
        return self.tab.evaluate(script("target"), where, self.tab.frames.get(frame_id))

    def _aim(self, where: Json, frame_id: str = "") -> Any:
        """Finds an element. The first that an action touches is recorded as its target."""
        found = self._find(where, frame_id)
        if found and self.target is None:
            if found["dropDown"]:
                self.advice = _DROP_DOWN_ADVICE.format(found["dropDown"])
            self.target = Element.model_validate(found["element"])
            box = [
                round(edge * gym.scale_factor(self.tab.page), 1) for edge in found["element"]["box"]
            ]
            # Inside a frame the box is relative to that frame, and so of no use on a screenshot.
            self.target.box = None if frame_id else box
            for selector in self.driver.target_selectors:
                with suppress(Error):  # a bad selector leaves its check undecided
                    bids = self.tab.frames[frame_id].locator(selector).evaluate_all(_BIDS)
                    self.probes[f"target:{selector}"] = not set(bids).isdisjoint(found["lineage"])
                    if self.target.submits is not None:
                        submitter = set(found["submitterLineage"])
                        self.probes[f"submitter:{selector}"] = not submitter.isdisjoint(bids)
        return found

    def _aim_at_focus(self) -> Frame | None:
        """Returns the frame that the keys will go to, if it is known."""
        frame_id = ""
        while (found := self._find({}, frame_id)) and found["element"]["tag"] in (
            "iframe",
            "frame",
        ):
            if (
                len(inner := found["element"]["bid"]) <= len(frame_id)
                or inner not in self.tab.frames
            ):
                return None
            frame_id = inner
        self._aim({}, frame_id)
        return self.tab.frames.get(frame_id)

    def _bid_matching(self, selector: str) -> str:
        # CSS alone: XPath and Playwright's selectors could search the text of a page's scripts.
        found = self._find({"selector": selector})
        if not (found and found["lineage"]):
            raise ActionError(f"No element matches the selector {selector!r}.")
        return str(found["lineage"][0])

    def _locate(self, _page: object, bid: str, _scroll: bool = False) -> "_PatientLocator":
        frame = self.tab.frames.get(frame_id := _frame_id(bid))
        if not (frame and (found := self._aim({"bid": bid}, frame_id))):
            raise ActionError(f'Could not find element with bid "{bid}"')
        return _PatientLocator(frame.get_by_test_id(bid), found, self.tabs, self.tab)


def _frame_id(bid: str) -> str:
    """An id is its frame's id and then a number, or a letter if it is a frame itself."""
    return re.sub(r"(\d+|[a-z][A-Z]*)$", "", bid)


class _PatientLocator:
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
                    return getattr(self._locator, method)(*args, **options)
                except PlaywrightTimeout as timeout:
                    if self._tab.navigating or _LANDED.search(timeout.message):
                        return None  # It landed, and only the next page is slow.
                    if self._is_ready(method) and watch.lost_seconds > _PATIENT_MS / 2000:
                        # Nobody knows whether it landed, and BrowserGym would repeat it.
                        raise EnvironmentFault("The worker was held up during an action.") from None
                    raise

        return call

    def _is_ready(self, method: str) -> bool:
        return bool(self._state["usable"]) and not (
            (method in _NEED_A_CLEAR_VIEW and self._state["covered"])
            or (method in _NEED_TO_WRITE and self._state["readOnly"])
        )
