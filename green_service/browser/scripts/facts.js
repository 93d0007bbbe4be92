// Reads the few facts about a frame that BrowserGym's extractors do not: its title, its focus, where
// its viewport is, and the clickable elements that the tree may leave out.
() => {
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
  let before = null;
  let total = 0;
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node === caret?.startContainer) before = total + caret.startOffset;
    if (!["script", "style"].includes(node.parentNode.localName)) total += node.length;
  }
  const scrolled = scrollY / Math.max(1, (document.documentElement?.scrollHeight ?? 0) - innerHeight);

  // Elements that act as controls without saying so, which the tree shows as plain text.
  const listening = window[Symbol.for("webassay.activity")]?.clickable;
  const hasPointer = (element) => element && getComputedStyle(element).cursor === "pointer";
  const brief = (text) => `${text ?? ""}`.replace(/\s+/g, " ").trim().slice(0, 60);
  const controls = [];
  for (const element of document.querySelectorAll("body :is(div, span, p, i, b, img, svg, a:not([href]))[bid]")) {
    const looksClickable = () => hasPointer(element) && !hasPointer(element.parentElement);
    if (!(element.onclick || listening?.has(element) || looksClickable())) continue;
    const { top, width, height } = element.getBoundingClientRect();
    if (!width || !height || Math.abs(top) > 3 * innerHeight || element.closest("[aria-hidden=true]")) continue;
    const text = brief(element.innerText);
    // The nearest ancestor with more text tells like controls apart, such as each row's delete icon.
    let around = element.parentElement;
    while (around.parentElement && brief(around.textContent).length <= text.length + 8) around = around.parentElement;
    const name = text || brief(element.title || element.getAttribute("class"));
    controls.push([element.getAttribute("bid"), name, brief(around.innerText)]);
    if (controls.length >= 200) break;
  }
  return {
    controls,
    title: document.title,
    focused: focused?.getAttribute("bid") ?? "",
    middle: middle.map((element) => element.getAttribute("bid")).filter(Boolean),
    position: before === null ? scrolled : before / Math.max(1, total),
  };
}
