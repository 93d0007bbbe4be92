// Reads and writes the names of cells and ranges.
//
// A cell is { row, column }, counted from 1. A range is { top, left, bottom, right }, edges included.
export const FIRST = { row: 1, column: 1 };
export const LAST = { row: 1048576, column: 16384 };

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const same = (one, other) => one.row === other.row && one.column === other.column;

export function letters(column) {
  if (!column) return "";
  return letters(Math.floor((column - 1) / 26)) + String.fromCharCode(65 + ((column - 1) % 26));
}

export const cellName = ({ row, column }) => letters(column) + row;

// Returns the cell that lies this far from another, or the nearest one on the sheet.
export function offset({ row, column }, down, across) {
  return { row: clamp(row + down, 1, LAST.row), column: clamp(column + across, 1, LAST.column) };
}

export function rangeBetween(one, other) {
  return {
    top: Math.min(one.row, other.row),
    left: Math.min(one.column, other.column),
    bottom: Math.max(one.row, other.row),
    right: Math.max(one.column, other.column),
  };
}

export const firstCell = ({ top, left }) => ({ row: top, column: left });

export const lastCell = ({ bottom, right }) => ({ row: bottom, column: right });

export function holds({ top, left, bottom, right }, { row, column }) {
  return top <= row && row <= bottom && left <= column && column <= right;
}

export const isWholeColumns = ({ top, bottom }) => top === 1 && bottom === LAST.row;

export const isWholeRows = ({ left, right }) => left === 1 && right === LAST.column;

// Names a range by its corners, which is the form that the server reads.
export function cornerNames(range) {
  const first = cellName(firstCell(range));
  const last = cellName(lastCell(range));
  return first === last ? first : `${first}:${last}`;
}

// Names a range as a person would: B2, B2:D9, B:D or 2:9.
export function rangeName(range) {
  if (isWholeColumns(range)) return `${letters(range.left)}:${letters(range.right)}`;
  if (isWholeRows(range)) return `${range.top}:${range.bottom}`;
  return cornerNames(range);
}

// Reads one end of a range. The row of B, or the column of 2, is null.
function parseEnd(text) {
  const found = /^(?:\$?([A-Z]{1,3}))?(?:\$?([1-9]\d*))?$/.exec(text.trim().toUpperCase());
  if (!found?.[0]) return null;
  const [, columnLetters = "", digits] = found;
  const column = [...columnLetters].reduce((sum, letter) => sum * 26 + letter.charCodeAt() - 64, 0) || null;
  const row = digits ? Number(digits) : null;
  return row <= LAST.row && column <= LAST.column ? { row, column } : null;
}

// Reads B2, B2:D9, B:D, B2:B or 2:9, with or without a sheet's name, as { sheet, range }. Else null.
export function parseRange(text) {
  const cut = text.lastIndexOf("!");
  const ends = text.slice(cut + 1).split(":").map(parseEnd);
  if (ends.length > 2 || ends.includes(null)) return null;
  const from = ends[0];
  const to = ends.at(-1);
  const isCell = from.row && from.column;
  const isAlike = Boolean(from.row) === Boolean(to.row) && Boolean(from.column) === Boolean(to.column);
  if (!isCell && !(ends.length === 2 && isAlike)) return null;
  const range = rangeBetween(
    { row: from.row ?? 1, column: from.column ?? 1 },
    { row: to.row ?? LAST.row, column: to.column ?? LAST.column },
  );
  if (cut < 0) return { sheet: null, range };
  return { sheet: text.slice(0, cut).trim().replace(/^'(.*)'$/, "$1").replaceAll("''", "'"), range };
}
