// Gives an element the focus, and returns whether it took it.
(element) => {
  const hasFocus = () => Node.prototype.getRootNode.call(element).activeElement === element;
  const kind = [HTMLElement, SVGElement].find((type) => element instanceof type);
  if (!hasFocus()) kind?.prototype.focus.call(element, { preventScroll: true });
  return hasFocus();
}
