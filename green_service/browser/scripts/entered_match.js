// Finds the first element that matches a CSS selector, taking `[value]` and `[checked]` to mean what
// has been entered. Returns its value or text in a list, which is empty if nothing matches. Returns
// null if only Playwright can tell: the selector is not plain CSS, or may reach into a shadow root.
(selector) => {
  if (!CSS.supports(`selector(:not(${selector}))`)) return null;
  const scratch = document.implementation.createHTMLDocument();
  const roots = [document]; // The loop also visits each shadow root that it adds.
  for (const root of roots) {
    // The attributes are written on a copy, so that the page sees no change.
    const copy = scratch.createDocumentFragment();
    for (const top of root.children) copy.append(scratch.importNode(top, true));
    const elements = [...root.querySelectorAll("*")];
    const copies = [...copy.querySelectorAll("*")];
    const isField = (element) => Element.prototype.matches.call(element, "input, textarea, select");
    elements.forEach((element, index) => {
      if (element.shadowRoot instanceof ShadowRoot) roots.push(element.shadowRoot);
      if (!isField(element)) return;
      copies[index].setAttribute("value", element.value);
      copies[index].toggleAttribute("checked", element.checked === true);
    });
    const found = elements[copies.indexOf(copy.querySelector(selector))];
    if (found) return [isField(found) ? found.value : (found.innerText ?? found.textContent).trim()];
  }
  return roots.length > 1 ? null : [];
}
