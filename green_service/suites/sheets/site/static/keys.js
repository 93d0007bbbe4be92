// What each key does in a cell and in the formula bar.
import { dataEdge, dataEnd } from "./outline.js";
import { FIRST, LAST, cellName, holds, offset, rangeBetween, rangeName, same } from "./references.js";
import { Selection } from "./selection.js";
import { takeEndingKey } from "./typing.js";

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const PAGES = { PageUp: -1, PageDown: 1 };
const COMMANDS = { y: "redo", d: "fill_down", r: "fill_right" };
// The formats of Ctrl+Shift and a digit.
const FORMATS = { Digit1: "#,##0.00", Digit3: "m/d/yyyy", Digit4: "$#,##0.00", Digit5: "0.00%" };

export class Keys {
  #sheet;
  // After Tab, Tab and Enter, the next row begins in the first one's column: { column, selection }.
  #tabbed = null;

  constructor(sheet) {
    this.#sheet = sheet;
    for (const element of [sheet.grid.element, sheet.formulaBar]) {
      element.addEventListener("keydown", (event) => this.#onKey(event));
      element.addEventListener("beforeinput", (event) => this.#onText(event));
    }
  }

  #onKey(event) {
    if (event.isComposing) return;
    const press = {
      key: event.key.length === 1 ? event.key.toLowerCase() : event.key,
      code: event.code,
      shift: event.shiftKey,
      alt: event.altKey,
      // AltGr, with which some keyboards type characters, arrives as Ctrl and Alt.
      control: (event.ctrlKey || event.metaKey) && !event.altKey,
    };
    const action =
      this.#entryAction(press) ?? this.#command(press) ?? this.#movement(press) ?? this.#selectionAction(press);
    if (action) {
      event.preventDefault();
      action();
    } else if (this.#sheet.entry && (press.key in ARROWS || press.key === "Home" || press.key === "End")) {
      this.#sheet.entry.pointed = null; // The caret is about to leave the reference.
    }
  }

  // Inserted text with tabs or line breaks is either one entry and its last key, or a block of cells.
  #onText(event) {
    const sheet = this.#sheet;
    const ending = takeEndingKey(event);
    if (ending === "\t") {
      this.#advance(0, 1);
    } else if (ending === "\n") {
      this.#advance(1, 0);
    } else if (event.inputType === "insertText" && /[\t\n]/.test(event.data)) {
      event.preventDefault();
      sheet.run("paste", { text: event.data, area: cellName(sheet.selection.active) });
    }
  }

  // Each of the next four returns what a key does, or null if the key is not one of its own.

  #entryAction({ key, shift, control }) {
    const sheet = this.#sheet;
    const way = shift ? -1 : 1;
    switch (key) {
      case "Enter":
        if (control && sheet.entry) return () => sheet.run("repeat", { source: cellName(sheet.selection.active) });
        return () => this.#advance(way, 0);
      case "Tab":
        // Before A1 there is no cell, so the focus goes back to the controls.
        if (shift && sheet.selection.isOneCell && same(sheet.selection.active, FIRST)) return null;
        return () => this.#advance(0, way);
      case "Escape":
        return () => {
          if (!sheet.entry) sheet.marked = null;
          sheet.cancelEntry();
        };
      case "F2":
        if (!sheet.entry) return () => sheet.editInPlace();
        return () => (sheet.entry.isInPlace = !sheet.entry.isInPlace);
      case "F4":
        if (!sheet.entry) return null;
        return () => {
          sheet.entry.cycleDollars();
          sheet.saveEntry();
          sheet.draw();
        };
      default:
        return null;
    }
  }

  #command({ key, code, shift, control, alt }) {
    const sheet = this.#sheet;
    if (shift && key === "F11") return () => sheet.run("add_sheet");
    if (alt && (key === "ArrowUp" || key === "ArrowDown")) return () => this.#nextSheet(ARROWS[key][0]);
    if (!control) return null;
    if (key in PAGES) return () => this.#nextSheet(PAGES[key]);
    if (key === "z" && sheet.entry?.isEdited && !shift) return () => sheet.cancelEntry();
    if (key === "z") return () => sheet.run(shift ? "redo" : "undo");
    if (key === "b") return () => toggleBold(sheet);
    if (key in COMMANDS) return () => sheet.run(COMMANDS[key]);
    if (shift && code in FORMATS) return () => sheet.run("format", { text: FORMATS[code] });
    return null;
  }

  #movement({ key, shift, control }) {
    const sheet = this.#sheet;
    const { grid, entry } = sheet;
    const go = (destination) => () => {
      if (!entry?.canPoint) sheet.finishEntry();
      const cell = destination(shift ? sheet.choice.far : sheet.choice.active);
      if (shift) sheet.extendTo(cell);
      else sheet.choose(new Selection(cell), cell);
    };
    if (key in PAGES) {
      const down = PAGES[key] * grid.rows;
      return go((from) => {
        sheet.scrollBy(down, 0);
        return offset(from, down, 0);
      });
    }
    if (entry?.isInPlace) return null;
    if (key in ARROWS && control) return go((from) => dataEdge(grid.view.outline, from, ...ARROWS[key]));
    if (key in ARROWS) return go((from) => offset(from, ...ARROWS[key]));
    if (key === "Home" && control) return go(() => FIRST);
    if (key === "End" && control) return go(() => dataEnd(grid.view.outline));
    if (entry) return null;
    if (key === "Home") return go(({ row }) => ({ row, column: 1 }));
    if (key === "End") return go(({ row }) => ({ row, column: dataEnd(grid.view.outline).column }));
    return null;
  }

  #selectionAction({ key, shift, control }) {
    const sheet = this.#sheet;
    if (key === " " && control && !shift && (!sheet.entry || sheet.entry.pointed)) {
      return () => sheet.choose(sheet.choice.asWholeColumns());
    }
    if (sheet.entry) return null;
    if (key === "Delete" || key === "Backspace") return () => sheet.run("clear");
    if (control && (key === "a" || key === " ")) return () => this.#selectAll();
    if (key === " " && shift) return () => sheet.choose(sheet.selection.asWholeRows());
    return null;
  }

  // Ends the entry and goes to the next cell. In a range of cells, it stays inside the range.
  #advance(down, across) {
    const sheet = this.#sheet;
    sheet.returnFromEntry();
    const before = sheet.selection;
    const firstColumn = this.#tabbed?.selection === before ? this.#tabbed.column : before.active.column;
    let selection = before.advanced(down, across);
    if (before.isOneCell) {
      const from = down > 0 ? { row: before.active.row, column: firstColumn } : before.active;
      selection = new Selection(offset(from, down, across));
    }
    this.#tabbed = across ? { column: firstColumn, selection } : null;
    sheet.choose(selection, selection.active);
  }

  // Selects the data, or the whole sheet if the data are selected already.
  #selectAll() {
    const { grid, selection } = this.#sheet;
    const data = rangeBetween(FIRST, dataEnd(grid.view.outline));
    const takesData = holds(data, selection.active) && rangeName(data) !== rangeName(selection.range);
    this.#sheet.choose(Selection.of(takesData ? data : rangeBetween(FIRST, LAST), selection.active));
  }

  #nextSheet(way) {
    const { tabs, sheet } = this.#sheet.grid.view;
    const tab = tabs[tabs.findIndex(({ index }) => index === sheet) + way];
    if (tab) this.#sheet.chooseSheet(tab.index);
  }
}

export function toggleBold(sheet) {
  sheet.run("bold", { text: String(!sheet.grid.at(sheet.selection.active).bold) });
}
