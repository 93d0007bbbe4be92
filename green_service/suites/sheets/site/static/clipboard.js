// Copies, cuts and pastes cells.
//
// The clipboard gets the cells' displayed text, and the server remembers the cells themselves.
// When that same text is pasted, the server pastes those cells, formulas and formats included.
import { dataEnd } from "./outline.js";
import { LAST, firstCell, holds, lastCell, offset, rangeName } from "./references.js";
import { Selection } from "./selection.js";

const MAX_CHARACTERS = 32767;

export function handleClipboard(sheet) {
  const { grid } = sheet;
  let copied = null; // { text, range, isCut }
  let wantsValues = false;

  const isForCells = ({ target }) => !sheet.entry && grid.element.contains(target);

  function onCopy(event) {
    if (!isForCells(event)) {
      // Text from a field now replaces the cells, even if it reads the same as they do.
      if (copied && String(document.getSelection())) forget();
      return;
    }
    event.preventDefault();
    const { range } = sheet.selection;
    copied = { text: textOf(grid, range), range, isCut: event.type === "cut" };
    event.clipboardData.setData("text/plain", copied.text);
    sheet.marked = { sheet: grid.view.sheet, range };
    sheet.run(event.type, { text: copied.text });
  }

  function forget() {
    copied = null;
    sheet.marked = null;
    sheet.send("forget_copy", { is_unfinished: Boolean(sheet.entry?.isEdited) });
  }

  function onPaste(event) {
    if (!isForCells(event)) return;
    event.preventDefault();
    const text = event.clipboardData.getData("text/plain").replaceAll("\r\n", "\n");
    const isOurs = copied?.text === text;
    const size = isOurs ? sizeOfRange(copied.range) : sizeOfText(text);
    const moves = isOurs && copied.isCut && !wantsValues;
    if (!isOurs || copied.isCut) sheet.marked = null;
    if (isOurs) copied.isCut = false;
    sheet.run(wantsValues ? "paste_values" : "paste", { text });
    const { range } = sheet.selection;
    const selected = moves ? size : sizeOfRange(range);
    const rows = Math.max(Math.floor(selected.rows / size.rows), 1) * size.rows;
    const columns = Math.max(Math.floor(selected.columns / size.columns), 1) * size.columns;
    sheet.choose(new Selection(firstCell(range), offset(firstCell(range), rows - 1, columns - 1)));
  }

  document.addEventListener("copy", onCopy);
  document.addEventListener("cut", onCopy);
  document.addEventListener("paste", onPaste);
  // A paste event does not say which keys caused it. Ctrl+Shift+V pastes values without formulas.
  document.addEventListener("keydown", ({ shiftKey, code }) => (wantsValues = shiftKey && code === "KeyV"));
  document.addEventListener("keyup", () => (wantsValues = false));
}

// Returns the cells' displayed text. The page has only the cells in view, so for others, or for
// too long a text, it returns the range's name.
function textOf(grid, range) {
  const end = dataEnd(grid.view.outline);
  const bottom = range.bottom === LAST.row ? Math.max(end.row, range.top) : range.bottom;
  const right = range.right === LAST.column ? Math.max(end.column, range.left) : range.right;
  const name = `[cells ${rangeName(range)}]`;
  if (!holds(grid.window, firstCell(range)) || !holds(grid.window, lastCell({ bottom, right }))) return name;
  const lines = [];
  for (let row = range.top; row <= bottom; row++) {
    const texts = [];
    for (let column = range.left; column <= right; column++) texts.push(grid.at({ row, column }).text);
    lines.push(texts.join("\t"));
  }
  const text = lines.join("\n");
  return text && text.length <= MAX_CHARACTERS ? text : name;
}

function sizeOfRange({ top, left, bottom, right }) {
  return { rows: bottom - top + 1, columns: right - left + 1 };
}

function sizeOfText(text) {
  const lines = text.replace(/\n$/, "").split("\n");
  return { rows: lines.length, columns: Math.max(...lines.map((line) => line.split("\t").length)) };
}
