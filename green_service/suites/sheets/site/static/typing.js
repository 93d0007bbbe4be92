// Turns typing in a cell or in the formula bar into the active cell's entry.
import { Selection } from "./selection.js";

// Returns whether a field's text has arrived in one piece, as from an agent's `fill`.
export function arrivedWhole({ isComposing, data, target }) {
  return !isComposing && data === target.value && [...data].length > 1;
}

// Automation tools insert a tab or a line break as text, where a keyboard would press the key.
// If a `beforeinput` event brings a text that ends with one, this enters the rest and returns it.
export function takeEndingKey(event) {
  const [, text, ending] = /^([^\t\n]*)([\t\n])$/.exec(event.data ?? "") ?? [];
  if (!ending || event.inputType !== "insertText") return null;
  event.preventDefault();
  if (text) {
    const field = event.target;
    field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
    field.dispatchEvent(new InputEvent("input", { bubbles: true }));
  }
  return ending;
}

export function handleTyping(sheet) {
  const { grid, formulaBar } = sheet;

  function onInput(event) {
    const field = event.target;
    if (!sheet.entry) sheet.beginEntry(field, field === formulaBar);
    sheet.entry.pointed = null;
    const isComplete = arrivedWhole(event) && !sheet.entry.canPoint;
    sheet.saveEntry({ isUnfinished: !isComplete });
    // A cell that was filled in one piece goes on to show its value.
    if (isComplete && field !== formulaBar) sheet.finishEntry();
    sheet.draw();
  }

  // Once the user has placed the caret, the arrow keys move it, and pointing begins there.
  function onCaretPlaced({ target }) {
    if (sheet.entry?.field !== target) return;
    sheet.entry.isInPlace = true;
    sheet.entry.pointed = null;
  }

  function onFocus({ target }) {
    if (target === sheet.entry?.field) return;
    if (target === formulaBar) {
      if (sheet.entry) Object.assign(sheet.entry, { field: formulaBar, isInPlace: true, pointed: null });
      else sheet.beginEntry(formulaBar, true);
    } else {
      const cell = target === sheet.activeInput ? null : grid.cellOf(target);
      if (cell) {
        sheet.finishEntryOnShownSheet();
        sheet.selection = new Selection(cell);
      } else {
        sheet.finishEntry();
      }
    }
    sheet.draw();
  }

  for (const element of [grid.element, formulaBar]) {
    element.addEventListener("input", onInput);
    element.addEventListener("mousedown", onCaretPlaced);
  }
  document.addEventListener("focusin", onFocus);
}
