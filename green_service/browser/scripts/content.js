// Returns a frame's visible "text", the values of its "fields", or its "html", for checks to read.
(kind) => {
  // A frame that is not displayed has no size.
  if (kind === "text") return innerWidth ? SCRIPT("shown_text")() : "";
  const roots = SCRIPT("roots")();
  const typed = "textarea, input:not([type=submit], [type=button], [type=radio], [type=checkbox], [type=hidden])";
  if (kind === "fields") {
    return roots.flatMap((root) => [...root.querySelectorAll(typed)].map(({ value }) => value)).join("\n");
  }

  if (!document.documentElement) return "";
  // The markup as the site made it: without the ids, and the values that marking copies into it.
  const copy = document.implementation.createHTMLDocument().importNode(document.documentElement, true);
  for (const element of [copy, ...copy.querySelectorAll("[bid]")]) {
    for (const name of ["bid", "browsergym_visibility_ratio", "browsergym_set_of_marks"]) {
      element.removeAttribute(name);
    }
    if (element.matches(`${typed}, select, li, button[value=""]`)) element.removeAttribute("value");
  }
  for (const input of copy.querySelectorAll("input")) input.toggleAttribute("checked", input.checked);
  return copy.outerHTML;
}
