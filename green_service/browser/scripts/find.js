// Returns the first element that matches a CSS selector, in the document or an open shadow root.
(selector) => {
  const find = (root) => {
    const found = root.querySelector(selector);
    if (found) return found;
    for (const { shadowRoot } of root.querySelectorAll("*")) {
      const inside = shadowRoot instanceof ShadowRoot && find(shadowRoot);
      if (inside) return inside;
    }
    return null;
  };
  return find(document);
}
