// Where a page would announce an error. An issue that is merely titled "Server error" is not there.
() => {
  const status = performance.getEntriesByType("navigation")[0]?.responseStatus;
  const text = document.body?.innerText ?? "";
  const places = "h1, [role=alert], [role=alertdialog], dialog, [class*=alert], [class*=error], [class*=toast]";
  const shown = [...document.querySelectorAll(places)].filter((element) => element.checkVisibility());
  const notices = text.length < 500 ? [text] : shown.map((element) => (element.innerText ?? "").slice(0, 500));
  return [status >= 400 ? `HTTP ${status}` : "", ...notices].join("\n").slice(0, 5000);
}
