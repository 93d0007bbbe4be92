// Reads and writes the names of cells and ranges. Cells are { row, column }, counted from 1.
export const LAST = { row: 1048576, column: 16384 };

export const letters = (column) =>
  column ? letters(Math.floor((column - 1) / 26)) + String.fromCharCode(65 + ((column - 1) % 26)) : "";

export const cellName = ({ row, column }) => letters(column) + row;

export const same = (a, b) => a.row === b.row && a.column === b.column;

export const corners = (a, b) => [Math.min, Math.max].map((pick) => ({
  row: pick(a.row, b.row),
  column: pick(a.column, b.column),
}));

export const rangeName = (a, b) => (same(a, b) ? cellName(a) : corners(a, b).map(cellName).join(":"));

function parseCell(text) {
  const found = /^\$?([A-Z]{1,3})\$?([1-9]\d*)$/.exec(text.trim().toUpperCase());
  if (!found) return null;
  const column = [...found[1]].reduce((number, letter) => number * 26 + letter.charCodeAt() - 64, 0);
  const row = Number(found[2]);
  return row <= LAST.row && column <= LAST.column ? { row, column } : null;
}

// Reads B2, B2:D9 or Data!B2:D9.
export function parseRange(text) {
  const cut = text.lastIndexOf("!");
  const ends = text.slice(cut + 1).split(":").map(parseCell);
  if (ends.length > 2 || ends.includes(null)) return null;
  const sheet = cut < 0 ? null : text.slice(0, cut).trim().replace(/^'(.*)'$/, "$1");
  return { sheet, from: ends[0], to: ends.at(-1) };
}
