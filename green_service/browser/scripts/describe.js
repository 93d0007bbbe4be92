// Describes the element that an action is about to touch, with the fields of records.Element.
(target) => {
  // A form's field named "title" or "elements" hides the form's own property of that name.
  const unshadowed = (node) => {
    if (!(node instanceof HTMLFormElement)) return node;
    const get = (form, name) => {
      const value = Reflect.get(HTMLFormElement.prototype, name, form);
      return typeof value === "function" ? value.bind(form) : value;
    };
    return new Proxy(node, { get });
  };
  const element = unshadowed(target);
  const { x, y, width, height } = element.getBoundingClientRect();
  const isButton = ["submit", "button", "reset"].includes(element.type);
  const text = element.innerText || element.getAttribute("aria-label") || (isButton && element.value);
  // Returns everything that a person might call a control: its labels, text, title and so on.
  const names = (node) => {
    const isField = node.matches("input, select, textarea") && !["submit", "button", "reset"].includes(node.type);
    const labels = [...(node.labels ?? [])].map((label) => label.innerText);
    const written = isField ? [node.placeholder, node.name.replace(/[_\W]+/g, " ")] : [node.innerText || node.value];
    const pictured = node.querySelector("img[alt]")?.alt;
    const all = [...labels, ...written, node.getAttribute("aria-label"), node.title, node.alt, pictured];
    return all.map((name) => `${name ?? ""}`.trim().slice(0, 120)).filter(Boolean);
  };
  const control = element.closest("button, a, summary, input, select, textarea, [role=button], [role=menuitem], [role=link]");
  const submitter = SCRIPT("submitter")(target);
  const isInput = element.matches("input") && !isButton && !["image", "file"].includes(element.type);
  return {
    tag: element.localName,
    text: `${text || element.labels?.[0]?.innerText || element.title || ""}`.trim().slice(0, 300),
    box: [x, y, width, height],
    names: control ? names(control) : [],
    editable: Boolean(element.isContentEditable) || element.matches("textarea") ||
      (isInput && !["checkbox", "radio"].includes(element.type)),
    submits: isInput && element.form ? ((submitter && names(submitter)[0]) ?? "") : null,
    in_dialog: Boolean(element.closest("dialog, [role=dialog], [role=alertdialog], .modal")),
  };
}
