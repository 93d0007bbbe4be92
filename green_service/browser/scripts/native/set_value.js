// Sets a field that has a picker in place of typed text, such as a date or a slider. Returns false,
// and leaves the field as it was, if the field cannot hold that value.
(field, value) => {
  const before = field.value;
  field.value = value;
  const isNumber = field.type === "range" && value !== "";
  const isKept = isNumber ? Number(field.value) === Number(value) : field.value === value;
  if (!isKept) {
    field.value = before;
    return false;
  }
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
  return true;
}
