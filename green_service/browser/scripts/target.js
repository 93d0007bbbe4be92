// Describes the element that an action is about to touch: by its id, a CSS selector or a point,
// or else the focused one.
({ bid, selector, point }) => {
  const find = (root) => {
    const found = root.querySelector(selector ?? `[bid="${bid}"]`);
    if (found) return found;
    for (const { shadowRoot } of root.querySelectorAll("*")) {
      const inside = shadowRoot && find(shadowRoot);
      if (inside) return inside;
    }
    return null;
  };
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
  if (bid || selector) element = find(document);
  else if (point) element = at(...point);
  else element = deepest((root) => root.activeElement);
  if (!element) return null;

  const { x, y, width, height } = element.getBoundingClientRect();
  const above = at(x + width / 2, y + height / 2);
  const isButton = ["submit", "button", "reset"].includes(element.type);
  const text = element.innerText || element.getAttribute("aria-label") || (isButton && element.value);
  // Returns the ids of a node and of its ancestors, innermost first.
  const lineage = (node) => (node ? [node.getAttribute?.("bid"), ...lineage(node.parentNode ?? node.host)] : []);
  // Returns everything that a person might call a control: its labels, text, title and so on.
  const names = (node) => {
    const isField = node.matches("input, select, textarea") && !["submit", "button", "reset"].includes(node.type);
    const labels = [...(node.labels ?? [])].map((label) => label.innerText);
    const written = isField ? [node.placeholder, node.name.replace(/[_\W]+/g, " ")] : [node.innerText || node.value];
    const pictured = node.querySelector("img[alt]")?.alt;
    const all = [...labels, ...written, node.getAttribute("aria-label"), node.title, node.alt, pictured];
    return all.map((name) => `${name ?? ""}`.trim().slice(0, 120)).filter(Boolean);
  };
  const control = element.closest("button, a, summary, input, select, textarea, [role=button], [role=menuitem], [role=link]");
  const isInput = element.matches("input") && !isButton && !["image", "file"].includes(element.type);
  const form = isInput ? element.form : null;
  const submitter = form && [...form.elements].find((field) => field.type === "submit");
  // A drop-down's options are drawn outside the page, where no click can reach them.
  const isOpen = CSS.supports("selector(:open)") ? "select:open" : "select:focus";
  const list = element.matches("option") ? element.closest("select") : point && document.querySelector(isOpen);
  return {
    dropDown: list && list !== element && !list.multiple && list.size < 2 ? list.getAttribute("bid") : null,
    lineage: lineage(element).filter(Boolean),
    submitterLineage: lineage(submitter).filter(Boolean),
    element: {
      bid: element.getAttribute("bid") ?? "",
      tag: element.localName,
      text: `${text || element.labels?.[0]?.innerText || element.title || ""}`.trim().slice(0, 300),
      box: [x, y, width, height],
      names: control ? names(control) : [],
      editable: Boolean(element.isContentEditable) || element.matches("textarea") ||
        (isInput && !["checkbox", "radio"].includes(element.type)),
      submits: form ? ((submitter && names(submitter)[0]) ?? "") : null,
      in_dialog: Boolean(element.closest("dialog, [role=dialog], [role=alertdialog], .modal")),
    },
    usable: width > 0 && height > 0 && !element.matches(":disabled") &&
      getComputedStyle(element).visibility === "visible",
    covered: Boolean(above) && !element.contains(above),
    readOnly: Boolean(element.readOnly),
  };
}
