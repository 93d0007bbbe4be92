"""Models one node of a page as it is drawn, and says what kind of thing it is."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from green_service.browser.native.boxes import Box, Point

TEXT = "#text"
DOCUMENT = "#document"
FRAME_TAGS = ("iframe", "frame")
FIELD_TAGS = ("input", "textarea", "select")
FIELD_ROLES = frozenset(
    {"textbox", "searchbox", "combobox", "spinbutton", "slider", "checkbox", "radio", "switch"}
)
CONTROL_ROLES = FIELD_ROLES | {
    *("button", "link", "option", "tab", "treeitem"),
    *("menuitem", "menuitemcheckbox", "menuitemradio"),
}
_CONTROL_TAGS = frozenset({*FIELD_TAGS, "button", "summary", "option"})
_POINTER_EVENTS = frozenset(
    {"click", "dblclick", "contextmenu", "mousedown", "mouseup", "pointerdown", "pointerup"}
    | {"mouseenter", "mouseover", "pointerenter", "dragstart", "drop"}
)
_MOST_OWN_EVENTS = 40
"""An element that listens for more is a framework's root, and listens for all that is inside it."""
_INVITING_CURSORS = ("pointer", "grab", "move")
_SPACES = re.compile(r"[ \t\r\n\f]+")


class Style(NamedTuple):
    """The CSS properties that are read for each node."""

    display: str
    visibility: str
    content_visibility: str
    opacity: str
    position: str
    overflow: str
    clip: str
    clip_path: str
    white_space_collapse: str
    cursor: str
    pointer_events: str


@dataclass(eq=False, slots=True)
class Document:
    """The document of one frame."""

    frame_id: str
    url: str
    base_url: str
    origin: Point
    """Where the document's top left corner is on the screen."""


@dataclass(eq=False, slots=True)
class Node:
    """An element, a text, a document or a pseudo-element such as `::before`.

    Nodes are linked as they are drawn: a shadow root's content is inside its host, slotted content
    is inside its slot, and a frame's document is inside the frame.
    """

    key: int
    """Chromium's id for the node, which lasts as long as the node does."""
    tag: str
    document: Document
    parent: "Node | None"
    attributes: dict[str, str]
    is_element: bool
    is_foreign: bool
    """Whether it is part of an SVG picture or a formula, and so not HTML."""
    children: list["Node"] = field(default_factory=list)
    text: str = ""
    """For a text or a pseudo-element, its text as it is drawn."""
    value: str | None = None
    is_checked: bool = False
    """Whether a box is ticked, or an option selected."""
    style: Style | None = None
    """With `bounds`, None for a node that has no box of its own."""
    bounds: list[float] | None = None
    events: frozenset[str] = frozenset()
    """The events that the page listens for on this very node."""
    labels: tuple["Node", ...] = ()
    labelled: "Node | None" = None
    """For a label, its control."""
    bid: str = ""

    @property
    def box(self) -> Box | None:
        """Where it was on the screen when it was read, whether or not that part was in view."""
        if self.bounds is None:
            return None
        left, top, width, height = self.bounds
        left += self.document.origin[0]
        top += self.document.origin[1]
        return Box(left, top, left + width, top + height)

    def is_level_with(self, screen: Box) -> bool:
        """Returns whether its box is neither above nor below the screen. This is a quick test."""
        if self.bounds is None:
            return False
        top = self.bounds[1] + self.document.origin[1]
        return top < screen.bottom and top + self.bounds[3] > screen.top

    @property
    def role(self) -> str:
        """The role that the page gives it, if any."""
        roles = self.attributes.get("role")
        return roles.strip().partition(" ")[0] if roles else ""

    @property
    def input_type(self) -> str:
        return self.attributes.get("type", "text").lower() if self.tag == "input" else ""

    @property
    def is_editor(self) -> bool:
        """Whether it is the root of content that can be edited in place."""
        return self.attributes.get("contenteditable") in ("", "true", "plaintext-only")

    @property
    def is_field(self) -> bool:
        """Whether it holds a value that a person can change."""
        if self.input_type in ("button", "submit", "reset", "image", "hidden"):
            return False
        return self.tag in FIELD_TAGS or self.is_editor or self.role in FIELD_ROLES

    @property
    def is_control(self) -> bool:
        """Whether its tag or its role says that it can be operated."""
        if self.tag in _CONTROL_TAGS:
            return True
        if not self.attributes:
            return False
        is_link = self.tag in ("a", "area") and "href" in self.attributes
        return is_link or self.is_editor or self.role in CONTROL_ROLES

    @property
    def has_handler(self) -> bool:
        """Whether it reacts to the mouse, or its cursor says that it does.

        The cursor is the only sign of a handler that the page has put on an ancestor.
        """
        if not self.is_element or self.tag in ("html", "body"):
            return False
        if 0 < len(self.events) <= _MOST_OWN_EVENTS and not self.events.isdisjoint(_POINTER_EVENTS):
            return True
        if self.attributes.get("draggable") == "true":
            return True
        if self.style is None or self.style.cursor not in _INVITING_CURSORS:
            return False
        inherited = next((node.style for node in self.ancestors() if node.style), None)
        return inherited is None or inherited.cursor != self.style.cursor

    @property
    def is_aria_hidden(self) -> bool:
        return self.attributes.get("aria-hidden") == "true"

    @property
    def shown_text(self) -> str:
        """Its own text, with white space collapsed as the page's style does it."""
        if self.style and self.style.white_space_collapse != "collapse":
            return self.text
        return _SPACES.sub(" ", self.text)

    @property
    def block(self) -> "Node | None":
        """The nearest ancestor that does not just flow within a line."""
        node = self.parent
        while node and (node.style is None or node.style.display == "inline"):
            node = node.parent
        return node

    def ancestors(self) -> Iterator["Node"]:
        """Yields its parent, its parent's parent and so on, through frames too."""
        node = self.parent
        while node:
            yield node
            node = node.parent

    def lineage(self) -> list["Node"]:
        """Returns the node and then its ancestors."""
        return [self, *self.ancestors()]

    def is_within(self, other: "Node") -> bool:
        """Returns whether it is that node, or inside it."""
        return other is self or other in self.ancestors()

    def descendants(self) -> Iterator["Node"]:
        """Yields all that is inside it, in the order of the page."""
        pending = self.children[::-1]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)

    def visible_text(self, only: Callable[["Node"], bool] | None = None) -> str:
        """Returns the text that is drawn inside it, on one line. `only` chooses among the texts."""
        pieces: list[str] = []
        last_block = None
        for node in self.descendants():
            is_drawn = node.text and node.style and node.style.visibility == "visible"
            if is_drawn and (only is None or only(node)):
                block = node.block
                pieces.append(node.text if block is last_block else f" {node.text}")
                last_block = block
        return _SPACES.sub(" ", "".join(pieces)).strip(" ")
