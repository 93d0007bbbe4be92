// Returns the text of the places where a page would announce an error: its HTTP status, main heading
// and alerts, or all of a short page. A list that merely mentions "Server error" is thus left out.
() => {
  const status = performance.getEntriesByType("navigation")[0]?.responseStatus;
  const text = document.body?.innerText ?? "";
  const places = "h1, [role=alert], [role=alertdialog], dialog, [class*=alert], [class*=error], [class*=toast]";
  const shown = [...document.querySelectorAll(places)].filter((element) => element.checkVisibility());
  const notices = text.length < 500 ? [text] : shown.map((element) => (element.innerText ?? "").slice(0, 500));
  return [status >= 400 ? `HTTP ${status}` : "", ...notices].join("\n").slice(0, 5000);
}
