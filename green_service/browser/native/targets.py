"""Records the element that an action reached, and which of the checks' selectors it matches."""

import json
from contextlib import suppress

from playwright.sync_api import Error, FrameLocator, Locator, Page
from pydantic import JsonValue

from green_service.browser.engine.chromium import PATH_ENGINE
from green_service.browser.native.nodes import DOCUMENT, Node
from green_service.browser.native.page import LivePage
from green_service.browser.scripts import script
from green_service.records.episode import Element

_MATCHES_IN_ITS_ROOT = "(element, css) => Element.prototype.closest.call(element, css) !== null"


def describe(page: LivePage, node: Node, scale: float) -> Element:
    """Returns the record of an element, with its box in the screenshot's pixels."""
    element = Element.model_validate(page.call(node, script("describe")) | {"bid": node.bid})
    element.box = None
    # The script's own box is relative to the element's frame.
    for box in page.boxes_of(node)[:1]:
        sides = (box.left, box.top, box.width, box.height)
        element.box = [round(side * scale, 1) for side in sides]
    return element


def selector_probes(
    page: LivePage, touched: list[Node], selectors: list[str], *, can_submit: bool
) -> dict[str, JsonValue]:
    """Returns the `target:` and `submitter:` probes. The first node touched is the target."""
    probes: dict[str, JsonValue] = {}
    submitter = page.pick(touched[0], script("submitter")) if can_submit and selectors else None
    for selector in selectors:
        with suppress(Error):  # A bad selector leaves its check undecided.
            probes[f"target:{selector}"] = any(_is_on(page, node, selector) for node in touched)
            if can_submit:
                is_submitter = submitter is not None and _is_on(page, submitter, selector)
                probes[f"submitter:{selector}"] = is_submitter
    return probes


def _is_on(page: LivePage, node: Node, selector: str) -> bool:
    """Returns whether the selector matches the node, or an element round it in its frame."""
    frame = _frame_of(page, node)
    if frame.locator(selector).and_(_lineage(page, node, frame)).count():
        return True
    # Playwright cannot look into a closed shadow root, where only plain CSS can be tried.
    return page.call_on_each([node], _MATCHES_IN_ITS_ROOT, selector) == [True]


def _frame_of(page: LivePage, node: Node) -> Page | FrameLocator:
    """Returns Playwright's way into the frame that holds the node."""
    holder = next(outer.parent for outer in node.ancestors() if outer.tag == DOCUMENT)
    if holder is None:
        return page.tab.page
    return _lineage(page, holder, _frame_of(page, holder)).last.content_frame


def _lineage(page: LivePage, node: Node, frame: Page | FrameLocator) -> Locator:
    """Returns a locator that matches the node and each element round it."""
    path = page.call(node, script("native/path"))
    return frame.locator(f"{PATH_ENGINE}={json.dumps(path)}")
