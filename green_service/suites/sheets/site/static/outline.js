// Finds the edges of a sheet's data.
//
// An outline comes from the server. For each column, it has the first and last row of each run of
// filled cells.
import { LAST, offset, same } from "./references.js";

export function isFilled(outline, { row, column }) {
  return (outline[column] ?? []).some(([first, last]) => first <= row && row <= last);
}

// Returns the cell in the last filled row and the last filled column.
export function dataEnd(outline) {
  const end = { row: 1, column: 1 };
  for (const [column, runs] of Object.entries(outline)) {
    end.row = Math.max(end.row, runs.at(-1)[1]);
    end.column = Math.max(end.column, Number(column));
  }
  return end;
}

// Returns where Ctrl and an arrow lead: to the end of this run of filled cells, or else to the
// start of the next one, or else to the edge of the sheet.
export function dataEdge(outline, from, down, across) {
  const next = (cell) => offset(cell, down, across);
  const end = dataEnd(outline);
  const staysInRun = isFilled(outline, from) && isFilled(outline, next(from));
  let cell = from;
  while (!same(cell, next(cell))) {
    if (staysInRun && !isFilled(outline, next(cell))) break;
    cell = next(cell);
    if (!staysInRun && isFilled(outline, cell)) break;
    if (down > 0 && cell.row > end.row) return { row: LAST.row, column: cell.column };
  }
  return cell;
}
