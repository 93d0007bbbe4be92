// Finds the options of a <select> that have these values or labels, and with `choose`, chooses them.
// If one cannot be chosen, nothing is changed, and the result says which and why.
(list, { wanted, choose }) => {
  const plain = (text) => text.replace(/\s+/g, " ").trim();
  const options = [...list.options].filter((option) => !option.hidden);
  const chosen = [];
  for (const text of wanted) {
    // The agent sees labels, so a label comes before another option's value.
    const option = options.find(({ label }) => plain(label) === plain(text)) ??
      options.find(({ value }) => value === text);
    if (!option) return { missing: text, labels: options.map(({ label }) => plain(label)) };
    if (option.matches(":disabled")) return { disabled: text };
    chosen.push(option);
  }
  if (!choose) return {};
  list.selectedIndex = -1;
  for (const option of chosen) option.selected = true;
  list.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  list.dispatchEvent(new Event("change", { bubbles: true }));
  return {};
}
