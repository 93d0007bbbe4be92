"""Lets our own scripts look into a page's closed shadow roots, which only DevTools can find."""

from contextlib import suppress

from green_service.browser.engine.cdp import CdpError, Json
from green_service.browser.engine.tab import Tab

_MOST_NODES = 5000
_OBJECTS = "webassay-closed-roots"
_REGISTER = """function () {
  const root = this.getRootNode();
  if (root instanceof ShadowRoot) (globalThis.closedRoots ??= new WeakMap()).set(root.host, root);
}"""


def register_closed_roots(tab: Tab) -> bool:
    """Notes each closed root in its frame's isolated world. Returns whether the page has any."""
    with tab.being_read():
        snapshot = tab.send("DOMSnapshot.captureSnapshot", {"computedStyles": []})
    strings = snapshot["strings"]
    has_any = False
    for document in snapshot["documents"]:
        if keys := _node_in_each_root(document["nodes"], strings):
            has_any = True
            with suppress(CdpError):  # The frame has gone meanwhile.
                _register(tab, strings[document["frameId"]], keys)
    return has_any


def _node_in_each_root(nodes: Json, strings: list[str]) -> list[int]:
    """Returns the keys of nodes in closed roots: one for each parent, which covers every root."""
    kinds = nodes.get("shadowRootType", {"index": [], "value": []})
    by_parent = {
        nodes["parentIndex"][index]: nodes["backendNodeId"][index]
        for index, kind in zip(kinds["index"], kinds["value"], strict=True)
        if strings[kind] == "closed" and not strings[nodes["nodeName"][index]].startswith("::")
    }
    return list(by_parent.values())[:_MOST_NODES]


def _register(tab: Tab, frame_id: str, keys: list[int]) -> None:
    where = {"executionContextId": tab.isolated_world(frame_id), "objectGroup": _OBJECTS}
    found = tab.send_each("DOM.resolveNode", ({"backendNodeId": key} | where for key in keys))
    handles = [answer["object"]["objectId"] for answer in found if answer]
    calls = ({"objectId": handle, "functionDeclaration": _REGISTER} for handle in handles)
    tab.send_each("Runtime.callFunctionOn", calls)
    tab.send("Runtime.releaseObjectGroup", {"objectGroup": _OBJECTS})
