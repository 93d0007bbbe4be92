"""Reads a page for an observation, from one snapshot of it."""

from collections.abc import Set
from functools import partial

from green_service.browser.compat import browsergym
from green_service.browser.engine.cdp import CdpError, Json
from green_service.browser.native import sight
from green_service.browser.native.boxes import Box
from green_service.browser.native.html import pruned_html
from green_service.browser.native.nodes import Node
from green_service.browser.native.page import LivePage
from green_service.browser.native.secrets import screenshot_without_secrets
from green_service.browser.native.tree import EXTRA_STATES, Row, as_axtree, build_rows
from green_service.browser.page_engine import GEOMETRY_CHANNELS, Reading
from green_service.browser.vault import Vault
from green_service.records.worker_messages import View
from webassay.protocol import Channel, Viewport
from webassay.text import encodable

_SMALLEST_MARK = 20
"""In square pixels. BrowserGym draws no mark on anything smaller."""


def read_page(page: LivePage, channels: Set[Channel], vault: Vault) -> Reading:
    """Reads what the channels need, and leaves the page as it was."""
    earlier = page.snapshot if page.has_snapshot else None
    snapshot = page.refresh(geometry="raw" in channels)
    if earlier:
        earlier.unlink()
    scale = browsergym.scale_factor(page.tab.page)
    focused = snapshot.by_key.get(page.focused_key() or 0)
    rows = build_rows(page, focused)
    if page.has_navigated:
        raise CdpError("The page navigated while it was being read")

    axtree = as_axtree(rows)
    vault.hide_in_tree(axtree)
    view = View(
        axtree_txt=encodable(browsergym.axtree_text(axtree, EXTRA_STATES, is_pruned=True)),
        focused_element_bid=_listed_id(focused, rows),
        viewport=_viewport(page, scale),
        viewport_bids=_ids_in_the_middle(rows, page.screen),
        viewport_position=_position_in_text(rows, page.screen),
    )
    screenshot = partial(screenshot_without_secrets, page, vault.redactor, scale)
    reading = Reading(view, snapshot.title, axtree, screenshot)
    if channels & {"html", "raw"}:
        reading.dom = snapshot.annotated_dom()
        vault.hide_in_snapshot(reading.dom)
    if "html" in channels:
        operable = {row.bid for row in rows if row.is_operable}
        view.pruned_html = encodable(pruned_html(reading.dom, operable))
    if channels & GEOMETRY_CHANNELS:
        reading.properties = _element_properties(page, rows, scale)
    return reading


def _listed_id(node: Node | None, rows: list[Row]) -> str:
    """Returns the id of the row that stands for the node. The page as a whole has none."""
    if node is None or node.tag in ("body", "html"):
        return ""
    listed = {row.bid for row in rows if row.bid}
    return next((outer.bid for outer in node.lineage() if outer.bid in listed), "")


def _viewport(page: LivePage, scale: float) -> Viewport:
    table = page.snapshot.dom["documents"][0]
    screen = page.screen
    sizes = {
        "width": screen.width,
        "height": screen.height,
        "scroll_x": table.get("scrollOffsetX", 0),
        "scroll_y": table.get("scrollOffsetY", 0),
        "page_width": max(table.get("contentWidth", 0), screen.width),
        "page_height": max(table.get("contentHeight", 0), screen.height),
    }
    return Viewport(**{name: round(size * scale) for name, size in sizes.items()})


def _ids_in_the_middle(rows: list[Row], screen: Box) -> list[str]:
    """Returns the ids of a few small rows on screen, nearest its middle first."""
    distances = {}
    for row in rows:
        box = row.node.box if row.bid and row.node.is_level_with(screen) else None
        if box is None or box.height >= screen.height:
            continue
        if sight.visible_box(row.node, screen) and not _stays_in_place(row.node):
            distances[row.bid] = abs(box.centre[1] - screen.centre[1])
    return sorted(distances, key=distances.__getitem__)[:10]


def _stays_in_place(node: Node) -> bool:
    """Returns whether it is in a bar that stays on screen, and so says nothing of the scrolling."""
    for outer in node.lineage():
        if outer.style and "auto" in outer.style.overflow and outer.tag not in ("html", "body"):
            return False
        if outer.style and outer.style.position in ("fixed", "sticky"):
            return True
    return False


def _position_in_text(rows: list[Row], screen: Box) -> float:
    """Returns the share of the page's text that comes before the middle of the screen."""
    middle = screen.centre[1]
    before = 0.0
    total = 0
    for row in rows:
        length = len(row.meaning.name)
        if length and (bounds := row.node.bounds):
            total += length
            above = middle - bounds[1] - row.node.document.origin[1]
            if above > 0:
                before += length * min(above / max(bounds[3], 1), 1)
    return before / max(total, 1)


def _element_properties(page: LivePage, rows: list[Row], scale: float) -> Json:
    """Returns each element's box, visibility and mark, by id, as BrowserGym does."""
    operable = {row.node: row for row in rows if row.is_operable}
    properties = {}
    for node in page.snapshot.by_key.values():
        if not node.is_element:
            continue
        row = operable.get(node)
        shown = node
        if row:  # A concealed control is marked where a person would click for it.
            shown = next((s for s in sight.surfaces(node) if not sight.is_concealed(s)), node)
        box = shown.box
        visible = sight.visible_box(shown, page.screen) if box else None
        is_markable = visible is not None and visible.area >= _SMALLEST_MARK
        properties[node.bid] = {
            "visibility": round(visible.area / box.area, 2) if box and visible else 0.0,
            "bbox": box and [side * scale for side in (box.left, box.top, box.width, box.height)],
            "clickable": row is not None,
            "set_of_marks": bool(row and is_markable and "covered" not in row.meaning.states),
        }
    return properties
