// Returns the button that Enter presses in a form's field, if there is one.
(field) => {
  const isField = field instanceof HTMLInputElement && !["submit", "button", "reset", "image", "file"].includes(field.type);
  if (!isField || !field.form) return null;
  // A field named "elements" would hide the form's own list.
  const controls = Reflect.get(HTMLFormElement.prototype, "elements", field.form);
  return [...controls].find((control) => control.type === "submit") ?? null;
}
