"""Finds a spot at which a person could click an element, or says why there is none."""

import asyncio
from dataclasses import dataclass

from green_service.browser.compat import fibers
from green_service.browser.engine.cdp import Json
from green_service.browser.native import image_maps, sight
from green_service.browser.native.boxes import Box, Point
from green_service.browser.native.nodes import DOCUMENT, Node
from green_service.browser.native.page import LivePage
from green_service.browser.scripts import script
from webassay.errors import ActionError
from webassay.redaction import Redactor
from webassay.text import clip

_ROUNDS = 5
_PAUSE_SECONDS = 0.2
"""With `_ROUNDS`, a person's patience with a cover that fades, or a button that is about to work."""
_ALIGNMENTS = (None, "center", "start", "end")
"""Where to scroll an element, in turn, to get it clear of a fixed bar. None leaves it be."""
_SCROLL_TO = """(element, block) => Element.prototype.scrollIntoView.call(
  element, { block, inline: block === "center" ? block : "nearest", behavior: "instant" })"""


class ElementGone(ActionError):
    """The page has no element with the id that an action names."""


@dataclass(frozen=True)
class Aim:
    """A spot on the screen, and the element that is on top there."""

    point: Point
    hit: Node


class Aimer:
    """Aims at the elements of one page, and names them in messages for the agent."""

    def __init__(self, page: LivePage, redactor: Redactor) -> None:
        self._page = page
        self._redactor = redactor
        self._cover: Node | None = None
        """What was first seen in the way, during the present search."""

    def node(self, bid: str) -> Node:
        """Returns the element with this id. Raises ActionError if the page has none."""
        node = self._page.node_with(bid)
        if node is None:
            raise _gone(bid)
        return node

    def state(self, node: Node) -> Json:
        """Returns what scripts/native/state.js says of the element. Raises if it has gone."""
        [state] = self._page.call_on_each([node], script("native/state"))
        if state is None or state["isGone"] or self._page.has_navigated:
            raise _gone(node.bid)
        return dict(state)

    def aim(self, node: Node, *, hover: bool, must_work: bool = True) -> Aim:
        """Scrolls the element clear, and returns where to click it. Raises ActionError.

        With `hover` the mouse is moved there, and the spot is checked again afterwards, since a
        page can react to that. With `must_work` a disabled element is refused.
        """
        problem = ""
        for round_number in range(_ROUNDS):
            if round_number:
                fibers.wait(asyncio.sleep(_PAUSE_SECONDS))
            if self.state(node)["isDisabled"] and must_work:
                problem = f"{self.name(node)} is disabled."
                continue
            aim = self._search(node)
            if aim and hover:
                aim = self._hover(node, aim)
            if aim:
                return aim
            problem = self._why_not(node)
        raise ActionError(problem)

    def at(self, point: Point) -> Node | None:
        """Returns the element that is on top at a point."""
        [key] = self._page.keys_at([point])
        return _element_of(self._page.known(key))

    def is_in_view(self, node: Node) -> Aim | None:
        """Returns where to click the element, if that needs no scrolling."""
        return self._look(node, sight.surfaces(node))

    def scroll_to(self, node: Node, alignment: str = "center") -> None:
        """Scrolls each panel round the element, so that it comes into view."""
        if node.tag == "area":
            node = image_maps.picture_of(self._page, node) or node
        drawn = (surface for surface in sight.surfaces(node) if not sight.is_concealed(surface))
        self._page.call_on_each([_element_of(next(drawn, node)) or node], _SCROLL_TO, alignment)

    def name(self, node: Node) -> str:
        """Returns the element's id, kind and text. It tells no more than the screen does."""
        text = clip(self._redactor.hide(node.visible_text(only=sight.is_legible)), 80)
        kind = clip(node.role or node.tag, 30)
        return f"[{node.bid}] {kind} {text!r}" if text else f"[{node.bid}] {kind}"

    def _search(self, node: Node) -> Aim | None:
        self._cover = None
        self._bring_in_whole(node)
        for alignment in _ALIGNMENTS:
            if alignment:
                self.scroll_to(node, alignment)
            if aim := self.is_in_view(node):
                return aim
        return None

    def _bring_in_whole(self, node: Node) -> None:
        """Scrolls a list box wholly into view. Chromium would, between the halves of a double click."""
        if node.tag == "option":
            lists = [outer for outer in node.ancestors() if outer.tag == "select"]
            self._page.call_on_each(lists, _SCROLL_TO, "nearest")

    def _look(self, node: Node, surfaces: list[Node]) -> Aim | None:
        """Returns the best spot on the surfaces, as the page is scrolled now."""
        # A click on a card or a row is not meant for a button that happens to be on it.
        is_own_target = node.is_control or node.has_handler or not sight.only_wraps_controls(node)
        second_best = None
        for surface in surfaces:
            boxes = (box.overlap(self._page.screen) for box in self._boxes_of(surface))
            for spots in (box.spots() for box in boxes if box):
                for points in (spots[:1], spots[1:]):  # The centre is nearly always clear.
                    for aim in self._reaching(node, points):
                        if not (is_own_target and _inner_control(aim.hit, node)):
                            return aim
                        second_best = second_best or aim
        return second_best

    def _boxes_of(self, node: Node) -> list[Box]:
        if node.tag == "area" and (picture := image_maps.picture_of(self._page, node)):
            return [image_maps.box_on(box, node) for box in self._page.boxes_of(picture)]
        return self._page.boxes_of(node)

    def _reaching(self, node: Node, points: list[Point]) -> list[Aim]:
        """Returns the points at which a click would reach the element."""
        aims = []
        # The middle of a pixel is the same pixel for the test and for the mouse.
        points = [(int(x) + 0.5, int(y) + 0.5) for x, y in points]
        for point, key in zip(points, self._page.keys_at(points), strict=True):
            hit = self._page.known(key)
            target = self.node(node.bid)  # That may have taken a new snapshot.
            if hit and sight.reaches(hit, target):
                aims.append(Aim(point, _element_of(hit) or target))
            elif hit and not target.is_within(hit):
                self._cover = self._cover or _element_of(hit)
        return aims

    def _hover(self, node: Node, aim: Aim) -> Aim | None:
        self._page.tab.page.mouse.move(*aim.point)
        return next(iter(self._reaching(node, [aim.point])), None)

    def _why_not(self, node: Node) -> str:
        if self._cover is None:
            if node.style and node.style.pointer_events == "none":
                return f"{self.name(node)} takes no clicks: the page has switched them off."
            return f"{self.name(node)} is not visible. Open what hides it, or use another element."
        control = sight.control_between(self._cover, None)
        layer = _layer_of(self._cover, node)
        cover = self.name(control or layer)
        if control and control is not layer:
            cover += f" in {self.name(layer)}"
        return f"{self.name(node)} is covered by {cover}. Close that, or move it out of the way."


def receiver(aim: Aim, node: Node) -> Node:
    """Returns the element that a click really operates: the one aimed at, or a control in it."""
    return _inner_control(aim.hit, node) or node


def _inner_control(hit: Node, node: Node) -> Node | None:
    """Returns the control inside the element that holds `hit`, if there is one."""
    for outer in hit.lineage():
        if outer.key == node.key:  # The two may come from different snapshots.
            return sight.control_between(hit, outer)
    return None


def _layer_of(cover: Node, node: Node) -> Node:
    """Returns the whole dialog, bar or menu that a covering element is part of."""
    shared = {outer.key for outer in node.lineage()}
    layer = cover
    for outer in cover.lineage():
        if outer.key in shared:
            break
        if outer.style and outer.style.position in ("fixed", "absolute", "sticky"):
            layer = outer
    return layer


def _element_of(node: Node | None) -> Node | None:
    """Returns the node, or for a text or a pseudo-element, the element that it belongs to."""
    if node and node.tag == DOCUMENT:
        return next((child for child in node.children if child.is_element), None)
    return next((outer for outer in node.lineage() if outer.is_element), None) if node else None


def _gone(bid: str) -> ElementGone:
    return ElementGone(
        f'Could not find element with bid "{bid}". It is gone from the page, or never was there.'
    )
