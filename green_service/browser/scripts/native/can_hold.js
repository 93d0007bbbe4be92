// Returns whether a field with a picker, such as a date or a slider, can hold a value.
(field, value) => {
  const copy = field.cloneNode();
  copy.value = value;
  const isNumber = field.type === "range" && value !== "";
  return isNumber ? Number(copy.value) === Number(value) : copy.value === value;
}
