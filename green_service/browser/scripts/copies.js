// Runs in each frame's isolated world, and carries out the calls that copy_calls.js hands over.
// What is copied goes to the episode's own clipboard, through the binding `reportCopy`.
(mostCharacters) => {
  const TYPES = ["text/plain", "text/html"];
  const report = (textOf) => {
    const parts = TYPES.map((type) => [type, `${textOf(type) ?? ""}`.slice(0, mostCharacters).toWellFormed()]);
    reportCopy(JSON.stringify(Object.fromEntries(parts.filter(([, text]) => text))));
  };
  // As in a person's browser, a page that nobody has touched may not copy.
  const wasTouched = () => navigator.userActivation.hasBeenActive;

  performance.addEventListener("webassay-write", (call) => {
    if (!wasTouched() || document.featurePolicy?.allowsFeature("clipboard-write") === false) return;
    call.preventDefault();
    report((type) => call.detail[type]);
  });

  const selected = (focused) => {
    if (focused?.type === "password") return {};
    if (focused instanceof HTMLInputElement || focused instanceof HTMLTextAreaElement) {
      const text = focused.value.slice(focused.selectionStart ?? 0, focused.selectionEnd ?? 0);
      if (text) return { "text/plain": text };
    }
    const selection = getSelection();
    // A document with no window loads none of the pictures that are put in it.
    const holder = document.implementation.createHTMLDocument().body;
    if (selection.rangeCount) holder.append(selection.getRangeAt(0).cloneContents());
    return { "text/plain": selection.toString(), "text/html": holder.innerHTML };
  };

  performance.addEventListener("webassay-copy-selection", (call) => {
    if (!wasTouched()) return;
    call.preventDefault();
    let focused = document.activeElement;
    while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
    // The page may listen for the event, and put its own content in place of the selection.
    const clipboardData = new DataTransfer();
    const options = { clipboardData, bubbles: true, cancelable: true, composed: true };
    const anchor = focused === document.body ? getSelection().anchorNode : null;
    const target = (anchor instanceof Text ? anchor.parentElement : anchor) ?? focused ?? document;
    if (!target.dispatchEvent(new ClipboardEvent(call.detail, options))) {
      report((type) => clipboardData.getData(type));
      return;
    }
    const content = selected(focused);
    if (!content["text/plain"]) return;
    report((type) => content[type]);
    if (call.detail === "cut") document.execCommand("delete");
  });
}
