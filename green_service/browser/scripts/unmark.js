// Removes BrowserGym's temporary attributes, and reads the few facts that its extractors do not.
() => {
  const unmark = BROWSERGYM_SCRIPT;
  unmark();

  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;

  // Where the viewport is in the page, so that a cut can keep that part: the small elements across
  // its middle, and the share of the page's text that comes before them.
  const points = [0.5, 0.25, 0.75, 0.05].map((across) => [innerWidth * across, innerHeight / 2]);
  const middle = points
    .flatMap((point) => document.elementsFromPoint(...point))
    .filter((element) => element.getBoundingClientRect().height < innerHeight);
  const caret = document.caretRangeFromPoint(...points[0]);
  const walker = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
  let before = null, total = 0;
  for (let node; (node = walker.nextNode()); ) {
    if (node === caret?.startContainer) before = total + caret.startOffset;
    if (!["script", "style"].includes(node.parentNode.localName)) total += node.length;
  }
  const scrolled = scrollY / Math.max(1, document.documentElement.scrollHeight - innerHeight);
  return {
    marked: "browsergym_elem_counter" in window,
    title: document.title,
    focused: focused?.getAttribute("bid") ?? "",
    middle: middle.map((element) => element.getAttribute("bid")).filter(Boolean),
    position: before === null ? scrolled : before / Math.max(1, total),
  };
}
