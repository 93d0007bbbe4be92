"""Finds the parts of a page that scroll, and the ways in which each can still go."""

from collections.abc import Iterable

from green_service.browser.native.nodes import Node
from green_service.browser.native.page import LivePage
from green_service.browser.scripts import script

_MAX_PANELS = 300


def scroll_directions(page: LivePage, nodes: Iterable[Node]) -> dict[Node, list[str]]:
    """Returns, for those of the nodes that can scroll, any of up, down, left and right.

    A frame's `<html>` stands for the frame.
    """
    candidates = [node for node in nodes if _may_scroll(node)]
    candidates.sort(key=lambda node: node.box.distance_to(page.screen.centre) if node.box else 0)
    del candidates[_MAX_PANELS:]
    answers = page.call_on_each(candidates, script("native/scroll_directions"))
    return {node: ways for node, ways in zip(candidates, answers, strict=True) if ways}


def _may_scroll(node: Node) -> bool:
    if not (node.is_element and node.style):
        return False
    overflow = node.style.overflow
    if overflow == "visible":
        return node.tag == "html"
    # A virtual list or an editor hides its overflow, and moves its content by script.
    return (
        node.tag == "html" or "auto" in overflow or "scroll" in overflow or "wheel" in node.events
    )
