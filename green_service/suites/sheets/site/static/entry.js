// What is being typed into a cell, and the reference that the user is pointing out in it.
import { rangeName } from "./references.js";

const AWAITS_OPERAND = /[=(,;:+\-*/^&<>]\s*$/;
const STARTS_OPERAND = /^[\w$"'(]/;
const REFERENCE_AT_END = /(?<![\w$])(\$?)[A-Z]{1,3}(\$?)\d+(?::\$?[A-Z]{1,3}\$?\d+)?$/i;

export class Entry {
  // Whether the text has been changed since the entry began.
  isEdited = false;
  // The last reference that was pointed out, until the user goes on: { start, end, selection, prefix }.
  pointed = null;

  // `field` is the input that holds the text. While `isInPlace`, the arrow keys move its caret.
  constructor(field, draft, isInPlace) {
    this.field = field;
    this.draft = draft;
    this.isInPlace = isInPlace;
  }

  get text() {
    return this.field.value;
  }

  // Whether choosing cells now writes their name into the formula, instead of ending the entry.
  get canPoint() {
    if (this.pointed) return true;
    const before = this.text.slice(0, this.field.selectionStart);
    const after = this.text.slice(this.field.selectionEnd);
    const isInQuotes = before.split('"').length % 2 === 0;
    return before.startsWith("=") && !isInQuotes && AWAITS_OPERAND.test(before) && !STARTS_OPERAND.test(after);
  }

  // Writes the selection's name at the caret, or over the one that was pointed out before.
  // `prefix` names its sheet, if that is not the formula's own.
  pointAt(selection, prefix) {
    const start = this.pointed?.start ?? this.field.selectionStart;
    const end = this.pointed?.end ?? this.field.selectionEnd;
    const endsRange = this.text[start - 1] === ":";
    const name = (endsRange ? "" : prefix) + rangeName(selection.range);
    this.field.setRangeText(name, start, end, "end");
    this.pointed = { start, end: start + name.length, selection, prefix };
  }

  // Takes the reference before the caret one step through B2, $B$2, B$2 and $B2.
  cycleDollars() {
    const caret = this.field.selectionEnd;
    const found = REFERENCE_AT_END.exec(this.text.slice(0, caret));
    if (!found || !this.text.startsWith("=")) return;
    const [reference, columnMark, rowMark] = found;
    const nextColumnMark = columnMark ? "" : "$";
    const nextRowMark = columnMark === rowMark ? "$" : "";
    const marked = reference.replace(/\$?([A-Z]+)\$?(\d+)/gi, (_, column, row) =>
      nextColumnMark + column + nextRowMark + row);
    this.field.setRangeText(marked, found.index, caret, "end");
    this.pointed = null;
  }

  // Goes on in another input, with the same text and caret.
  moveTo(field) {
    const { value, selectionStart, selectionEnd } = this.field;
    this.field = field;
    field.value = value;
    field.focus();
    field.setSelectionRange(selectionStart, selectionEnd);
  }
}
