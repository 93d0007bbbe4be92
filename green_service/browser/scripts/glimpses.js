// Reports what a frame shows whenever that changes, for the probes that are named: "text", and
// "selector:S" for CSS or XPath. The top frame also reports its "url". It only reads, and it keeps to
// about a tenth of the page's time.
(probes) => {
  const selectors = probes.filter((probe) => probe.startsWith("selector:"));
  const observed = new WeakSet();
  let reported = "";
  let freeAt = 0;
  let timer;

  const firstMatch = (selector) => {
    if (!/^(xpath=|\(*\/\/|\.\.)/.test(selector)) return SCRIPT("entered_match")(selector)?.[0];
    const path = selector.replace(/^xpath=/, "");
    const found = document.evaluate(path, document, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue;
    return found ? (found.matches?.("input, textarea, select") ? found.value : (found.innerText ?? found.textContent).trim()) : undefined;
  };
  const look = () => {
    const began = performance.now();
    const glimpse = window === top ? { url: location.href } : {};
    if (document.documentElement) {
      for (const root of SCRIPT("roots")()) {
        if (!observed.has(root)) observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
        observed.add(root);
      }
      // A frame that is not displayed has no size.
      if (probes.includes("text") && innerWidth) glimpse.text = SCRIPT("shown_text")();
      for (const probe of selectors) glimpse[probe] = firstMatch(probe.slice("selector:".length));
    }
    const report = JSON.stringify(glimpse);
    if (report !== reported) webassayGlimpse((reported = report));
    const pause = 10 * (performance.now() - began);
    freeAt = performance.now() + pause;
    lookIn(Math.max(pause, 200)); // A transition or a new shadow root changes nothing that is observed.
  };
  const lookIn = (milliseconds) => {
    clearTimeout(timer);
    timer = setTimeout(look, milliseconds);
  };
  const onChange = () => (performance.now() >= freeAt ? look() : lookIn(freeAt - performance.now()));
  const observer = new MutationObserver(onChange);
  observer.observe(document, { subtree: true, childList: true });
  globalThis.navigation?.addEventListener("currententrychange", onChange);
  look();
}
