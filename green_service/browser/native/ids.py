"""Gives elements their ids, and remembers them, since none is written into the page.

The ids have BrowserGym's form. A frame has letters, and any other element has its frame's letters
and then a number.
"""

from collections import Counter
from string import ascii_lowercase

from green_service.browser.native.nodes import FRAME_TAGS, Node
from green_service.browser.native.snapshot import Snapshot


class ElementIds:
    """The ids that have been given out since the main frame last loaded a document."""

    def __init__(self) -> None:
        self._ids: dict[int, str] = {}
        self._keys: dict[str, int] = {}
        self._element_counts: Counter[str] = Counter()
        self._frame_counts: Counter[str] = Counter()

    def key_of(self, bid: str) -> int | None:
        """Returns Chromium's key for the element with this id."""
        return self._keys.get(bid)

    def pass_on(self, gone: Node, redrawn: Node) -> None:
        """Gives the id of an element that has gone to the one that was drawn in its place."""
        if redrawn.key not in self._ids and (bid := self._ids.pop(gone.key, None)):
            self._ids[redrawn.key] = bid
            self._keys[bid] = redrawn.key

    def assign(self, snapshot: Snapshot) -> None:
        """Sets each element's `bid`, to the one that it had before or else to a new one."""
        for nodes in snapshot.by_document:
            frame = nodes[0].parent
            prefix = frame.bid if frame else ""
            new = []
            for node in nodes:
                if node.is_element:
                    node.bid = self._ids.get(node.key, "")
                    if not node.bid:
                        new.append(node)
            # BrowserGym numbers standard tags only. They come first, so that both engines agree.
            for node in sorted(new, key=_is_unnumbered_in_browsergym):
                node.bid = self._next_id(prefix, node)
                self._ids[node.key] = node.bid
                self._keys[node.bid] = node.key

    def _next_id(self, prefix: str, node: Node) -> str:
        if node.tag in FRAME_TAGS:
            self._frame_counts[prefix] += 1
            return prefix + _letters(self._frame_counts[prefix])
        self._element_counts[prefix] += 1
        return f"{prefix}{self._element_counts[prefix] - 1}"


def _letters(number: int) -> str:
    """Counts from 1 in letters: a to z, then aA, aB and so on."""
    letters = ""
    while number:
        number, remainder = divmod(number - 1, len(ascii_lowercase))
        letters = ascii_lowercase[remainder] + letters
    return letters[0] + letters[1:].upper()


def _is_unnumbered_in_browsergym(node: Node) -> bool:
    if node.tag in ("svg", "a", "title", "style", "script"):
        return False
    return "-" in node.tag or node.tag == "slot" or node.is_foreign
