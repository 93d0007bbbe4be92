// Gives an element the focus, and returns whether it took it.
(element) => {
  const kind = [HTMLElement, SVGElement].find((type) => element instanceof type);
  kind?.prototype.focus.call(element, { preventScroll: true });
  return Node.prototype.getRootNode.call(element).activeElement === element;
}
