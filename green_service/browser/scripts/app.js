// Runs in a frame's isolated world, and reports the signs that its application is still at work.
// waiting/signs.py describes the answer.
({ timersWithinMs, ready }) => {
  const BUSY = `[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value]),
    [data-status=busy], [data-state=loading], [data-loading=true],
    img[src*=spinner i], img[src*=loading i][src*=".gif" i], img[src*=loader i][src*=".gif" i]`;
  const LABELLED = `[aria-label$="..."], [aria-label$="…"], img[alt$="..."], img[alt$="…"]`;
  const VERBS = "loading|running|saving|processing|connecting|searching|submitting|sending|uploading|" +
    "fetching|generating|thinking|working|updating|starting|initiali[sz]ing|please wait";
  const STATUS = new RegExp(`^(${VERBS})\\b.{0,40}(\\.\\.\\.|…)$|^(loading|please wait)\\.*$`, "i");
  const SPINNER_NAME = /spin|load|skeleton|shimmer|progress|busy/i;
  const FIELDS = "input, textarea, select, [contenteditable]";
  const CONTENT = `${FIELDS}, button, a[href], img, svg, canvas, video, audio, iframe, frame, embed, object`;
  const MOUNTS = "main, [role=main], #root, #app, #__next, #__nuxt, app-root";
  const MOST_INDICATORS = 50;

  // A form's fields hide the form's own members of the same name, in every world.
  const call = (method, element, ...args) => Element.prototype[method].apply(element, args);
  const read = (property, node) => Reflect.get(Element.prototype, property, node);
  const parentOf = (node) => read("parentElement", node) ?? read("parentNode", node)?.host;

  // Calls `visit` with each element and text under the root, and `enter` with each open shadow root,
  // until `visit` returns true.
  const walk = (root, visit, enter = () => {}) => {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    for (let node = root; node; node = walker.nextNode()) {
      if (visit(node)) return true;
      if (node.shadowRoot instanceof ShadowRoot) {
        enter(node.shadowRoot);
        if (walk(node.shadowRoot, visit, enter)) return true;
      }
    }
    return false;
  };
  const boxOf = (node) => {
    if (node instanceof Element) return call("getBoundingClientRect", node);
    const range = document.createRange();
    range.selectNode(node);
    return range.getBoundingClientRect();
  };
  const isShown = (node) => {
    let element = node instanceof Element ? node : parentOf(node);
    while (element && getComputedStyle(element).display === "contents") element = parentOf(element);
    const options = { checkOpacity: true, checkVisibilityCSS: true };
    if (!element || !call("checkVisibility", element, options)) return false;
    const { width, height } = boxOf(node);
    return width > 0 && height > 0;
  };
  // A placeholder further down often stays until it is scrolled to.
  const isInView = (node) => {
    const { top, bottom, left, right } = boxOf(node);
    return bottom > 0 && right > 0 && top < innerHeight && left < innerWidth;
  };

  const roots = [document];
  const statusTexts = [];
  const noteStatus = (node) => {
    if (node.nodeType === Node.TEXT_NODE && node.length < 200 && STATUS.test(node.data.trim())) {
      statusTexts.push(node);
    }
  };
  walk(document, noteStatus, (root) => roots.push(root));
  const all = (selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]);

  const isSpinner = ({ playState, effect, animationName }) => {
    if (playState !== "running" || !effect?.target) return false;
    if (effect.getComputedTiming().endTime < Infinity) return false;
    const turns = (frame) => frame.rotate || /rotate/.test(frame.transform);
    const names = `${animationName} ${call("getAttribute", effect.target, "class")}`;
    return SPINNER_NAME.test(names) || effect.getKeyframes().some(turns);
  };
  const labelOf = (element) => call("getAttribute", element, "aria-label") ?? element.alt;
  // What a person has typed, and code that a page quotes, is no status.
  const isQuoted = (text) => call("closest", parentOf(text), "textarea, [contenteditable], pre, code");
  // Names an indicator by its place, so that it is known again when the page draws it anew.
  const placeOf = (node) => {
    const names = [];
    let element = node instanceof Element ? node : parentOf(node);
    for (; element && names.length < 4; element = parentOf(element)) {
      names.push(`${read("localName", element)}#${read("id", element)}.${read("classList", element)[0] ?? ""}`);
    }
    return names.join(" ").replace(/\d+/g, "").slice(0, 300);
  };
  const indicators = () => {
    const candidates = new Set([
      ...all(BUSY),
      ...all(LABELLED).filter((element) => STATUS.test(labelOf(element))),
      ...statusTexts.filter((text) => !isQuoted(text)),
      ...roots.flatMap((root) => root.getAnimations()).filter(isSpinner).map(({ effect }) => effect.target),
    ]);
    const shown = [...candidates].filter((node) => isInView(node) && isShown(node));
    const counts = new Map();
    return shown.slice(0, MOST_INDICATORS).map(placeOf).map((place) => {
      counts.set(place, (counts.get(place) ?? 0) + 1);
      return `${place} ${counts.get(place)}`;
    });
  };

  const isContent = (node) => {
    if (node instanceof Text) return /\S/.test(node.data) && isShown(node);
    return node instanceof Element && call("matches", node, CONTENT) && isShown(node);
  };
  const isEmpty = (root) => !walk(root, isContent);
  const hasScripts = document.scripts.length > 0;
  const isBlank = hasScripts && isEmpty(document);
  // Beside a form, an empty area is more likely waiting for the user than for its application.
  const hasEmptyMain = () => {
    const mounts = all(MOUNTS).filter((mount) => call("checkVisibility", mount));
    return mounts.some(isEmpty) && !all(FIELDS).some(isShown);
  };

  const spaced = (text) => text.replace(/\s+/g, " ").trim();
  const shownText = () => {
    const tops = roots.flatMap((root) => [...root.children]).filter((top) => call("checkVisibility", top));
    return spaced(tops.map((top) => top.innerText ?? "").join(" "));
  };
  const found = {};
  for (const [field, wanted] of Object.entries(ready)) {
    if (field.startsWith("text")) found[field] = shownText().includes(spaced(wanted));
    else if (CSS.supports(`selector(:not(${wanted}))`)) found[field] = all(wanted).some(isShown);
  }

  // timers.js answers this from the page's own world.
  const detail = performance.now() + timersWithinMs;
  const question = new CustomEvent("webassay-is-idle", { detail, cancelable: true });
  return {
    indicators: indicators(),
    is_blank: isBlank,
    has_empty_main: hasScripts && hasEmptyMain(),
    has_timers: performance.dispatchEvent(question),
    is_loading: document.readyState !== "complete",
    found,
  };
}
