"""Finds the elements that a page has thrown away and drawn again, just as they were.

Many applications rebuild the whole page after each change, or when a notice times out. A person
sees the same page, so an id that the agent has just been shown should still work.
"""

from collections.abc import Iterator
from itertools import zip_longest

from green_service.browser.native.nodes import FRAME_TAGS, Node
from green_service.browser.native.snapshot import Snapshot

_IDENTIFYING = (
    *("id", "name", "type", "href", "src", "alt", "title", "aria-label"),
    *("value", "for", "action", "data-", "on"),
)
"""How the attributes begin that say which thing an element is, and not what state it is in."""


def redrawn_elements(before: Snapshot, now: Snapshot) -> Iterator[tuple[Node, Node]]:
    """Yields each element that has gone, with the one that has been drawn in its place.

    All of the part that was replaced must match. So when a list loses a row, the Delete button of
    the next row is never taken for that row's.
    """
    parents = {node.parent for key, node in now.by_key.items() if key not in before.by_key}
    for parent in parents:
        if parent and parent.key in before.by_key:
            was_there = before.by_key[parent.key].children
            gone = [child for child in was_there if child.key not in now.by_key]
            drawn = [child for child in parent.children if child.key not in before.by_key]
            yield from _matched(gone, drawn, before, now)


def _matched(
    gone: list[Node], drawn: list[Node], before: Snapshot, now: Snapshot
) -> list[tuple[Node, Node]]:
    """Returns the elements of two parts in pairs, or none if the parts differ anywhere."""
    pairs = []
    for was, node in zip_longest(_with_descendants(gone), _with_descendants(drawn)):
        if was is None or node is None or node.tag in FRAME_TAGS:
            return []
        if _identity(was) != _identity(node):
            return []
        # An element that was only moved into the new part keeps its own id.
        if node.is_element and was.key not in now.by_key and node.key not in before.by_key:
            pairs.append((was, node))
    return pairs


def _with_descendants(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from node.descendants()


def _identity(node: Node) -> tuple[str, str, int, dict[str, str]]:
    named = {key: value for key, value in node.attributes.items() if key.startswith(_IDENTIFYING)}
    return node.tag, node.text, len(node.children), named
