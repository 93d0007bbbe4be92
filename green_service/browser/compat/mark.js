// Gives every element its id, with BrowserGym's own script.
// compat/browsergym.py puts that script in place of the name in capitals.
async ({ prefix, geometry }) => {
  const mark = BROWSERGYM_SCRIPT;

  // Declared later in the same scope, these two replace the script's own helpers. Visibility and
  // hit-testing are most of its cost, and only the marked screenshot and raw objects show them.
  async function until(finished, timeout) {
    const { painted } = window[Symbol.for("webassay.activity")] ?? {};
    const deadline = Date.now() + timeout;
    while (geometry && !finished() && Date.now() < deadline) {
      await (painted?.() ?? new Promise((resolve) => setTimeout(resolve, 10)));
    }
  }
  if (!geometry) whoCapturesCenterClick = () => "nobody";

  // BrowserGym refuses a page that uses this attribute itself, as auction sites do.
  if (!("browsergym_elem_counter" in window)) {
    for (const element of document.querySelectorAll("[bid]")) element.removeAttribute("bid");
  }
  await mark([prefix, "bid", "standard_html"]);
}
