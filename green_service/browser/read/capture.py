"""Reads a page into a View, taking only the parts that were asked for."""

import base64
import io
import json
import re
from collections.abc import Set
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy
from PIL import Image
from playwright.sync_api import Error, Frame

from green_service.browser.compat import browsergym as gym
from green_service.browser.compat import fibers
from green_service.browser.engine.cdp import CdpError, Json
from green_service.browser.engine.tab import Tab
from green_service.browser.scripts import script
from green_service.browser.vault import Vault
from green_service.records.worker_messages import View
from webassay.clock import running_timeout
from webassay.protocol import Channel
from webassay.text import encodable

_SCREENSHOT_SECONDS = 20
_UNUSED_AX_KEYS = ("chromeRole", "ignoredReasons")


def capture(tab: Tab, channels: Set[Channel], goal_object: list[Json], vault: Vault) -> View:
    page, geometry = tab.page, bool(channels & {"som", "raw"})
    send = partial(_send, tab)
    tab.count_nodes()  # Marking is a script too, and the page's size says how long it may take.
    tab.frames = {}
    try:
        _mark(tab, page.main_frame, "", geometry)
        axtree = gym.extract_axtree(send)
        dom = gym.extract_dom(send, geometry=geometry) if geometry or "html" in channels else {}
    finally:
        facts = _unmark(tab)
    if not facts["marked"]:
        raise CdpError("The page navigated while it was being read")

    shown_secrets = vault.hide_in_tree(axtree)
    if dom:
        vault.hide_in_snapshot(dom)
    pages = [other for other in page.context.pages if other.url or other is page]
    view = View(
        url=page.url,
        open_pages_urls=[other.url for other in pages],
        open_pages_titles=[encodable(facts["title"] if p is page else p.title()) for p in pages],
        active_page_index=pages.index(page),
        focused_element_bid=facts["focused"],
        viewport_bids=facts["middle"],
        viewport_position=facts["position"],
        axtree_txt=encodable(gym.axtree_text(axtree)),
    )
    listed = set(re.findall(r"(?m)^\t*\[(\w+)\] ", view.axtree_txt)) if facts["controls"] else set()
    view.unlisted_controls = [
        encodable(f"[{bid}] {name!r} in {around!r}")
        for bid, name, around in vault.redactor.hide_in(facts["controls"])
        if bid not in listed
    ]
    if "html" in channels:
        dom["strings"] = [encodable(string) for string in dom["strings"]]
        view.pruned_html = gym.html_text(dom)
    properties = gym.element_properties(dom, page) if geometry else {}
    if channels & {"screenshot", "som"}:
        vault.mask(tab, shown_secrets)
        view.screenshot = screenshot(tab, gym.scale_factor(page))
    if "som" in channels and view.screenshot:
        view.som = _with_marks(view.screenshot, properties)
    if "raw" in channels:
        view.raw = _raw(axtree, dom, properties, goal_object)
    return view


def glimpse(tab: Tab, channels: Set[Channel], vault: Vault) -> View:
    """Without marking or rescaling the page, which someone else is using."""
    axtree = gym.extract_axtree(partial(_send, tab))
    shown_secrets = vault.hide_in_tree(axtree)
    view = View(
        url=tab.page.url,
        open_pages_urls=[page.url for page in tab.page.context.pages],
        axtree_txt=encodable(gym.axtree_text(axtree)),
    )
    if "screenshot" in channels:
        vault.mask(tab, shown_secrets)
        # One that a navigation overtakes is never answered.
        view.screenshot = screenshot(tab, scale=1, seconds=2)
    return view


def _send(tab: Tab, method: str, params: Json) -> Json:
    tab.is_being_read = True
    try:
        return tab.send(method, params)
    except CdpError:
        # A frame that vanished since it was listed is left out.
        if method == "DOM.describeNode":
            return {}
        if params.get("frameId", tab.main_frame_id) != tab.main_frame_id:
            return {"nodes": [_vanished_frame(params["frameId"])]}
        raise
    finally:
        tab.is_being_read = False


def _vanished_frame(frame_id: str) -> Json:
    return {"nodeId": frame_id, "frameId": frame_id, "role": {"value": "none"}, "childIds": []}


@cache
def _around_browsergym(name: str) -> str:
    source = {"mark": gym.MARK_SOURCE, "unmark": gym.UNMARK_SOURCE}[name]
    return script(name).replace("BROWSERGYM_SCRIPT", source)


def _mark(tab: Tab, frame: Frame, prefix: str, geometry: bool) -> None:
    tab.frames[prefix] = frame
    tab.evaluate(_around_browsergym("mark"), {"prefix": prefix, "geometry": geometry}, frame)
    for child in frame.child_frames:
        with suppress(Error):  # the frame went away
            # Evaluating in a frame with no document yet, such as a lazy one, would never return.
            if child.url and not child.is_detached():
                element = child.frame_element()
                bid, sandbox = element.evaluate(
                    "e => ['bid', 'sandbox'].map(a => e.getAttribute(a))"
                )
                element.dispose()
                if bid and bid.isalpha() and (sandbox is None or "allow-scripts" in sandbox):
                    _mark(tab, child, bid, geometry)


def _unmark(tab: Tab) -> Any:
    facts = {"": tab.evaluate(_around_browsergym("unmark"))}
    for prefix, frame in tab.frames.items():
        if prefix:
            with suppress(Error):
                facts[prefix] = frame.evaluate(_around_browsergym("unmark"))
    # A frame's id is the prefix of its elements' ids, so the focus leads down through the frames.
    focused = facts[""]["focused"]
    for _ in facts:
        focused = facts[focused]["focused"] if focused and focused in facts else focused
    controls = [control for of_frame in facts.values() for control in of_frame["controls"]]
    return facts[""] | {"focused": focused, "controls": controls}


def screenshot(tab: Tab, scale: float, seconds: float = _SCREENSHOT_SECONDS) -> bytes | None:
    """As BrowserGym takes it, but left as PNG: it decodes the image to an array."""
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
    marked = gym.draw_marks(numpy.array(Image.open(io.BytesIO(png)).convert("RGB")), properties)
    Image.fromarray(marked).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _raw(axtree: Json, dom: Json, properties: Json, goal_object: list[Json]) -> bytes:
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
    """A page's scripts can hold its scoring rules and answers."""
    strings = dom["strings"]
    for document in dom["documents"]:
        nodes = document["nodes"]
        for parent, text in zip(nodes["parentIndex"], nodes["nodeValue"], strict=True):
            if text >= 0 and parent >= 0 and strings[nodes["nodeName"][parent]].upper() == "SCRIPT":
                strings[text] = ""
    return dom
