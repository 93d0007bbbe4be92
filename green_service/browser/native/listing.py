"""Chooses the nodes of a snapshot that belong in the tree: those that a person could come across."""

from dataclasses import dataclass, field

from green_service.browser.engine.cdp import Json
from green_service.browser.native import sight
from green_service.browser.native.nodes import TEXT, Node
from green_service.browser.native.page import LivePage

_MAX_HIDDEN_PARTS = 300
_LEAVES = ("input", "textarea", "option")
"""Their rows say all that there is to say of their content."""


@dataclass
class Listing:
    """The nodes that may get a row, in the order of the page."""

    nodes: list[Node] = field(default_factory=list)
    unannounced: set[Node] = field(default_factory=set)
    """Those that the page hides from screen readers, so that Chromium has no role for them."""


def list_nodes(page: LivePage) -> Listing:
    """Returns what is drawn, less what a modal dialog or the page itself has put out of reach."""
    drawn = _drawn_nodes(page)
    in_sight = _hidden_parts_in_sight(page, drawn)
    modals = _modal_dialogs(page)
    listing = Listing()
    pending = [page.snapshot.root]
    while pending:
        node = pending.pop()
        if node.attributes and "inert" in node.attributes:
            continue
        if node.attributes and node.is_aria_hidden:
            if node not in in_sight:
                continue
            listing.unannounced.add(node)
        elif node.parent in listing.unannounced:
            listing.unannounced.add(node)
        listing.nodes.append(node)
        if node in modals:
            pending.append(modals[node])
        elif node.children:
            children = [child for child in _open_children(node) if child in drawn]
            if node in listing.unannounced:
                children = _from_top_to_bottom(children)
            pending += reversed(children)
    return listing


def _drawn_nodes(page: LivePage) -> set[Node]:
    """Returns the nodes that have a box or hold one, and those that count as if they did."""
    drawn: set[Node] = set()
    for nodes in page.snapshot.by_document:
        for node in nodes:
            if node.bounds is None and not _is_worked_by_its_label(node):
                continue
            if node.tag in ("select", "canvas", "map"):  # What these hold has no boxes.
                drawn.update(n for n in node.descendants() if "hidden" not in n.attributes)
            # This stops at the frame, since one that is not drawn still lays its document out.
            holder: Node | None = node
            while holder and holder not in drawn and holder.document is node.document:
                drawn.add(holder)
                holder = holder.parent
    return drawn


def _is_worked_by_its_label(node: Node) -> bool:
    is_labelled = any(label.bounds for label in node.labels)
    return is_labelled and node.input_type in ("checkbox", "radio", "file")


def _open_children(node: Node) -> list[Node]:
    """Returns the node's children, less those that it has folded away."""
    if node.tag in _LEAVES or (node.style and node.style.content_visibility == "hidden"):
        return []
    if node.tag == "details" and "open" not in node.attributes:
        return [child for child in node.children if child.tag == "summary"]
    return node.children


def _from_top_to_bottom(nodes: list[Node]) -> list[Node]:
    """Sorts lines that are each placed by hand. An editor keeps them in the order it made them."""
    if all(node.style and node.style.position == "absolute" for node in nodes):
        return sorted(nodes, key=lambda node: node.bounds[1] if node.bounds else 0)
    return nodes


def _hidden_parts_in_sight(page: LivePage, drawn: set[Node]) -> set[Node]:
    """Returns the `aria-hidden` elements that are worth listing all the same.

    Pages use that attribute for what is behind a dialog, but also for an editor's text and for an
    icon that can be clicked.
    """
    in_sight = set()
    to_test = []
    for nodes in page.snapshot.by_document:
        for node in nodes:
            if not (node.attributes and node.is_aria_hidden and node in drawn):
                continue
            if sight.visible_box(node, page.screen) is None:
                if node.has_handler and not sight.is_concealed(node):
                    in_sight.add(node)
            elif not sight.is_concealed(node) and _is_more_than_decoration(node):
                to_test.append(node)
    to_test = to_test[:_MAX_HIDDEN_PARTS]
    return in_sight | (set(to_test) - sight.covered_among(page, to_test))


def _is_more_than_decoration(node: Node) -> bool:
    is_in_control = sight.control_between(node, None) not in (None, node)
    for inner in (node, *node.descendants()):
        has_words = inner.tag == TEXT and any(map(str.isalnum, inner.text))
        if inner.has_handler or inner.is_control or (has_words and not is_in_control):
            return True
    return False


def _modal_dialogs(page: LivePage) -> dict[Node, Node]:
    """Returns the modal `<dialog>` that blocks each document, for those that have one."""
    modals = {}
    for nodes in page.snapshot.by_document:
        if any(node.tag == "dialog" and "open" in node.attributes for node in nodes):
            bodies = [node for node in nodes if node.tag == "body"]
            for answer in page.accessibility_of(bodies[:1]):
                if dialog := page.snapshot.by_key.get(_blocking_key(answer or {})):
                    modals[nodes[0]] = dialog
    return modals


def _blocking_key(answer: Json) -> int:
    for reason in answer.get("ignoredReasons", []):
        if reason["name"] == "activeModalDialog":
            return int(reason["value"]["relatedNodes"][0]["backendDOMNodeId"])
    return 0
