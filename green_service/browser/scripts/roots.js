// Returns the document and each shadow root in it. read/closed_roots.py makes the closed ones known.
() => {
  const roots = [document]; // The loop also visits each shadow root that it adds.
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) {
      const inner = element.shadowRoot ?? globalThis.closedRoots?.get(element);
      if (inner instanceof ShadowRoot) roots.push(inner);
    }
  }
  return roots;
}
