// The page's state: the open sheet, the selection and the entry. Keys, mouse and controls act on it.
//
// It sends "view" when the server has answered, and "draw" whenever anything that is shown changes.
import { Entry } from "./entry.js";
import { Grid } from "./grid.js";
import { FIRST, LAST, cellName, clamp, cornerNames, isWholeColumns, isWholeRows } from "./references.js";
import { Selection } from "./selection.js";
import { Server } from "./server.js";

export class Spreadsheet extends EventTarget {
  selection = new Selection(FIRST);
  entry = null;
  // The cells that are marked as copied: { sheet, range }.
  marked = null;
  // The range that the fill handle is being dragged over.
  filling = null;
  // The open sheet's index. It is null while only the server knows it, as after Add sheet.
  #sheet;
  // Where each sheet was scrolled to, and what was selected on it, when it was left.
  #corners = new Map();
  #selections = new Map();

  constructor(gridElement, formulaBar, view, onProblem) {
    super();
    this.grid = new Grid(gridElement, view);
    this.server = new Server((answer) => this.#receive(answer), onProblem);
    this.formulaBar = formulaBar;
    this.#sheet = view.sheet;
    this.grid.fit();
  }

  // Whether another sheet is shown, so that the formula being typed can point at its cells.
  get isPeeking() {
    return this.server.wanted.peek !== null;
  }

  // The input that takes the active cell's keys.
  get activeInput() {
    const input = this.isPeeking ? null : this.grid.inputAt(this.selection.active);
    return input ?? this.grid.standIn;
  }

  // The selection that keys and mouse now change: the one pointed out in a formula, or the real one.
  get choice() {
    if (!this.entry?.canPoint) return this.selection;
    return this.entry.pointed?.selection ?? new Selection(this.isPeeking ? FIRST : this.selection.active);
  }

  // Sends a command about the selection, unless `more` names another area.
  send(op, more = {}) {
    this.server.send({ op, sheet: this.#sheet, area: cornerNames(this.selection.range), ...more });
  }

  // Ends the entry, sends a command, and gives the keys back to the grid.
  run(op, more) {
    const changesSheets = op === "add_sheet" || op === "delete_sheet";
    this.finishEntry();
    if (changesSheets) {
      this.#switchTo(null);
      this.#selections.clear();
      this.#corners.clear();
      this.selection = new Selection(FIRST);
      this.marked = null;
    }
    this.send(op, more);
    // Undo and redo open the sheet that they change.
    if (changesSheets || op === "undo" || op === "redo") this.#sheet = null;
    this.focus();
  }

  // Points at the cells if a formula awaits a reference. Otherwise ends the entry and selects them.
  // The window moves to show the cell `toShow`, if one is given.
  choose(selection, toShow) {
    if (this.entry?.canPoint) {
      this.entry.pointAt(selection, this.#prefix);
      this.saveEntry();
    } else {
      this.finishEntry();
      this.selection = selection;
    }
    if (toShow) this.reveal(toShow);
    this.focus();
  }

  // Extends the choice to a cell, and shows that end. Whole columns and rows have no end to show.
  extendTo(cell) {
    const selection = this.choice.extendedTo(cell);
    const { top, left } = this.grid.view;
    const row = isWholeColumns(selection.range) ? top : cell.row;
    const column = isWholeRows(selection.range) ? left : cell.column;
    this.choose(selection, { row, column });
  }

  // Opens a sheet, or only shows it if a formula awaits a reference.
  chooseSheet(index) {
    if (this.entry?.canPoint) this.#peekAt(index === this.#sheet ? null : index);
    else this.open(index);
    this.focus();
  }

  open(index) {
    this.finishEntry();
    if (index === this.#sheet) return;
    if (this.#sheet !== null) this.#selections.set(this.#sheet, this.selection);
    this.selection = this.#selections.get(index) ?? new Selection(FIRST);
    this.#switchTo(index);
    this.#sheet = index;
    this.send("open");
  }

  scrollTo(top, left) {
    top = clamp(top, 1, LAST.row - this.grid.rows + 1);
    left = clamp(left, 1, LAST.column - this.grid.columns + 1);
    if (top === this.grid.view.top && left === this.grid.view.left) return;
    Object.assign(this.server.wanted, { top, left });
    this.grid.moveTo(top, left);
    this.server.refresh();
  }

  // Moves the window. The selection and the entry stay as they are.
  scrollBy(down, across) {
    this.scrollTo(this.grid.view.top + down, this.grid.view.left + across);
    this.draw();
  }

  // Moves the window as little as it takes to show a cell.
  reveal({ row, column }) {
    const { view, rows, columns } = this.grid;
    this.scrollTo(clamp(view.top, row - rows + 1, row), clamp(view.left, column - columns + 1, column));
  }

  beginEntry(field, isInPlace) {
    this.entry = new Entry(field, this.server.newDraft(), isInPlace);
    this.reveal(this.selection.active);
  }

  // Begins an entry that starts from what the active cell holds.
  editInPlace() {
    this.beginEntry(this.activeInput, true);
    this.focus();
    this.#showContentInEntry();
    const end = this.entry.text.length;
    this.entry.field.setSelectionRange(end, end);
  }

  // Every keystroke is saved, so nothing depends on Enter or on the field losing the focus.
  saveEntry({ isUnfinished = true } = {}) {
    const { text, draft } = this.entry;
    const { active } = this.selection;
    this.entry.isEdited = true;
    if (!this.isPeeking) Object.assign(this.grid.at(active), { text, content: text });
    this.send("type", { area: cellName(active), text, draft, is_unfinished: isUnfinished });
  }

  finishEntry() {
    this.entry = null;
    this.server.finishEntry();
    if (this.isPeeking) this.#peekAt(null);
  }

  // Ends the entry. If it was pointing at another sheet, that sheet stays in view and is opened.
  finishEntryOnShownSheet() {
    if (this.isPeeking) this.open(this.server.wanted.peek);
    else this.finishEntry();
  }

  // Ends the entry, if there is one, and brings its cell back into view.
  returnFromEntry() {
    const hadEntry = this.entry !== null;
    this.finishEntry();
    if (hadEntry) this.reveal(this.selection.active);
  }

  cancelEntry() {
    if (this.entry?.isEdited) this.send("cancel", { draft: this.entry.draft });
    this.returnFromEntry();
    this.focus();
  }

  // Gives the keys to the entry or to the active cell, and draws the page.
  focus() {
    this.#focusField();
    this.draw();
  }

  draw() {
    const { grid, entry, marked } = this;
    // When the window moves, the focused input comes to stand for another cell.
    if (grid.element.contains(document.activeElement)) this.#focusField();
    const pointed = entry?.pointed?.prefix === this.#prefix ? entry.pointed.selection.range : null;
    const copied = marked?.sheet === grid.view.sheet ? marked.range : null;
    grid.draw(this.isPeeking ? null : this.selection, entry?.field, { copied, pointed, filling: this.filling });
    grid.standIn.hidden = this.activeInput !== grid.standIn;
    grid.standIn.ariaLabel = `Active cell ${cellName(this.selection.active)}, out of view`;
    if (entry?.field !== grid.standIn) grid.standIn.value = "";
    this.dispatchEvent(new Event("draw"));
  }

  // What a reference to the shown sheet begins with, in a formula on the open one.
  get #prefix() {
    const { tabs, sheet } = this.grid.view;
    return this.isPeeking ? tabs.find(({ index }) => index === sheet).prefix : "";
  }

  #focusField() {
    const field = this.entry?.field === this.formulaBar ? this.formulaBar : this.activeInput;
    field.hidden = false;
    if (this.entry && this.entry.field !== field) this.entry.moveTo(field);
    else if (field !== document.activeElement) field.focus();
  }

  #receive(view) {
    this.grid.view = view;
    if (!this.isPeeking) this.#sheet = view.sheet;
    // An edit in place may have begun before its cell had arrived.
    if (this.entry?.isInPlace && !this.entry.isEdited) this.#showContentInEntry();
    this.grid.fit();
    this.dispatchEvent(new Event("view"));
    this.draw();
  }

  #showContentInEntry() {
    if (this.activeInput === this.grid.standIn) return;
    const { field } = this.entry;
    const { content } = this.grid.at(this.selection.active);
    if (field.value !== content) field.value = content;
  }

  // Shows another sheet while the entry goes on. Null shows the open sheet again.
  #peekAt(index) {
    if (index === this.server.wanted.peek) return;
    this.#switchTo(index ?? this.#sheet);
    this.server.wanted.peek = index;
    this.server.refresh();
  }

  // Turns the window to a sheet, at the place where that sheet was left.
  #switchTo(index) {
    const { sheet, top, left } = this.grid.view;
    if (sheet !== null) this.#corners.set(sheet, { top, left });
    const corner = this.#corners.get(index) ?? { top: 1, left: 1 };
    Object.assign(this.server.wanted, corner);
    this.grid.switchTo(index, corner.top, corner.left);
  }
}
