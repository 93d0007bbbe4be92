"""Works out what a person can see of an element, and where a click on it would have to land."""

from collections.abc import Sequence
from itertools import islice
from math import inf

from green_service.browser.native.boxes import Box, Point
from green_service.browser.native.nodes import DOCUMENT, TEXT, Node
from green_service.browser.native.page import LivePage

_SMALLEST_SIDE = 3
"""Pages hide a control from sight, and keep it for screen readers, by making it smaller than this."""
_CLIPPED_AWAY = (
    "rect(0px, 0px, 0px, 0px)",
    "rect(1px, 1px, 1px, 1px)",
    "inset(50%)",
    "inset(100%)",
)
_LEGIBLE_SHARE = 0.95
_WIDGET_DEPTH = 3
"""How many levels above a hidden field the widget that stands for it may begin."""


def visible_box(node: Node, screen: Box) -> Box | None:
    """Returns the part of the node that was on screen, and not cut off by a panel round it."""
    box = node.box
    box = box.overlap(screen) if box else None
    position = node.style.position if node.style else "static"
    for ancestor in node.ancestors():
        if box is None:
            break
        style = ancestor.style
        if ancestor.tag == DOCUMENT:
            position = "static"  # Nothing escapes from its frame.
        if style is None or position == "fixed" or ancestor.tag in ("html", "body"):
            continue
        if position == "absolute" and style.position == "static":
            continue  # It is placed, and so cut off, by an ancestor further up.
        position = style.position
        if style.overflow != "visible" and (panel := ancestor.box):
            box = box.overlap(panel)
    return box


def is_legible(text: Node) -> bool:
    """Returns whether a person could read all of the text, at most by scrolling the page."""
    box = text.box
    shown = visible_box(text, Box(0, -inf, inf, inf))
    if box is None or shown is None or shown.area < box.area * _LEGIBLE_SHARE:
        return False
    return not any(outer.style and outer.style.opacity == "0" for outer in text.ancestors())


def is_concealed(node: Node) -> bool:
    """Returns whether the page keeps the element out of sight, to draw something in its place."""
    box = node.box
    if box is None or node.style is None or min(box.width, box.height) < _SMALLEST_SIDE:
        return True
    is_transparent = node.style.opacity == "0" or node.style.visibility != "visible"
    # Some libraries hide a field by clipping a wrapper round it.
    wrappers = islice(node.ancestors(), 1) if node.is_field else ()
    is_clipped = any(map(_is_clipped_away, [node, *wrappers]))
    return is_transparent or is_clipped or node.style.pointer_events == "none"


def _is_clipped_away(node: Node) -> bool:
    style = node.style
    return style is not None and (style.clip in _CLIPPED_AWAY or style.clip_path in _CLIPPED_AWAY)


def surfaces(node: Node) -> list[Node]:
    """Returns what a person could click to operate the element, starting with the best."""
    if not is_concealed(node):
        return [node, *node.labels]
    if node.is_field:
        if _has_label_to_click(node):
            return [node, *node.labels]
        return [node, *[part for part in _widget(node) if not is_concealed(part)][:1]]
    if node.box is None or node.box.area == 0:  # Only its children take up room.
        return [node, *islice((inner for inner in node.descendants() if inner.box), 5)]
    return [node]


def reaches(hit: Node, target: Node) -> bool:
    """Returns whether a click that lands on `hit` is a click on the target."""
    if hit.is_within(target):
        return True
    for label in target.labels:
        if hit.is_within(label):  # A link in a label takes the click for itself.
            return control_between(hit, label) is None
    if target.is_field:
        return _stands_in_for(hit, target)
    # An icon or a caption can let clicks through to the element that it is part of.
    lets_through = target.style is not None and target.style.pointer_events == "none"
    return lets_through and not target.is_control and target.is_within(hit)


def control_between(hit: Node, outer: Node | None) -> Node | None:
    """Returns the innermost control that holds `hit` and lies inside `outer`."""
    for node in hit.lineage():
        if node is outer or node.tag == DOCUMENT:
            break
        if node.is_control:
            return node
    return None


def only_wraps_controls(node: Node) -> bool:
    """Returns whether it holds a control, and no text apart from controls and their labels."""
    has_control = False
    pending = list(node.children)
    while pending:
        inner = pending.pop()
        if inner.is_control and inner.bounds:
            has_control = True
        elif inner.tag == TEXT and inner.bounds and any(map(str.isalnum, inner.text)):
            return False
        elif not (inner.labelled or inner.is_aria_hidden):
            pending += inner.children
    return has_control


def covered_among(page: LivePage, nodes: Sequence[Node]) -> set[Node]:
    """Returns those of the nodes that are on screen, but wholly under something else."""
    spots: dict[Node, list[Point]] = {}
    for node in nodes:
        shown = next((surface for surface in surfaces(node) if not is_concealed(surface)), None)
        if shown and (box := visible_box(shown, page.screen)):
            spots[node] = box.spots()
    # The centre settles it for nearly all. A few more spots are tried for the rest.
    for attempt in (0, 3, 4, 15, 20):
        if not spots:
            break
        keys = page.keys_at([points[attempt] for points in spots.values()])
        for node, key in zip(list(spots), keys, strict=True):
            hit = page.snapshot.by_key.get(key or 0)
            # An ancestor shows through the gaps of a link that wraps, or of a round button.
            if hit is None or reaches(hit, node) or node.is_within(hit):
                del spots[node]
    return set(spots)


def _has_label_to_click(field: Node) -> bool:
    return any(not is_concealed(label) for label in field.labels)


def _widget(field: Node) -> list[Node]:
    """Returns the few elements round a field that may be drawn as part of it, innermost first."""
    parts: list[Node] = []
    for ancestor in field.ancestors():
        if len(parts) == _WIDGET_DEPTH or ancestor.tag in ("body", "html", "form"):
            break
        if ancestor.box:
            parts.append(ancestor)
        elif field.box is None:  # It is hidden with all round it, as on a form's later page.
            break
    return parts


def _stands_in_for(hit: Node, field: Node) -> bool:
    """Returns whether `hit` is what a widget draws over its own field, as a code editor does."""
    widget = next((part for part in _widget(field) if hit.is_within(part)), None)
    if widget is None or control_between(hit, widget):
        return False
    lineage = hit.lineage()
    drawn = lineage[: lineage.index(widget)]
    if any(node.style and node.style.position == "fixed" for node in drawn):
        return False  # That is an overlay, which only happens to be the field's neighbour.
    is_decoration = any(node.is_aria_hidden for node in drawn)
    has_nothing_else = is_concealed(field) and not _has_label_to_click(field)
    return is_decoration or field.role == "combobox" or has_nothing_else
