"""Finds each element's role, name and states.

Chromium is the authority on these. But asking it about every node takes time that grows faster
than the page, so plain markup is read here, in the way that Chromium would read it.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import urljoin

from green_service.browser.engine.cdp import Json
from green_service.browser.native.listing import Listing
from green_service.browser.native.nodes import CONTROL_ROLES, DOCUMENT, Node
from green_service.browser.native.page import LivePage

MAX_ASKED = 3000
"""Chromium is asked about this many elements, nearest the viewport first. No message holds more."""

GENERIC = "generic"
_PLAIN_ROLES = {
    **dict.fromkeys(["html", "body", "div", "span", "section", "pre", "slot", "tbody"], GENERIC),
    **dict.fromkeys(["b", "i", "u", "small", "font", "center", "br", "map", "picture"], GENERIC),
    **dict.fromkeys(["g", "path", "circle", "ellipse", "rect", "line", "use"], GENERIC),
    **dict.fromkeys(["polyline", "polygon", "text", "tspan"], GENERIC),
    **dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6"], "heading"),
    "p": "paragraph",
    "ul": "list",
    "ol": "list",
    "li": "listitem",
    "em": "emphasis",
    "strong": "strong",
    "code": "code",
    "label": "LabelText",
    "a": "link",
    "tr": "row",
    "td": "cell",
}
_GUESSED_ROLES = _PLAIN_ROLES | {
    "button": "button",
    "summary": "button",
    "select": "combobox",
    "option": "option",
    "textarea": "textbox",
    "table": "table",
    "th": "columnheader",
    "img": "image",
    "iframe": "Iframe",
    DOCUMENT: "RootWebArea",
}
_INPUT_ROLES = {
    **dict.fromkeys(["button", "submit", "reset", "image", "file"], "button"),
    "checkbox": "checkbox",
    "radio": "radio",
    "range": "slider",
}
_LAYOUT_ROLES = {"row": "LayoutTableRow", "cell": "LayoutTableCell"}
_GRID_ROLES = {"row": "row", "cell": "gridcell"}
NAMED_BY_CONTENT = frozenset(
    {"link", "heading", "button", "option", "tab", "cell", "gridcell", "LayoutTableCell"}
    | {"columnheader", "rowheader"}
)
_TELLING_ATTRIBUTES = ("role", "aria-", "title", "tabindex", "contenteditable", "popover")
"""An element with an attribute that begins in one of these ways is not plain."""


@dataclass(slots=True)
class Meaning:
    """What an element is, in the terms of the accessibility tree."""

    role: str
    name: str = ""
    value: Any = None
    states: dict[str, Any] = field(default_factory=dict)


def meanings(page: LivePage, listing: Listing, focused: Node | None) -> dict[Node, Meaning]:
    """Returns the meaning of each listed element and document."""
    to_ask = [node for node in _unplain(listing, focused) if node not in listing.unannounced]
    if len(to_ask) > MAX_ASKED:
        to_ask.sort(key=lambda node: _distance_from_view(node, page))
        del to_ask[MAX_ASKED:]
    answers = dict(zip(to_ask, page.accessibility_of(to_ask), strict=True))

    found: dict[Node, Meaning] = {}
    for node in listing.nodes:
        if not (node.is_element or node.tag == DOCUMENT):
            continue
        answer = answers.get(node)
        if answer and _is_known_to_chromium(node, answer):
            found[node] = _from_chromium(answer)
        elif answer and not node.is_control:
            found[node] = Meaning(GENERIC)
        else:
            found[node] = _from_markup(node)
            if node.tag in ("tr", "td") and not node.role:
                _fit_to_table(node, found)
    return found


def _unplain(listing: Listing, focused: Node | None) -> list[Node]:
    """Returns the elements whose role, name or states cannot be told from their tag and text."""
    unplain = []
    holds_unplain: set[Node | None] = set()
    for node in reversed(listing.nodes):  # Children come before their parents in this order.
        if not (node.is_element or node.tag == DOCUMENT):
            continue
        role = _PLAIN_ROLES.get(node.tag)
        is_plain = role is not None and node is not focused
        for name in node.attributes:
            if name.startswith(_TELLING_ATTRIBUTES):
                is_plain = False
        if node in holds_unplain and role in NAMED_BY_CONTENT:
            is_plain = False
        if not is_plain:
            unplain.append(node)
        if not is_plain or node in holds_unplain:
            holds_unplain.add(node.parent)
    return unplain


def _distance_from_view(node: Node, page: LivePage) -> float:
    box = node.box or next((outer.box for outer in node.ancestors() if outer.box), None)
    return box.distance_to(page.screen.centre) if box and node.tag != DOCUMENT else 0


def _is_known_to_chromium(node: Node, answer: Json) -> bool:
    """Returns False too for a control whose role Chromium drops, such as an option with no list."""
    if answer["ignored"]:
        return False
    return answer["role"]["value"] != GENERIC or node.role not in CONTROL_ROLES


def _from_chromium(answer: Json) -> Meaning:
    states = {
        entry["name"]: entry["value"]["value"]
        for entry in answer.get("properties", [])
        if "value" in entry["value"]
    }
    name = answer.get("name", {}).get("value", "")
    return Meaning(answer["role"]["value"], name, answer.get("value", {}).get("value"), states)


def _from_markup(node: Node) -> Meaning:
    """Reads a plain element exactly. For any other, this is a fair guess."""
    attributes = node.attributes
    meaning = Meaning(_role_in_markup(node))
    if meaning.role == GENERIC:
        return meaning
    if label := attributes.get("aria-label"):
        meaning.name = label
    elif node.labels:
        meaning.name = " ".join(label.visible_text() for label in node.labels)
    elif node.tag == "option":
        meaning.name = " ".join("".join(child.text for child in node.children).split())
    elif meaning.role in NAMED_BY_CONTENT:
        meaning.name = node.visible_text()
    if not meaning.name and attributes:
        meaning.name = attributes.get("alt") or attributes.get("title") or ""

    if "disabled" in attributes and node.is_control:
        meaning.states["disabled"] = True
    if node.tag == "a" and "href" in attributes:
        meaning.states["url"] = _absolute(attributes["href"], node.document.base_url)
    elif node.input_type in ("checkbox", "radio"):
        meaning.states["checked"] = "true" if node.is_checked else "false"
    elif node.value and node.input_type not in ("password", "file"):
        meaning.value = node.value
    return meaning


def _role_in_markup(node: Node) -> str:
    if node.attributes and node.role:
        return GENERIC if node.role in ("none", "presentation") else node.role
    if node.tag == "input":
        return _INPUT_ROLES.get(node.input_type, "textbox")
    if node.tag == "a" and "href" not in node.attributes:
        # Chromium takes an anchor for a link once the page listens for its clicks.
        return "link" if "click" in node.events else GENERIC
    if node.tag == "li" and node.parent and node.parent.role in ("none", "presentation"):
        return GENERIC
    return _GUESSED_ROLES.get(node.tag, GENERIC)


def _fit_to_table(node: Node, found: dict[Node, Meaning]) -> None:
    """Gives a row or a cell the role that goes with its table's, which may only lay a page out."""
    table = node.parent
    while table and table.tag != "table":
        table = table.parent
    table_role = found[table].role if table in found else "table"
    meaning = found[node]
    if table_role == "LayoutTable":
        meaning.role = _LAYOUT_ROLES[meaning.role]
    elif table_role in ("grid", "treegrid"):
        meaning.role = _GRID_ROLES[meaning.role]
    elif table_role != "table":
        found[node] = Meaning(GENERIC)


@lru_cache(maxsize=20_000)
def _absolute(address: str, base: str) -> str:
    address = address.strip()
    empty_fragment = "#" if address.partition("#")[1:] == ("#", "") else ""  # urljoin drops it.
    try:
        return urljoin(base, address) + empty_fragment
    except ValueError:  # It is no address, and the browser would not follow it either.
        return address
