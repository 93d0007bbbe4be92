// Finds the first element that matches a CSS selector, in the document or in one shadow root. `[value]`
// and `[checked]` mean what has been entered. Returns its value or text in a list, which is empty if
// nothing matches. Returns null if only Playwright can tell: the selector is not plain CSS, or may reach
// from one root into another.
(selector) => {
  if (!CSS.supports(`selector(:not(${selector}))`)) return null;
  const isField = (element) => Element.prototype.matches.call(element, "input, textarea, select");
  const asEntered = (root) => {
    // The attributes are written on a copy, so that the page sees no change.
    const scratch = document.implementation.createHTMLDocument();
    const copy = scratch.createDocumentFragment();
    for (const top of root.children) copy.append(scratch.importNode(top, true));
    const elements = [...root.querySelectorAll("*")];
    const copies = [...copy.querySelectorAll("*")];
    elements.forEach((element, index) => {
      if (!isField(element)) return;
      copies[index].setAttribute("value", element.value);
      copies[index].toggleAttribute("checked", element.checked === true);
    });
    return elements[copies.indexOf(copy.querySelector(selector))];
  };
  const roots = SCRIPT("roots")();
  for (const root of roots) {
    const found = /\[\s*(value|checked)\b/.test(selector) ? asEntered(root) : root.querySelector(selector);
    if (found) return [isField(found) ? found.value : (found.innerText ?? found.textContent).trim()];
  }
  return roots.length > 1 ? null : [];
}
