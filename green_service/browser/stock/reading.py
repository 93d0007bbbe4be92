"""Marks a page with BrowserGym's script, and reads it with BrowserGym's extractors."""

import re
from collections.abc import Set
from contextlib import suppress
from functools import partial
from typing import Any

from playwright.sync_api import Error, Frame

from green_service.browser.compat import browsergym
from green_service.browser.engine.cdp import CdpError, Json
from green_service.browser.engine.tab import Tab
from green_service.browser.page_engine import GEOMETRY_CHANNELS, Reading
from green_service.browser.read.screenshots import take_screenshot
from green_service.browser.vault import Vault
from green_service.records.worker_messages import View
from webassay.protocol import Channel
from webassay.text import encodable

_BID_AND_SANDBOX = "e => ['bid', 'sandbox'].map(a => e.getAttribute(a))"


def read_page(tab: Tab, channels: Set[Channel], vault: Vault) -> Reading:
    """Writes an id into each of the page's elements, and reads what the channels need."""
    geometry = bool(channels & GEOMETRY_CHANNELS)
    send = partial(_send, tab)
    tab.frames = {}
    dom = {}
    try:
        _mark(tab, tab.page.main_frame, "", geometry)
        axtree = tab.process(lambda: browsergym.extract_axtree(send))
        if geometry or "html" in channels:
            dom = tab.process(lambda: browsergym.extract_dom(send, geometry=geometry))
    finally:
        facts = _unmark(tab)
    if not facts["marked"]:
        raise CdpError("The page navigated while it was being read")
    return tab.process(lambda: _flatten(tab, axtree, dom, facts, channels, vault))


def _flatten(
    tab: Tab, axtree: Json, dom: Json, facts: Json, channels: Set[Channel], vault: Vault
) -> Reading:
    """Hides the secrets in what was extracted, and turns it into the agent's texts."""
    page = tab.page
    shown_secrets = vault.hide_in_tree(axtree)
    if dom:
        vault.hide_in_snapshot(dom)
    view = View(
        focused_element_bid=facts["focused"],
        viewport_bids=facts["middle"],
        viewport_position=facts["position"],
        axtree_txt=encodable(browsergym.axtree_text(axtree)),
    )
    view.unlisted_controls = _unlisted(vault.redactor.hide_in(facts["controls"]), view.axtree_txt)
    if "html" in channels:
        dom["strings"] = [encodable(string) for string in dom["strings"]]
        view.pruned_html = browsergym.html_text(dom)
    properties = browsergym.element_properties(dom, page) if channels & GEOMETRY_CHANNELS else {}

    def screenshot() -> bytes | None:
        vault.mask(tab, shown_secrets)
        return take_screenshot(tab, browsergym.scale_factor(page))

    return Reading(view, facts["title"], axtree, screenshot, dom, properties)


def read_unmarked(tab: Tab, channels: Set[Channel], vault: Vault) -> View:
    """Reads the tree and a screenshot without marking the page, which a CDP client is using."""
    axtree = browsergym.extract_axtree(partial(_send, tab))
    shown_secrets = vault.hide_in_tree(axtree)
    view = View(
        url=tab.page.url,
        open_pages_urls=[page.url for page in tab.page.context.pages],
        axtree_txt=encodable(browsergym.axtree_text(axtree)),
    )
    if "screenshot" in channels:
        vault.mask(tab, shown_secrets)
        # The wait is short, since a screenshot that a navigation overtakes is never answered.
        view.screenshot = take_screenshot(tab, scale=1, seconds=2)
    return view


def _unlisted(controls: list[list[str]], tree_text: str) -> list[str]:
    """Returns a line for each of the clickable elements that has no row in the tree."""
    listed = set(re.findall(r"(?m)^\t*\[(\w+)\] ", tree_text)) if controls else set()
    return [
        encodable(f"[{bid}] {name!r} in {around!r}")
        for bid, name, around in controls
        if bid not in listed
    ]


def _send(tab: Tab, method: str, params: Json) -> Json:
    """Sends a DevTools command for one of BrowserGym's extractors."""
    try:
        with tab.being_read():
            return tab.send(method, params)
    except CdpError:
        # A frame that vanished since it was listed is left out.
        if method == "DOM.describeNode":
            return {}
        if params.get("frameId", tab.main_frame_id) != tab.main_frame_id:
            frame = params["frameId"]
            empty = {"nodeId": frame, "frameId": frame, "role": {"value": "none"}, "childIds": []}
            return {"nodes": [empty]}
        raise


def _mark(tab: Tab, frame: Frame, prefix: str, geometry: bool) -> None:
    """Gives an id to each element of the frame, and of the frames inside it."""
    tab.frames[prefix] = frame
    tab.evaluate(browsergym.MARK_SCRIPT, {"prefix": prefix, "geometry": geometry}, frame)
    for child in frame.child_frames:
        with suppress(Error):  # The frame went away.
            # Evaluating in a frame with no document yet, such as a lazy one, would never return.
            if child.url and not child.is_detached():
                element = child.frame_element()
                bid, sandbox = element.evaluate(_BID_AND_SANDBOX)
                element.dispose()
                if bid and bid.isalpha() and (sandbox is None or "allow-scripts" in sandbox):
                    _mark(tab, child, bid, geometry)


def _unmark(tab: Tab) -> Any:
    """Cleans up after marking, and returns the facts that `facts.js` reads, over all frames."""
    facts = {"": tab.evaluate(browsergym.UNMARK_SCRIPT)}
    for prefix, frame in tab.frames.items():
        if prefix:
            with suppress(Error):  # The frame went away.
                facts[prefix] = frame.evaluate(browsergym.UNMARK_SCRIPT)
    # A frame's id is the prefix of its elements' ids, so the focus leads down through the frames.
    focused = facts[""]["focused"]
    for _ in facts:  # Not `while`: a page could forge ids that lead in a circle.
        if focused and focused in facts:
            focused = facts[focused]["focused"]
    controls = [control for of_frame in facts.values() for control in of_frame["controls"]]
    return facts[""] | {"focused": focused, "controls": controls}
