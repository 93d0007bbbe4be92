"""Reads a page into a View, taking only the parts that were asked for."""

import base64
import io
import json
import re
from collections.abc import Set
from contextlib import suppress
from functools import partial
from typing import Any

import numpy
from PIL import Image
from playwright.sync_api import Error, Frame

from green_service.browser.compat import browsergym, fibers
from green_service.browser.engine.cdp import CdpError, Json
from green_service.browser.engine.tab import Tab
from green_service.browser.vault import Vault
from green_service.records.worker_messages import View
from webassay.clock import running_timeout
from webassay.protocol import Channel
from webassay.text import encodable

_SCREENSHOT_SECONDS = 20
_BID_AND_SANDBOX = "e => ['bid', 'sandbox'].map(a => e.getAttribute(a))"
_UNUSED_AX_KEYS = ("chromeRole", "ignoredReasons")


def capture(tab: Tab, channels: Set[Channel], goal_object: list[Json], vault: Vault) -> View:
    """Gives the page's elements their ids, and reads the channels, with secrets hidden."""
    page = tab.page
    geometry = bool(channels & {"som", "raw"})
    needs_dom = geometry or "html" in channels
    send = partial(_send, tab)
    tab.count_nodes()  # Marking is a script too, and the page's size says how long it may take.
    tab.frames = {}
    try:
        _mark(tab, page.main_frame, "", geometry)
        axtree = browsergym.extract_axtree(send)
        dom = browsergym.extract_dom(send, geometry=geometry) if needs_dom else {}
    finally:
        facts = _unmark(tab)
    if not facts["marked"]:
        raise CdpError("The page navigated while it was being read")

    shown_secrets = vault.hide_in_tree(axtree)
    if dom:
        vault.hide_in_snapshot(dom)
    # A popup with no address has no document yet, and would never give its title.
    pages = [other for other in page.context.pages if other.url or other is page]
    view = View(
        url=page.url,
        open_pages_urls=[other.url for other in pages],
        open_pages_titles=[encodable(facts["title"] if p is page else p.title()) for p in pages],
        active_page_index=pages.index(page),
        focused_element_bid=facts["focused"],
        viewport_bids=facts["middle"],
        viewport_position=facts["position"],
        axtree_txt=encodable(browsergym.axtree_text(axtree)),
    )
    view.unlisted_controls = _unlisted(vault.redactor.hide_in(facts["controls"]), view.axtree_txt)
    if "html" in channels:
        dom["strings"] = [encodable(string) for string in dom["strings"]]
        view.pruned_html = browsergym.html_text(dom)
    properties = browsergym.element_properties(dom, page) if geometry else {}
    if channels & {"screenshot", "som"}:
        vault.mask(tab, shown_secrets)
        view.screenshot = _screenshot(tab, browsergym.scale_factor(page))
    if "som" in channels and view.screenshot:
        view.som = _with_marks(view.screenshot, properties)
    if "raw" in channels:
        view.raw = _raw(axtree, dom, properties, goal_object)
    return view


def capture_untouched(tab: Tab, channels: Set[Channel], vault: Vault) -> View:
    """Reads the tree and a screenshot without changing the page, which a CDP client is using."""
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
        view.screenshot = _screenshot(tab, scale=1, seconds=2)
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
    tab.is_being_read = True
    try:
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
    finally:
        tab.is_being_read = False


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


def _screenshot(tab: Tab, scale: float, seconds: float = _SCREENSHOT_SECONDS) -> bytes | None:
    """Takes a screenshot as BrowserGym does, but leaves it as a PNG.

    Returns None if the page draws nothing in time.
    """
    viewport = tab.page.viewport_size

    def draw_at(factor: float) -> None:
        if scale != 1 and viewport:
            metrics = {**viewport, "deviceScaleFactor": factor, "mobile": False}
            tab.send("Emulation.setDeviceMetricsOverride", metrics)

    async def take() -> Json:
        async with running_timeout(seconds):
            return await fibers.spawn(tab.send, "Page.captureScreenshot", {"format": "png"})

    draw_at(scale)
    try:
        return base64.b64decode(fibers.wait(take())["data"])
    except TimeoutError:  # A page that is still waiting for its styles has never been painted.
        return None
    finally:
        draw_at(1)


def _with_marks(png: bytes, properties: Json) -> bytes:
    marked = browsergym.draw_marks(
        numpy.array(Image.open(io.BytesIO(png)).convert("RGB")), properties
    )
    file = io.BytesIO()
    Image.fromarray(marked).save(file, "PNG")
    return file.getvalue()


def _raw(axtree: Json, dom: Json, properties: Json, goal_object: list[Json]) -> bytes:
    """Returns BrowserGym's own observation objects as JSON, for the `raw` channel."""
    # Most of a tree's size is text boxes and the provenance of names, which no flattening reads.
    nodes = [node for node in axtree["nodes"] if node["role"]["value"] != "InlineTextBox"]
    for node in nodes:
        node.get("name", {}).pop("sources", None)
        for key in _UNUSED_AX_KEYS:
            node.pop(key, None)
    raw = {
        "axtree_object": {"nodes": nodes},
        "dom_object": _without_scripts(dom),
        "extra_element_properties": properties,
        "goal_object": goal_object,
    }
    return json.dumps(raw, separators=(",", ":")).encode()


def _without_scripts(dom: Json) -> Json:
    """Blanks the text of a snapshot's scripts, which can hold scoring rules and answers."""
    strings = dom["strings"]
    for document in dom["documents"]:
        nodes = document["nodes"]
        for parent, text in zip(nodes["parentIndex"], nodes["nodeValue"], strict=True):
            if text >= 0 and parent >= 0 and strings[nodes["nodeName"][parent]].upper() == "SCRIPT":
                strings[text] = ""
    return dom
