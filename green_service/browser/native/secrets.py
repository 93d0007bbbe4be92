"""Keeps secrets out of a screenshot by painting over them, which leaves the page as it is."""

from green_service.browser.native.boxes import Box
from green_service.browser.native.nodes import Node
from green_service.browser.native.page import LivePage
from green_service.browser.read.screenshots import blacked_out, take_screenshot
from webassay.redaction import Redactor

_MARGIN = 2
_DRAWN_ATTRIBUTES = ("placeholder", "alt", "label")


def screenshot_without_secrets(page: LivePage, redactor: Redactor, scale: float) -> bytes | None:
    """Takes a screenshot, and blacks out each text and field that shows a secret."""
    showing = _nodes_showing_secrets(page, redactor) if redactor else []
    png = take_screenshot(page.tab, scale)
    if not (png and showing):
        return png
    # A node may have moved since the snapshot, so it is covered where it was and where it is.
    boxes = [node.box for node in showing if node.box]
    boxes += [box for node in showing for box in page.boxes_of(node)]
    return blacked_out(png, [_area(box, scale) for box in boxes])


def _nodes_showing_secrets(page: LivePage, redactor: Redactor) -> list[Node]:
    showing = []
    for node in page.snapshot.by_key.values():
        if not node.is_element:
            continue
        drawn = [node.attributes.get(name, "") for name in _DRAWN_ATTRIBUTES]
        if node.value and node.input_type != "password":
            drawn.append(node.value)
        if any(text and redactor.found_in(text) for text in drawn):
            showing.append(node)
        texts = [child for child in node.children if child.text]
        if texts and redactor.found_in("".join(text.text for text in texts)):
            # An option has no box. Its list draws it.
            lists = [outer for outer in node.ancestors() if outer.tag == "select"]
            showing += lists or texts
    return [node for node in showing if node.bounds]


def _area(box: Box, scale: float) -> tuple[float, float, float, float]:
    return (
        box.left * scale - _MARGIN,
        box.top * scale - _MARGIN,
        box.right * scale + _MARGIN,
        box.bottom * scale + _MARGIN,
    )
