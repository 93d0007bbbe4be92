"""Builds the accessibility tree of a snapshot, with an id for all that a person can operate."""

import re
from dataclasses import dataclass, field
from itertools import islice

from green_service.browser.compat import browsergym
from green_service.browser.engine.cdp import Json
from green_service.browser.native import sight
from green_service.browser.native.boxes import Box
from green_service.browser.native.listing import list_nodes
from green_service.browser.native.nodes import CONTROL_ROLES, DOCUMENT, TEXT, Node
from green_service.browser.native.page import LivePage
from green_service.browser.native.panels import scroll_directions
from green_service.browser.native.roles import GENERIC, NAMED_BY_CONTENT, Meaning, meanings

EXTRA_STATES = ("editable", "readonly")
"""States that BrowserGym's rows leave out, and ours show."""

_MAX_DEPTH = 150
"""Deeper rows are listed at this depth, since BrowserGym prints a tree by recursion."""
_MAX_COVER_TESTS = 400
_LONGEST_CAPTION = 100
_PARTS_TO_SEARCH = 5
_NO_WORDS = re.compile(r"[\s\u200b\ufeff\ue000-\uf8ff]*")
"""White space, and the private characters that icon fonts draw."""
_CHOICE_STATES = ("checked", "selected", "pressed")
_STATE_WORDS = ("active", "selected", "checked")
_NEGATIONS = ("not", "non", "no", "un")


@dataclass(eq=False, slots=True)
class Row:
    """One line of the tree."""

    node: Node
    meaning: Meaning
    bid: str
    depth: int
    is_operable: bool = False
    is_in_control: bool = False
    children: list["Row"] = field(default_factory=list)


def build_rows(page: LivePage, focused: Node | None) -> list[Row]:
    """Returns the rows of the page's latest snapshot in order. The first is the root."""
    listing = list_nodes(page)
    meaning_of = meanings(page, listing, focused)
    for panel, directions in scroll_directions(page, listing.nodes).items():
        # The root's scrolling is a frame's.
        scrolled = panel.parent if panel.tag == "html" and panel.parent else panel
        if scrolled in meaning_of and scrolled is not page.snapshot.root:
            meaning_of[scrolled].states["scrollable"] = " ".join(directions)

    root = Row(page.snapshot.root, meaning_of[page.snapshot.root], "", 0)
    rows = [root]
    holders: dict[Node | None, Row] = {root.node: root}
    """The nearest row at or above each node."""
    for node in listing.nodes[1:]:
        # A modal dialog is listed without its ancestors.
        holder = holders.get(node.parent) or next(
            holders[n] for n in node.ancestors() if n in holders
        )
        if meaning := meaning_of.get(node):
            row = _element_row(node, meaning, holder)
        else:
            row = _text_row(node, holder, is_unannounced=node in listing.unannounced)
        if row:
            holder.children.append(row)
            rows.append(row)
        holders[node] = row if row and row.depth < _MAX_DEPTH else holder

    screen = page.screen
    on_screen = [row for row in rows if row.is_operable and _may_be_on(screen, row.node)]
    covered = sight.covered_among(page, [row.node for row in on_screen[:_MAX_COVER_TESTS]])
    for row in on_screen:
        if row.node in covered:
            row.meaning.states["covered"] = True
    return rows


def as_axtree(rows: list[Row]) -> Json:
    """Returns the rows in the form of Chromium's own tree, with BrowserGym's ids."""
    nodes = []
    for row in rows:
        meaning = row.meaning
        node = {
            "nodeId": str(row.node.key),
            "backendDOMNodeId": row.node.key,
            "ignored": False,
            "role": {"value": meaning.role},
            "name": {"value": meaning.name},
            "properties": [{"name": n, "value": {"value": v}} for n, v in meaning.states.items()],
            "childIds": [str(child.node.key) for child in row.children],
        }
        if meaning.value is not None:
            node["value"] = {"value": meaning.value}
        if row.bid:
            node["browsergym_id"] = row.bid
        nodes.append(node)
    return {"nodes": nodes}


def _element_row(node: Node, meaning: Meaning, holder: Row) -> Row | None:
    """Returns an element's row, unless it is invisible or a mere wrapper."""
    if node.style and node.style.visibility != "visible" and not node.labels:
        return None
    states = meaning.states
    is_control = node.is_control or meaning.role in CONTROL_ROLES
    if states:
        _keep_telling_states(node, meaning)
    if is_control and node.is_editor:
        states.setdefault("editable", "richtext")
    if node.labelled and _names_a_switch(node):
        return None
    is_clickable = not is_control and _is_clickable(node, meaning, holder)
    if is_clickable:
        states["clickable"] = True
        if meaning.role == GENERIC or not node.children:
            meaning.name = meaning.name or _caption(node)
    elif meaning.role in ("button", "link") and not meaning.name and (hint := _hint(node)):
        states["hint"] = hint
    says_its_state = node.is_field or not states.keys().isdisjoint(_CHOICE_STATES)
    if (is_control or is_clickable) and not says_its_state and (style := _state_in_class(node)):
        states["styled"] = style
    if meaning.role == GENERIC and not _prints_a_state(meaning):
        return None
    row = Row(node, meaning, node.bid, holder.depth + 1, is_operable=is_control or is_clickable)
    row.is_in_control = is_control or (holder.is_in_control and node.tag != DOCUMENT)
    return row


def _keep_telling_states(node: Node, meaning: Meaning) -> None:
    """Drops `editable` and `readonly` wherever the role already says as much."""
    states = meaning.states
    if "readonly" in node.attributes:  # Chromium does not say so of a combo box.
        states["readonly"] = True
    if not states.get("readonly") or not node.is_field:
        states.pop("readonly", None)
    is_typing_box = meaning.role == "combobox" and "readonly" not in states
    if not (node.is_editor or is_typing_box):
        states.pop("editable", None)
    if node.is_editor and not str(meaning.value).strip():
        meaning.value = None  # An empty editor holds a line break.


def _prints_a_state(meaning: Meaning) -> bool:
    return any(
        value and (name in EXTRA_STATES or name not in browsergym.UNPRINTED_PROPERTIES)
        for name, value in meaning.states.items()
    )


def _names_a_switch(node: Node) -> bool:
    """Returns whether it is the label of a checkbox or a radio button, whose row has its text."""
    control = node.labelled
    if control is None or control.input_type not in ("checkbox", "radio"):
        return False
    return not any(name.startswith(("aria-label", "aria-hidden")) for name in control.attributes)


def _is_clickable(node: Node, meaning: Meaning, holder: Row) -> bool:
    """Returns whether an element that is no control can be clicked, as a thing of its own."""
    is_generic = meaning.role == GENERIC
    is_tab_stop = is_generic and node.attributes.get("tabindex", "").isdigit()
    # Such as the cross on a tab, whose clicks the tab's own handler tells apart.
    is_titled_part = is_generic and holder.is_in_control and "title" in node.attributes
    if node.labelled or not (node.has_handler or is_tab_stop or is_titled_part):
        return False
    box = node.box
    if (
        box and not node.children and box.area == 0
    ):  # Such as the guards that keep a dialog's focus.
        return False
    control_box = holder.node.box if holder.is_in_control else None
    if box and control_box and box.area >= control_box.area / 2:  # It is the control's own face.
        return False
    return not sight.only_wraps_controls(node)


def _caption(node: Node) -> str:
    """Returns a name for something clickable that has none: its one text, or a hint of its use."""
    texts = (n for n in node.descendants() if n.tag == TEXT and n.bounds and n.text.strip())
    first, second = next(texts, None), next(texts, None)
    if second:
        return ""  # The texts get rows of their own.
    if first:
        return first.shown_text if len(first.text.strip()) <= _LONGEST_CAPTION else ""
    return _hint(node)


def _hint(node: Node) -> str:
    """Returns a few words of the markup that may tell what an element with no text is for."""
    parts = [node, *islice(node.descendants(), _PARTS_TO_SEARCH)]
    for name in ("aria-label", "title", "alt", "data-testid", "id", "class"):
        for part in parts:
            if words := part.attributes.get(name, "").split():
                return " ".join(words[:4])[:_LONGEST_CAPTION]
    return ""


def _state_in_class(node: Node) -> str:
    """Returns the word by which a page's style marks a home-made switch or tab as on or chosen."""
    # The mark may be on a part with no text, such as the box of a checkbox.
    inner = islice(node.descendants(), _PARTS_TO_SEARCH)
    faces = (part for part in inner if part.bounds and not (part.has_handler or part.is_control))
    for part in [node, *faces]:
        state = next(filter(None, map(_state_in, part.attributes.get("class", "").split())), "")
        if state and (part is node or not part.visible_text()):
            return state
    return ""


def _state_in(class_name: str) -> str:
    """Reads `on`, `active` and `tab--selected`, and not `add-on`, `inactive` or `not-selected`."""
    if class_name == "on":
        return class_name
    if not class_name.endswith(_STATE_WORDS):
        return ""
    *before, last = class_name.replace("_", "-").split("-")
    is_negated = bool(before) and before[-1] in _NEGATIONS
    return last if last in _STATE_WORDS and not is_negated else ""


def _text_row(node: Node, holder: Row, *, is_unannounced: bool) -> Row | None:
    """Returns the row of a text, unless it is blank, invisible or already part of another row."""
    if node.style and node.style.visibility != "visible":
        return None
    if node.parent is holder.node and node.text == holder.meaning.name:
        return None
    text = node.shown_text
    if is_unannounced:
        # A code editor colours each word separately, and draws its spaces as unbreakable ones.
        text = text.replace("\N{NO-BREAK SPACE}", " ")
        if holder.children and _continues(holder.children[-1].node, node):
            holder.children[-1].meaning.name += text
            return None
    if _NO_WORDS.fullmatch(text) or _is_told_elsewhere(node, text, holder):
        return None
    # The text belongs to the innermost element round it that has a box, or to an editor's line.
    owner = node.block if is_unannounced else next((n for n in node.ancestors() if n.bounds), None)
    owner = owner or holder.node
    if node.tag == "::marker":
        is_bullet = owner.tag != "summary"
        return Row(node, Meaning("ListMarker", text), "", holder.depth + 1) if is_bullet else None
    # A page can handle the clicks on any text from further up, so each text can be named.
    needs_id = owner is not holder.node and not holder.is_in_control and owner.tag != "body"
    return Row(node, Meaning("StaticText", text), owner.bid if needs_id else "", holder.depth + 1)


def _is_told_elsewhere(node: Node, text: str, holder: Row) -> bool:
    """Returns whether the text is part of its holder's name or value, or of a checkbox's name."""
    for outer in node.ancestors():
        if outer is holder.node:
            break
        if outer.labelled and _names_a_switch(outer):
            return True
    if node.tag == "::marker":
        return False
    text = text.strip()
    meaning = holder.meaning
    if holder.node.is_editor:
        return text in str(meaning.value or "")
    if not (holder.is_operable or holder.is_in_control or meaning.role in NAMED_BY_CONTENT):
        return False  # Its name, such as a page's title, holds this text only by chance.
    is_labelled = any(name.startswith("aria-label") for name in holder.node.attributes)
    return text == meaning.name.strip() if is_labelled else text in meaning.name


def _continues(earlier: Node, text: Node) -> bool:
    return earlier.tag == TEXT and earlier.block is text.block


def _may_be_on(screen: Box, node: Node) -> bool:
    """A control with no box of its own may still be drawn, through its label."""
    return node.bounds is None or node.is_level_with(screen)
