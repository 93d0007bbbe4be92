// Says whether an element is still in the page, and whether it can be operated.
(element) => {
  // A form's fields hide its own methods, so the methods are taken from the prototype.
  const closest = (selector) => Element.prototype.closest.call(element, selector);
  const matches = (node, selector) => Element.prototype.matches.call(node, selector);
  const control = closest("button, a[href], input, select, textarea, option, [role], [aria-disabled]");
  const own = [element, control, closest("label")?.control].filter(Boolean);
  const list = element instanceof HTMLOptionElement && closest("select");
  return {
    isGone: !Reflect.get(Node.prototype, "isConnected", element),
    isDisabled: own.some((node) => matches(node, ":disabled, [aria-disabled=true]")) || Boolean(list?.disabled),
    isReadOnly: element.readOnly === true || matches(element, "[aria-readonly=true]"),
    isExpanded: matches(element, "[aria-expanded=true]"),
    isChecked: element.checked === true,
    value: typeof element.value === "string" ? element.value : null,
    maxLength: typeof element.maxLength === "number" ? element.maxLength : -1,
  };
}
