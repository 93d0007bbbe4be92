// What the mouse does on the grid: selecting, pointing, dragging the fill handle, and scrolling.
import { dataEdge, isFilled } from "./outline.js";
import { FIRST, LAST, cornerNames, rangeBetween, same } from "./references.js";
import { Selection } from "./selection.js";

const ROW_PIXELS = 26;
const COLUMN_PIXELS = 120;
const EDGE_SCROLL_MS = 100;

export class Mouse {
  #sheet;
  // While the button is down: { kind, x, y, cell, timer }. The kind is cells, columns, rows or fill.
  #drag = null;
  // The pixels that the wheel has turned, and that have not added up to a row or a column yet.
  #unscrolled = { down: 0, across: 0 };

  constructor(sheet) {
    this.#sheet = sheet;
    const { element } = sheet.grid;
    element.addEventListener("mousedown", (event) => this.#onPress(event));
    element.addEventListener("dblclick", (event) => this.#onDoubleClick(event));
    element.addEventListener("wheel", (event) => this.#onWheel(event), { passive: true });
    document.addEventListener("mousemove", (event) => this.#onMove(event));
    document.addEventListener("mouseup", () => this.#onRelease());
  }

  #onPress(event) {
    const sheet = this.#sheet;
    const { grid } = sheet;
    const { target, clientX: x, clientY: y } = event;
    if (target === sheet.entry?.field || target === grid.element) return;
    event.preventDefault();
    const cell = grid.cellNear(x, y);
    // A right click inside the selection keeps it.
    if (event.button !== 0 && target.classList.contains("selected")) return;
    const kind = this.#kindOf(target);
    if (kind === "fill" || !sheet.entry?.canPoint) sheet.finishEntryOnShownSheet();
    if (target === grid.corner) {
      sheet.choose(Selection.of(rangeBetween(FIRST, LAST), cell));
      return;
    }
    if (kind === "fill") sheet.focus();
    else this.#choose(kind, event.shiftKey ? sheet.choice.extendedTo(cell) : new Selection(cell));
    if (event.button !== 0) return;
    clearInterval(this.#drag?.timer);
    this.#drag = { kind, x, y, cell, timer: null };
  }

  #kindOf(target) {
    const { grid } = this.#sheet;
    if (target === grid.handle) return "fill";
    if (grid.isColumnHead(target)) return "columns";
    return grid.isRowHead(target) ? "rows" : "cells";
  }

  #choose(kind, selection) {
    const { top, left } = this.#sheet.grid.view;
    const { row, column } = selection.anchor;
    if (kind === "columns") selection = selection.asWholeColumns({ row: top, column });
    if (kind === "rows") selection = selection.asWholeRows({ row, column: left });
    this.#sheet.choose(selection);
  }

  #onMove({ clientX: x, clientY: y }) {
    const drag = this.#drag;
    if (!drag) return;
    Object.assign(drag, { x, y });
    this.#followDrag();
    if (this.#pastEdge().some(Boolean)) {
      drag.timer ??= setInterval(() => this.#scroll(...this.#pastEdge()), EDGE_SCROLL_MS);
    } else {
      clearInterval(drag.timer);
      drag.timer = null;
    }
  }

  // Returns the way in which the drag has left the cells, as rows down and columns across.
  #pastEdge() {
    const { kind, x, y } = this.#drag;
    const { element, corner } = this.#sheet.grid;
    const outer = element.getBoundingClientRect();
    const heads = corner.getBoundingClientRect();
    const down = Number(y >= outer.bottom) - Number(y < heads.bottom);
    const across = Number(x >= outer.right - 1) - Number(x < heads.right);
    return [kind === "columns" ? 0 : down, kind === "rows" ? 0 : across];
  }

  #followDrag() {
    const sheet = this.#sheet;
    const drag = this.#drag;
    const cell = sheet.grid.cellNear(drag.x, drag.y);
    if (same(cell, drag.cell)) return;
    drag.cell = cell;
    if (drag.kind === "fill") {
      sheet.filling = stretched(sheet.selection.range, cell);
      sheet.draw();
    } else {
      this.#choose(drag.kind, sheet.choice.extendedTo(cell));
    }
  }

  #onRelease() {
    clearInterval(this.#drag?.timer);
    this.#drag = null;
    if (this.#sheet.filling) this.#fill(this.#sheet.filling);
  }

  #fill(range) {
    const sheet = this.#sheet;
    const source = cornerNames(sheet.selection.range);
    sheet.filling = null;
    sheet.selection = Selection.of(range, sheet.selection.active);
    if (cornerNames(range) === source) sheet.draw();
    else sheet.run("extend", { source });
  }

  #onDoubleClick({ target }) {
    const sheet = this.#sheet;
    if (target === sheet.grid.handle) this.#fillBesideData();
    else if (!sheet.entry && target === sheet.activeInput) sheet.editInPlace();
  }

  // Fills down as far as the column on the left has data, or else the column on the right.
  #fillBesideData() {
    const { outline } = this.#sheet.grid.view;
    const { range } = this.#sheet.selection;
    const below = [range.left - 1, range.right + 1]
      .map((column) => ({ row: range.bottom + 1, column }))
      .find((cell) => isFilled(outline, cell));
    if (!below) return;
    const goesOn = isFilled(outline, { row: below.row + 1, column: below.column });
    this.#fill({ ...range, bottom: goesOn ? dataEdge(outline, below, 1, 0).row : below.row });
  }

  #onWheel({ deltaX, deltaY, deltaMode, shiftKey }) {
    const pixels = deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : ROW_PIXELS;
    const isSideways = shiftKey && !deltaX;
    const turned = this.#unscrolled;
    turned.down += isSideways ? 0 : deltaY * pixels;
    const sideways = (isSideways ? deltaY : deltaX) * pixels;
    if (!this.#hasHiddenColumns(sideways)) turned.across += sideways;
    const down = Math.round(turned.down / ROW_PIXELS);
    const across = Math.round(turned.across / COLUMN_PIXELS);
    turned.down -= down * ROW_PIXELS;
    turned.across -= across * COLUMN_PIXELS;
    this.#scroll(down, across);
  }

  // Wide columns overflow the page. The browser scrolls to those before the window moves on.
  #hasHiddenColumns(way) {
    const { scrollLeft, scrollWidth, clientWidth } = this.#sheet.grid.element;
    return way < 0 ? scrollLeft > 0 : scrollLeft + clientWidth < scrollWidth - 1;
  }

  #scroll(down, across) {
    if (!down && !across) return;
    this.#sheet.scrollBy(down, across);
    if (this.#drag) this.#followDrag();
  }
}

// Returns a range that is stretched to a cell, along the one direction in which that is farther.
function stretched(range, { row, column }) {
  const rows = Math.max(row - range.bottom, range.top - row, 0);
  const columns = Math.max(column - range.right, range.left - column, 0);
  if (rows >= columns) return { ...range, top: Math.min(range.top, row), bottom: Math.max(range.bottom, row) };
  return { ...range, left: Math.min(range.left, column), right: Math.max(range.right, column) };
}
