"""Asks the live page about its nodes, without running anything in the page's own world."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from green_service.browser.engine.cdp import CdpError, Json, result_of
from green_service.browser.engine.tab import Tab
from green_service.browser.native.boxes import Box, Point
from green_service.browser.native.ids import ElementIds
from green_service.browser.native.nodes import Node
from green_service.browser.native.redrawn import redrawn_elements
from green_service.browser.native.snapshot import STYLE_NAMES, Snapshot

_OBJECTS = "webassay"
"""The group of all our handles to the page's objects, by which they are released together."""
_ACTIVE_ELEMENT = "(root) => root.activeElement"


class LivePage:
    """One tab, with its latest snapshot and the ids of its elements."""

    snapshot: Snapshot

    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self._ids = ElementIds()
        self._document_count: int | None = None
        """Which of the tab's documents the snapshot and the ids belong to."""
        self._worlds: dict[str, int] = {}
        self.pointer: Point | None = None
        """Where the mouse is, once an action has moved it."""
        self.is_button_down = False

    @property
    def has_snapshot(self) -> bool:
        return self._document_count is not None

    @property
    def screen(self) -> Box:
        """The viewport."""
        size = self.tab.page.viewport_size
        return Box(0, 0, size["width"], size["height"]) if size else Box(0, 0, 0, 0)

    @property
    def has_navigated(self) -> bool:
        """Whether the tab has loaded another document since the snapshot."""
        return self._document_count != self.tab.document_count

    def refresh(self, *, geometry: bool = False) -> Snapshot:
        """Takes a new snapshot. `geometry` adds what only BrowserGym's raw objects hold."""
        self.tab.send("Runtime.releaseObjectGroup", {"objectGroup": _OBJECTS})
        self._worlds.clear()
        wanted = {
            "computedStyles": STYLE_NAMES,
            "includeDOMRects": geometry,
            "includePaintOrder": geometry,
        }
        document_count = self.tab.document_count
        with self.tab.being_read():
            snapshot = Snapshot(self.tab.send("DOMSnapshot.captureSnapshot", wanted))
            self._add_listeners(snapshot)
        if document_count != self.tab.document_count:
            raise CdpError("The page navigated while it was being read")
        if self.has_navigated:  # A new process would use Chromium's keys again.
            self._ids = ElementIds()
            self._document_count = document_count
        else:
            for gone, redrawn in redrawn_elements(self.snapshot, snapshot):
                self._ids.pass_on(gone, redrawn)
        self._ids.assign(snapshot)
        self.snapshot = snapshot
        return snapshot

    def node_with(self, bid: str) -> Node | None:
        """Returns the element with this id, as it was in the latest snapshot."""
        key = None if self.has_navigated else self._ids.key_of(bid)
        return None if key is None else self.snapshot.by_key.get(key)

    def known(self, key: int | None) -> Node | None:
        """Returns the node with this key, from a new snapshot if it has only just appeared."""
        if key is None:
            return None
        if self.has_navigated or key not in self.snapshot.by_key:
            self.refresh()
        return self.snapshot.by_key.get(key)

    def keys_at(self, points: Sequence[Point]) -> list[int | None]:
        """Returns the key of the node that a click would land on, for each point."""
        # Chromium wants whole pixels, counted from the top of the page.
        scrolled = self.tab.send("Page.getLayoutMetrics")["cssLayoutViewport"]
        places = (
            {"x": int(x) + scrolled["pageX"], "y": int(y) + scrolled["pageY"]} for x, y in points
        )
        answers = self.tab.send_each("DOM.getNodeForLocation", places)
        return [answer["backendNodeId"] if answer else None for answer in answers]

    def boxes_of(self, node: Node) -> list[Box]:
        """Returns where the node is now. A link that wraps has a box for each line."""
        [answer] = self.tab.send_each("DOM.getContentQuads", [{"backendNodeId": node.key}])
        return [Box.around(quad) for quad in answer["quads"]] if answer else []

    def accessibility_of(self, nodes: Iterable[Node]) -> list[Json | None]:
        """Returns Chromium's role, name and states for each node."""
        wanted = ({"backendNodeId": node.key, "fetchRelatives": False} for node in nodes)
        with self.tab.being_read():
            answers = self.tab.send_each("Accessibility.getPartialAXTree", wanted)
        return [answer["nodes"][0] if answer and answer["nodes"] else None for answer in answers]

    def call(self, node: Node, function: str, argument: Any = None) -> Any:
        """Calls a JavaScript function on the node and the argument, and returns its result."""
        handle = self._handle(node.key, node.document.frame_id)
        return self._call(handle, function, argument, by_value=True).get("value")

    def call_on_each(self, nodes: Sequence[Node], function: str, argument: Any = None) -> list[Any]:
        """Calls a function on each node at once. A node that has gone gives None."""
        wanted = []
        for node in nodes:
            try:
                wanted.append(self._where(node.key, node.document.frame_id))
            except CdpError:  # Its frame has gone. Asking for no node then gives None.
                wanted.append({})
        found = self.tab.send_each("DOM.resolveNode", wanted)
        handles = [answer["object"].get("objectId", "") if answer else "" for answer in found]
        calls = (_call_params(handle, function, argument, by_value=True) for handle in handles)
        answers = self.tab.send_each("Runtime.callFunctionOn", calls)
        return [answer["result"].get("value") if answer else None for answer in answers]

    def pick(self, node: Node, function: str, argument: Any = None) -> Node | None:
        """Calls a function that returns an element, and returns that element's node."""
        handle = self._handle(node.key, node.document.frame_id)
        picked = self._describe(self._call(handle, function, argument, by_value=False))
        return self.known(picked.get("backendNodeId"))

    def focused_key(self) -> int | None:
        """Returns the key of the element that has the focus, inside any frame or shadow root."""
        key = None
        root = self.snapshot.root.key
        frame_id = self.tab.main_frame_id
        while True:
            handle = self._handle(root, frame_id)
            active = self._describe(self._call(handle, _ACTIVE_ELEMENT, None, by_value=False))
            key = active.get("backendNodeId", key)
            shadows = [
                s for s in active.get("shadowRoots", []) if s["shadowRootType"] != "user-agent"
            ]
            if "contentDocument" in active:
                root = active["contentDocument"]["backendNodeId"]
                frame_id = active["frameId"]
            elif shadows:
                root = shadows[0]["backendNodeId"]
            else:
                return key

    def window_listens_for(self, event: str) -> bool:
        """Returns whether the page listens for the event on its window, which is not a node."""
        # Chromium lists a window's listeners only for the world that the handle comes from.
        asked = {"expression": "window", "objectGroup": _OBJECTS}
        window = result_of(self.tab.send("Runtime.evaluate", asked))
        found = self.tab.send("DOMDebugger.getEventListeners", {"objectId": window["objectId"]})
        return any(listener["type"] == event for listener in found["listeners"])

    def _add_listeners(self, snapshot: Snapshot) -> None:
        # A handle outside any group keeps the answer small: it then leaves the handlers out.
        where = self._where(snapshot.root.key, self.tab.main_frame_id) | {"objectGroup": ""}
        root = {"objectId": self.tab.send("DOM.resolveNode", where)["object"]["objectId"]}
        found = self.tab.send("DOMDebugger.getEventListeners", root | {"depth": -1, "pierce": True})
        events: dict[int, set[str]] = defaultdict(set)
        for listener in found["listeners"]:
            events[listener.get("backendNodeId")].add(listener["type"])
        for key in events.keys() & snapshot.by_key.keys():
            snapshot.by_key[key].events = frozenset(events[key])

    def _where(self, key: int, frame_id: str) -> Json:
        """Returns the parameters that ask for a handle to a node, in its frame's isolated world."""
        if frame_id not in self._worlds:
            self._worlds[frame_id] = self.tab.isolated_world(frame_id)
        world = self._worlds[frame_id]
        return {"backendNodeId": key, "executionContextId": world, "objectGroup": _OBJECTS}

    def _handle(self, key: int, frame_id: str) -> str:
        found = self.tab.send("DOM.resolveNode", self._where(key, frame_id))["object"]
        return str(found.get("objectId", ""))

    def _call(self, handle: str, function: str, argument: Any, *, by_value: bool) -> Json:
        params = _call_params(handle, function, argument, by_value=by_value)
        return result_of(self.tab.send("Runtime.callFunctionOn", params))

    def _describe(self, result: Json) -> Json:
        """Returns Chromium's description of the node that a call returned, or an empty one."""
        if "objectId" not in result:
            return {}
        return dict(self.tab.send("DOM.describeNode", {"objectId": result["objectId"]})["node"])


def _call_params(handle: str, function: str, argument: Any, *, by_value: bool) -> Json:
    return {
        "objectId": handle,
        "functionDeclaration": function,
        "arguments": [{"objectId": handle}, {"value": argument}],
        "returnByValue": by_value,
    }
