// A selector engine for Playwright. It matches each element on a path from scripts/native/path.js,
// from the document down. The path ends early at a closed shadow root, which no selector can enter.
{
  queryAll(root, path) {
    const elements = [];
    let node = root;
    for (const step of JSON.parse(path)) {
      node = step < 0 ? node.shadowRoot : Reflect.get(Node.prototype, "childNodes", node)[step];
      if (!node) break;
      if (node instanceof Element) elements.push(node);
    }
    return elements;
  },
  query(root, path) {
    return this.queryAll(root, path).at(-1) ?? null;
  },
}
