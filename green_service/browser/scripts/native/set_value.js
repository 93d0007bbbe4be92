// Sets a field that has a picker in place of typed text, with the events that the picker would send.
(field, value) => {
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}
