"""Reads a page into a View, taking only the parts that were asked for."""

import json
from collections.abc import Set

from green_service.browser.engine.cdp import Json
from green_service.browser.engine.tab import Tab
from green_service.browser.page_engine import PageEngine, Reading
from green_service.browser.read.screenshots import with_marks
from green_service.browser.vault import Vault
from green_service.records.worker_messages import View
from webassay.protocol import Channel
from webassay.text import encodable

_UNUSED_AX_KEYS = ("chromeRole", "ignoredReasons")


def capture(
    engine: PageEngine, tab: Tab, channels: Set[Channel], goal_object: list[Json], vault: Vault
) -> View:
    """Has the engine read the page, and adds the open tabs and the pictures."""
    tab.count_nodes()  # The page's size says how long reading it may take.
    reading = engine.read(tab, channels, vault)
    view = reading.view
    page = tab.page
    # A popup with no address has no document yet, and would never give its title.
    pages = [other for other in page.context.pages if other.url or other is page]
    view.url = page.url
    view.document = f"{tab.main_frame_id}/{tab.document_count}"
    view.open_pages_urls = [other.url for other in pages]
    view.open_pages_titles = [encodable(reading.title if p is page else p.title()) for p in pages]
    view.active_page_index = pages.index(page)
    if channels & {"screenshot", "som"}:
        view.screenshot = reading.screenshot()
    if "som" in channels and view.screenshot:
        view.som = with_marks(view.screenshot, reading.properties)
    if "raw" in channels:
        view.raw = _raw(reading, goal_object)
    return view


def _raw(reading: Reading, goal_object: list[Json]) -> bytes:
    """Returns BrowserGym's own observation objects as JSON, for the `raw` channel."""
    # Most of a tree's size is text boxes and the provenance of names, which no flattening reads.
    nodes = [node for node in reading.axtree["nodes"] if node["role"]["value"] != "InlineTextBox"]
    for node in nodes:
        node.get("name", {}).pop("sources", None)
        for key in _UNUSED_AX_KEYS:
            node.pop(key, None)
    raw = {
        "axtree_object": {"nodes": nodes},
        "dom_object": _without_scripts(reading.dom),
        "extra_element_properties": reading.properties,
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
