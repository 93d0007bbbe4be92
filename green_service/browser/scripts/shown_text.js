// Returns the text that a frame shows, in the order in which it is drawn. Unlike `innerText`, it goes
// into shadow roots, and leaves out the options of a drop-down that are not chosen. If a style changes
// the letters' case, the text comes twice: as it is shown, and as it is written.
() => {
  const shown = [];
  const written = [];
  const add = (text, transform) => {
    written.push(text);
    if (transform === "uppercase") text = text.toUpperCase();
    if (transform === "lowercase") text = text.toLowerCase();
    if (transform === "capitalize") text = text.replace(/(?<![\p{L}\p{N}'’])\p{Ll}/gu, (c) => c.toUpperCase());
    shown.push(text);
  };
  // A form's fields hide its properties if they have the same name, so these are taken directly.
  const getter = (type, name) => Object.getOwnPropertyDescriptor(type.prototype, name).get;
  const [nodesOf, tagOf, rootOf] = [getter(Node, "childNodes"), getter(Element, "localName"), getter(Element, "shadowRoot")];
  const childrenOf = (element, tag) => {
    const root = rootOf.call(element) ?? globalThis.closedRoots?.get(element);
    if (root) return root.childNodes;
    if (tag === "slot" && element.assignedNodes?.().length) return element.assignedNodes();
    if (tag === "details" && !element.open) return [...element.children].filter((c) => c.localName === "summary");
    return nodesOf.call(element);
  };
  const unread = /^(script|style|noscript|template|textarea|iframe|canvas|video|audio|title|desc|defs)$/;

  // Each entry is a node with its parent's style, or a line break that closes a box.
  const pending = [[document.body ?? document.documentElement]];
  while (pending.length) {
    const [node, outer] = pending.pop();
    if (node === "\n") add(node);
    else if (node instanceof Text) outer.visibility === "visible" && add(node.data, outer.textTransform);
    else if (node instanceof Element) {
      const tag = tagOf.call(node);
      const style = getComputedStyle(node);
      if (unread.test(tag) || style.display === "none" || style.contentVisibility === "hidden") continue;
      if (tag === "br" || !["inline", "contents"].includes(style.display)) {
        add("\n");
        pending.push(["\n"]);
      }
      if (tag === "select" && !node.multiple && node.size <= 1) {
        if (style.visibility === "visible") add(node.selectedOptions[0]?.label ?? "", style.textTransform);
        continue;
      }
      const children = childrenOf(node, tag);
      for (let index = children.length - 1; index >= 0; index--) pending.push([children[index], style]);
    }
  }
  const forms = new Set([shown, written].map((parts) => parts.join("").replace(/\s*\n\s*/g, "\n").trim()));
  return [...forms].join("\n");
}
