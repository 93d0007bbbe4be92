// Draws one window on a sheet. The inputs are made once and relabelled as the window moves.
import { cellName, holds, lastCell, letters, same } from "./references.js";

const blank = () => ({ text: "", content: "", format: "general" });
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = 'bold 13px "Liberation Sans", Arial, sans-serif';

export class Grid {
  #inputs = [];
  #rowHeads = [];
  #columnHeads = [];
  #frames = {};
  #fitted = "";

  constructor(element, view) {
    this.element = element;
    this.rows = view.cells.length;
    this.columns = view.cells[0].length;
    this.view = view;
    const add = (tag, properties) => element.appendChild(Object.assign(document.createElement(tag), properties));
    const addHead = () => add("div", { ariaHidden: "true" });
    const addInput = () => add("input", { autocomplete: "off", spellcheck: false });
    this.corner = addHead();
    this.#columnHeads = view.cells[0].map(addHead);
    for (const row of view.cells) {
      this.#rowHeads.push(addHead());
      this.#inputs.push(...row.map(addInput));
    }
    // This input takes the active cell's keys while that cell is out of view.
    this.standIn = Object.assign(addInput(), { id: "stand-in", hidden: true });
    this.handle = add("span", { id: "fill-handle", ariaHidden: "true" });
    for (const name of ["copied", "pointed", "filling"]) {
      this.#frames[name] = add("span", { className: `frame ${name}`, ariaHidden: "true" });
    }
  }

  // The range of cells that is in view.
  get window() {
    const { top, left } = this.view;
    return { top, left, bottom: top + this.rows - 1, right: left + this.columns - 1 };
  }

  cellOf(input) {
    const index = this.#inputs.indexOf(input);
    if (index < 0) return null;
    return { row: this.view.top + Math.floor(index / this.columns), column: this.view.left + (index % this.columns) };
  }

  inputAt(cell) {
    if (!holds(this.window, cell)) return null;
    return this.#inputs[(cell.row - this.view.top) * this.columns + cell.column - this.view.left];
  }

  isRowHead(element) {
    return this.#rowHeads.includes(element);
  }

  isColumnHead(element) {
    return this.#columnHeads.includes(element);
  }

  // Returns the cell in view that is nearest to a point of the screen.
  cellNear(x, y) {
    const above = this.#rowHeads.slice(1).filter((head) => head.getBoundingClientRect().top <= y);
    const before = this.#columnHeads.slice(1).filter((head) => head.getBoundingClientRect().left <= x);
    return { row: this.view.top + above.length, column: this.view.left + before.length };
  }

  // Returns what a cell holds and how it looks. A cell that is out of view seems blank.
  at({ row, column }) {
    return this.view.cells[row - this.view.top]?.[column - this.view.left] ?? blank();
  }

  // Moves at once, so that keys pressed before the server answers land in the right cells.
  moveTo(top, left) {
    const cells = this.view.cells.map((row, down) =>
      row.map((_, across) => this.at({ row: top + down, column: left + across })));
    this.view = { ...this.view, top, left, cells };
  }

  // Shows another sheet, as blank until the server answers. `sheet` is null if it is not known yet.
  switchTo(sheet, top, left) {
    const cells = this.view.cells.map((row) => row.map(blank));
    this.view = { ...this.view, sheet, top, left, cells, outline: {} };
  }

  // Widths follow the contents only when the window moves, so that an edit shifts no cell.
  fit() {
    const { sheet, top, left, cells } = this.view;
    if (this.#fitted === `${sheet} ${top} ${left}`) return;
    this.#fitted = `${sheet} ${top} ${left}`;
    const widths = cells[0].map((_, across) => {
      const widest = Math.max(...cells.map((row) => ruler.measureText(row[across].text.slice(0, 80)).width));
      return `minmax(${Math.min(Math.max(Math.ceil(widest) + 16, 96), 320)}px, 1fr)`;
    });
    this.element.style.gridTemplateColumns = `56px ${widths.join(" ")}`;
    this.element.style.gridTemplateRows = `24px repeat(${this.rows}, minmax(20px, 1fr))`;
  }

  // `selection` is null if it is on another sheet. `editing` is the input that is being typed in.
  // `frames` has the ranges to draw a line around, under the names copied, pointed and filling.
  draw(selection, editing, frames) {
    const range = selection?.range ?? {};
    this.#rowHeads.forEach((head, down) => {
      const row = this.view.top + down;
      head.textContent = row;
      head.classList.toggle("selected", range.top <= row && row <= range.bottom);
    });
    this.#columnHeads.forEach((head, across) => {
      const column = this.view.left + across;
      head.textContent = letters(column);
      head.classList.toggle("selected", range.left <= column && column <= range.right);
    });
    for (const input of this.#inputs) this.#drawCell(input, selection, input === editing);
    for (const [name, frame] of Object.entries(this.#frames)) this.#place(frame, frames[name]);
    const hasHandle = selection && holds(this.window, lastCell(range));
    this.#place(this.handle, hasHandle ? range : null);
  }

  #drawCell(input, selection, isEditing) {
    const cell = this.cellOf(input);
    const look = this.at(cell);
    const isActive = selection !== null && same(cell, selection.active);
    input.ariaLabel = cellName(cell);
    input.tabIndex = isActive ? 0 : -1;
    input.classList.toggle("active", isActive);
    input.classList.toggle("selected", selection !== null && holds(selection.range, cell));
    input.classList.toggle("editing", isEditing);
    input.classList.toggle("error", Boolean(look.error) && !isEditing);
    Object.assign(input.style, {
      textAlign: look.align ?? "",
      fontWeight: look.bold ? "bold" : "",
      fontStyle: look.italic ? "italic" : "",
      color: look.color ?? "",
      backgroundColor: look.fill ?? "",
    });
    if (isEditing) return;
    if (input.value !== look.text) input.value = look.text;
    // With its text selected, typing replaces the cell, as in any spreadsheet.
    if (input === document.activeElement) input.select();
  }

  // Lays an element over the part of a range that is in view, or hides it.
  #place(element, range) {
    element.hidden = true;
    if (!range) return;
    const shown = this.window;
    const top = Math.max(range.top, shown.top) - shown.top;
    const left = Math.max(range.left, shown.left) - shown.left;
    const bottom = Math.min(range.bottom, shown.bottom) - shown.top;
    const right = Math.min(range.right, shown.right) - shown.left;
    if (top > bottom || left > right) return;
    element.hidden = false;
    // The grid's lines count from 1, and its first row and column hold the headers.
    element.style.gridArea = `${top + 2} / ${left + 2} / ${bottom + 3} / ${right + 3}`;
  }
}
