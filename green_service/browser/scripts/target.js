// Finds the element that one of BrowserGym's actions is about to touch: by its id, a CSS selector
// or a point, or else the focused one. Returns its description and its state.
({ bid, selector, point }) => {
  // Picks an element from the document, and then from each shadow root that the pick leads to.
  const deepest = (pick) => {
    let element = pick(document);
    while (element?.shadowRoot) {
      const inner = pick(element.shadowRoot);
      if (!inner || inner === element) break;
      element = inner;
    }
    return element;
  };
  const at = (x, y) => deepest((root) => root.elementFromPoint(x, y));
  let element;
  if (bid || selector) element = SCRIPT("find")(selector ?? `[bid="${bid}"]`);
  else if (point) element = at(...point);
  else element = deepest((root) => root.activeElement);
  if (!element) return null;

  const { x, y, width, height } = element.getBoundingClientRect();
  const above = at(x + width / 2, y + height / 2);
  // Returns the ids of a node and of its ancestors, innermost first.
  const lineage = (node) => (node ? [node.getAttribute?.("bid"), ...lineage(node.parentNode ?? node.host)] : []);
  // A drop-down's options are drawn outside the page, where no click can reach them.
  const isOpen = CSS.supports("selector(:open)") ? "select:open" : "select:focus";
  const list = element.matches("option") ? element.closest("select") : point && document.querySelector(isOpen);
  return {
    dropDown: list && list !== element && !list.multiple && list.size < 2 ? list.getAttribute("bid") : null,
    lineage: lineage(element).filter(Boolean),
    submitterLineage: lineage(SCRIPT("submitter")(element)).filter(Boolean),
    element: { bid: element.getAttribute("bid") ?? "", ...SCRIPT("describe")(element) },
    usable: width > 0 && height > 0 && !element.matches(":disabled") &&
      getComputedStyle(element).visibility === "visible",
    covered: Boolean(above) && !element.contains(above),
    readOnly: Boolean(element.readOnly),
  };
}
