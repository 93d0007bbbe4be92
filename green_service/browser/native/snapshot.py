"""Turns Chromium's snapshot of the DOM into linked nodes, and writes their state back into it.

The snapshot is a table for each frame, with a column for each property, and with every string
given by its place in one list. Parents come before their children.
"""

from bisect import bisect
from collections import defaultdict
from functools import cache

from green_service.browser.engine.cdp import Json
from green_service.browser.native.nodes import FIELD_TAGS, TEXT, Document, Node, Style

STYLE_NAMES = [name.replace("_", "-") for name in Style._fields]
_ELEMENT_TYPE = 1
_SWITCHES = ("checkbox", "radio")


class Snapshot:
    """All the nodes of a page at one moment, over its frames and shadow roots, closed ones too."""

    def __init__(self, dom: Json) -> None:
        self.dom = dom
        self.by_document: list[list[Node]] = []
        """Each document's nodes, starting with the document's own."""
        # Index -1 stands for no string, and so finds the empty one that is added here.
        self._strings = [*dom["strings"], ""]
        frames: dict[int, Node] = {}
        for index, table in enumerate(dom["documents"]):
            nodes = self._read_nodes(table, frames.get(index))
            self._read_layout(table["layout"], nodes)
            self._read_state(table["nodes"], nodes)
            _link_labels(nodes)
            frames |= {
                inner: nodes[at] for at, inner in _rare(table["nodes"], "contentDocumentIndex")
            }
            self.by_document.append(nodes)
        self.root = self.by_document[0][0]
        self.by_key = {node.key: node for nodes in self.by_document for node in nodes}
        self.title = self._strings[dom["documents"][0]["title"]]

    def unlink(self) -> None:
        """Lets the nodes be freed at once. Collecting them as cycles costs a large page dearly."""
        for node in self.by_key.values():
            node.parent = None
            node.labelled = None

    def annotated_dom(self) -> Json:
        """Returns the snapshot with each element's id and live value among its attributes.

        That is how BrowserGym's snapshots have them. The page itself gets none of these.
        """
        strings = list(self.dom["strings"])
        places = {string: place for place, string in enumerate(strings)}

        def place_of(string: str) -> int:
            if string not in places:
                places[string] = len(strings)
                strings.append(string)
            return places[string]

        documents = []
        for table, nodes in zip(self.dom["documents"], self.by_document, strict=True):
            attributes = [
                [place_of(part) for pair in _live_attributes(node).items() for part in pair]
                for node in nodes
            ]
            documents.append(table | {"nodes": table["nodes"] | {"attributes": attributes}})
        return {"documents": documents, "strings": strings}

    def _read_nodes(self, table: Json, frame: Node | None) -> list[Node]:
        strings = self._strings
        frame_box = frame.box if frame else None
        left, top = frame_box[:2] if frame_box else (0, 0)
        document = Document(
            frame_id=strings[table["frameId"]],
            url=strings[table["documentURL"]],
            base_url=strings[table["baseURL"]],
            origin=(left - table.get("scrollOffsetX", 0), top - table.get("scrollOffsetY", 0)),
        )
        names = ("backendNodeId", "nodeName", "nodeType", "nodeValue", "parentIndex", "attributes")
        columns = (table["nodes"][name] for name in names)

        @cache
        def read_name(name: int) -> tuple[str, bool]:
            """Returns the tag, and whether it is foreign. Chromium gives HTML's in capitals."""
            return strings[name].lower(), not strings[name].isupper()

        nodes: list[Node] = []
        for key, name, kind, text, parent_index, pairs in zip(*columns, strict=True):
            parent = nodes[parent_index] if parent_index >= 0 else frame
            tag, is_foreign = read_name(name)
            attributes = read_attributes(pairs, strings) if pairs else {}
            is_element = kind == _ELEMENT_TYPE and not tag.startswith("::")
            node = Node(key, tag, document, parent, attributes, is_element, is_foreign)
            if tag == TEXT:
                node.text = strings[text]
            elif tag == "br":
                node.text = " "
            if parent:
                parent.children.append(node)
            nodes.append(node)
        for node in nodes:
            if node.tag == "::after" and node.parent:  # It is listed before the real children.
                node.parent.children.remove(node)
                node.parent.children.append(node)
        return nodes

    def _read_layout(self, layout: Json, nodes: list[Node]) -> None:
        strings = self._strings

        @cache
        def style_of(*values: int) -> Style | None:
            return Style(*(strings[value] for value in values)) if values else None

        columns = (layout[name] for name in ("nodeIndex", "styles", "bounds", "text"))
        for index, values, bounds, text in zip(*columns, strict=True):
            node = nodes[index]
            if node.bounds is None:  # A pseudo-element has a further entry for each of its texts.
                node.style = style_of(*values)
                node.bounds = bounds
            if node.tag == TEXT:
                # A style can change the case. A first letter with a style of its own is left out.
                if len(strings[text]) == len(node.text):
                    node.text = strings[text]
            elif node.tag in ("::before", "::after", "::marker"):
                node.text += strings[text]

    def _read_state(self, columns: Json, nodes: list[Node]) -> None:
        for name in ("inputValue", "textValue"):
            for index, value in _rare(columns, name):
                nodes[index].value = self._strings[value]
        for name in ("inputChecked", "optionSelected"):
            for index in columns[name]["index"]:
                nodes[index].is_checked = True


def read_attributes(pairs: list[int], strings: list[str]) -> dict[str, str]:
    """Returns a node's attributes, from the places of each name and value in turn."""
    return {strings[pairs[at]]: strings[pairs[at + 1]] for at in range(0, len(pairs), 2)}


def _rare(columns: Json, name: str) -> list[tuple[int, int]]:
    """Returns the node's index and the value, for a column in which few nodes have one."""
    return list(zip(columns[name]["index"], columns[name]["value"], strict=True))


def _link_labels(nodes: list[Node]) -> None:
    """Joins each of a document's labels to its control."""
    places_by_id: dict[str, list[int]] = defaultdict(list)
    for place, node in enumerate(nodes):
        if "id" in node.attributes:
            places_by_id[node.attributes["id"]].append(place)
    for place, label in enumerate(nodes):
        if label.tag != "label":
            continue
        if "for" not in label.attributes:
            fields = (node for node in label.descendants() if node.tag in FIELD_TAGS)
            label.labelled = next((node for node in fields if node.input_type != "hidden"), None)
        elif places := places_by_id.get(label.attributes["for"]):
            label.labelled = nodes[_nearest(places, place)]
        if label.labelled:
            label.labelled.labels += (label,)


def _nearest(places: list[int], place: int) -> int:
    """Returns the nearest of some sorted places. Each shadow root can use the same id again."""
    after = bisect(places, place)
    return min(places[max(after - 1, 0) : after + 1], key=lambda other: abs(other - place))


def _live_attributes(node: Node) -> dict[str, str]:
    """Returns an element's attributes, with its id and what a person has entered into it."""
    if not node.is_element:
        return {}
    attributes = node.attributes | {"bid": node.bid}
    if node.value is not None:
        attributes["value"] = node.value
    if node.input_type in _SWITCHES or node.tag == "option":
        name = "selected" if node.tag == "option" else "checked"
        attributes.pop(name, None)
        if node.is_checked:
            attributes[name] = ""
    return attributes
