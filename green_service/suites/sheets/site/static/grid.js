// Draws one window on a sheet. The inputs are made once and relabelled as the window moves.
import { cellName, corners, letters, same } from "./references.js";

const blank = () => ({ text: "", content: "", format: "general" });
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = 'bold 13px "Liberation Sans", Arial, sans-serif';

export class Grid {
  #inputs = [];
  #rowHeads = [];
  #columnHeads = [];
  #fitted = "";

  constructor(element, view) {
    this.element = element;
    this.rows = view.cells.length;
    this.columns = view.cells[0].length;
    this.view = view;
    const add = (tag) => element.appendChild(document.createElement(tag));
    const head = () => Object.assign(add("div"), { ariaHidden: "true" });
    head();
    this.#columnHeads = view.cells[0].map(head);
    for (const row of view.cells) {
      this.#rowHeads.push(head());
      this.#inputs.push(...row.map(() => Object.assign(add("input"), { autocomplete: "off", spellcheck: false })));
    }
  }

  cellOf(input) {
    const index = this.#inputs.indexOf(input);
    if (index < 0) return null;
    return { row: this.view.top + Math.floor(index / this.columns), column: this.view.left + (index % this.columns) };
  }

  inputAt({ row, column }) {
    if (!this.view.cells[row - this.view.top]?.[column - this.view.left]) return null;
    return this.#inputs[(row - this.view.top) * this.columns + column - this.view.left];
  }

  at({ row, column }) {
    return this.view.cells[row - this.view.top]?.[column - this.view.left] ?? blank();
  }

  // Moves at once, so that keys pressed before the server answers land in the right cells.
  moveTo(top, left) {
    const cells = this.view.cells.map((row, down) =>
      row.map((_, across) => this.at({ row: top + down, column: left + across })));
    this.view = { ...this.view, top, left, cells };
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
  }

  draw(active, far, editing) {
    const [first, last] = corners(active, far);
    const inRows = (row) => first.row <= row && row <= last.row;
    const inColumns = (column) => first.column <= column && column <= last.column;
    this.#rowHeads.forEach((head, down) => {
      head.textContent = this.view.top + down;
      head.classList.toggle("selected", inRows(this.view.top + down));
    });
    this.#columnHeads.forEach((head, across) => {
      head.textContent = letters(this.view.left + across);
      head.classList.toggle("selected", inColumns(this.view.left + across));
    });
    for (const input of this.#inputs) {
      const cell = this.cellOf(input);
      const look = this.at(cell);
      input.ariaLabel = cellName(cell);
      input.classList.toggle("active", same(cell, active));
      input.classList.toggle("selected", inRows(cell.row) && inColumns(cell.column));
      input.classList.toggle("editing", input === editing);
      input.classList.toggle("error", Boolean(look.error) && input !== editing);
      Object.assign(input.style, {
        textAlign: look.align ?? "",
        fontWeight: look.bold ? "bold" : "",
        fontStyle: look.italic ? "italic" : "",
        color: look.color ?? "",
        backgroundColor: look.fill ?? "",
      });
      if (input === editing) continue;
      if (input.value !== look.text) input.value = look.text;
      // With its text selected, typing replaces the cell, as in any spreadsheet.
      if (input === document.activeElement) input.select();
    }
  }
}
