// A selection of cells. It never changes: each method returns a new one.
import { LAST, firstCell, lastCell, rangeBetween, same } from "./references.js";

export class Selection {
  // `anchor` and `far` are opposite corners, and extending moves `far`. Typing goes into `active`.
  constructor(anchor, far = anchor, active = anchor) {
    this.anchor = anchor;
    this.far = far;
    this.active = active;
    this.range = rangeBetween(anchor, far);
  }

  static of(range, active = firstCell(range)) {
    return new Selection(firstCell(range), lastCell(range), active);
  }

  get isOneCell() {
    return same(this.anchor, this.far);
  }

  extendedTo(cell) {
    return new Selection(this.anchor, cell);
  }

  asWholeColumns(active = this.active) {
    const anchor = { row: 1, column: this.anchor.column };
    return new Selection(anchor, { row: LAST.row, column: this.far.column }, active);
  }

  asWholeRows(active = this.active) {
    const anchor = { row: this.anchor.row, column: 1 };
    return new Selection(anchor, { row: this.far.row, column: LAST.column }, active);
  }

  // Moves the active cell one step, as Enter and Tab do. At an edge it goes on in the next line.
  advanced(down, across) {
    const { top, left, bottom, right } = this.range;
    let row = this.active.row + down;
    let column = this.active.column + across;
    if (row < top || row > bottom) column += down;
    else if (column < left || column > right) row += across;
    const active = { row: wrap(row, top, bottom), column: wrap(column, left, right) };
    return new Selection(this.anchor, this.far, active);
  }
}

function wrap(value, low, high) {
  if (value < low) return high;
  return value > high ? low : value;
}
