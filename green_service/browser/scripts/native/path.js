// Returns the way down to an element from its document, which scripts/native/by_path.js follows.
// Each step is a child's place among its siblings, or -1 for the way into a shadow root.
(element) => {
  const read = (type, name, node) => Reflect.get(type.prototype, name, node);
  const steps = [];
  for (let node = element; node && node !== document; ) {
    if (node instanceof ShadowRoot) {
      steps.push(-1);
      node = node.host;
    } else {
      const parent = read(Node, "parentNode", node);
      steps.push(parent ? [...read(Node, "childNodes", parent)].indexOf(node) : 0);
      node = parent;
    }
  }
  return steps.reverse();
}
