"""Finds where an image map's areas are. They have no boxes of their own."""

import re

from green_service.browser.native.boxes import Box
from green_service.browser.native.nodes import Node
from green_service.browser.native.page import LivePage

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def picture_of(page: LivePage, area: Node) -> Node | None:
    """Returns the first drawn image that uses the area's map."""
    maps = (outer for outer in area.ancestors() if outer.tag == "map")
    names = [f"#{each.attributes.get('name') or each.attributes.get('id')}" for each in maps]
    for node in page.snapshot.by_key.values():
        if (
            node.bounds
            and node.document is area.document
            and node.attributes.get("usemap") in names
        ):
            return node
    return None


def box_on(picture: Box, area: Node) -> Box:
    """Returns the box round the area, on an image that is at this place."""
    numbers = [float(number) for number in _NUMBER.findall(area.attributes.get("coords", ""))]
    if area.attributes.get("shape", "").lower().startswith("circ") and len(numbers) >= 3:
        x, y, radius = numbers[:3]
        numbers = [x - radius, y - radius, x + radius, y + radius]
    if len(numbers) < 4:  # It is the map's default area, which is all that no other takes.
        return picture
    left, top, right, bottom = Box.around(numbers)
    return Box(picture.left + left, picture.top + top, picture.left + right, picture.top + bottom)
