// Runs the controls around the grid: the toolbar, the name box, the formula bar's text and the tabs.
import { toggleBold } from "./keys.js";
import { dataEnd } from "./outline.js";
import { cellName, cornerNames, parseRange, rangeName } from "./references.js";
import { Selection } from "./selection.js";
import { arrivedWhole, takeEndingKey } from "./typing.js";

const $ = (id) => document.getElementById(id);

export class Controls {
  #sheet;
  // The box that is being typed in, and the draft that its commands belong to: { field, draft }.
  #typing = null;
  // The active cell's content and format, kept for when it is scrolled out of view.
  #look;

  constructor(sheet) {
    this.#sheet = sheet;
    sheet.addEventListener("draw", () => this.#draw());
    this.#listenToBoxes();
    this.#listenToButtons();
    document.addEventListener("keydown", (event) => this.#onKey(event));
  }

  #listenToBoxes() {
    for (const field of [$("name-box"), $("format"), $("sheet-name")]) {
      // A click selects a box's text, so that typing replaces it.
      field.addEventListener("click", () => {
        if (this.#typing?.field !== field) field.select();
      });
      field.addEventListener("input", () => (this.#typing ??= { field, draft: this.#sheet.server.newDraft() }));
      field.addEventListener("blur", () => (this.#typing = null));
      field.addEventListener("keydown", (event) => this.#onKeyInBox(event));
      field.addEventListener("beforeinput", (event) => {
        if (takeEndingKey(event)) this.#leaveBox(field);
      });
    }
    $("name-box").addEventListener("input", () => this.#goToName());
    $("format").addEventListener("input", (event) => this.#save("format", event));
    $("sheet-name").addEventListener("input", (event) => this.#save("rename_sheet", event));
  }

  #listenToButtons() {
    const sheet = this.#sheet;
    $("preset").addEventListener("input", ({ target }) => sheet.run("format", { text: target.value }));
    $("bold").addEventListener("click", () => toggleBold(sheet));
    for (const button of document.querySelectorAll("[data-op]")) {
      button.addEventListener("click", () => sheet.run(button.dataset.op));
    }
    for (const button of document.querySelectorAll(".paging button")) {
      const { down = 0, across = 0 } = button.dataset;
      button.addEventListener("click", () => {
        sheet.scrollBy(down * sheet.grid.rows, across * sheet.grid.columns);
        sheet.focus();
      });
    }
    $("tabs").addEventListener("click", ({ target }) => {
      if (target.role === "tab") sheet.chooseSheet(Number(target.value));
    });
    $("tabs").addEventListener("dblclick", () => {
      if (!sheet.entry) focusAndSelect($("sheet-name"));
    });
    // These leave the focus where it is, so that a formula can go on to point at what they show.
    for (const element of [$("tabs"), document.querySelector(".paging")]) {
      element.addEventListener("mousedown", (event) => event.preventDefault());
    }
  }

  #save(op, event) {
    const { field, draft } = this.#typing;
    this.#sheet.send(op, { text: field.value, draft, is_unfinished: !arrivedWhole(event) });
  }

  // Selects the cells that the name box names. Returns false if it names none.
  #goToName() {
    const sheet = this.#sheet;
    const named = parseRange($("name-box").value);
    if (!named) return false;
    if (named.sheet !== null) {
      const tab = sheet.grid.view.tabs.find(({ name }) => name.toLowerCase() === named.sheet.toLowerCase());
      if (!tab) return false;
      sheet.open(tab.index);
    }
    sheet.selection = Selection.of(named.range);
    sheet.reveal(sheet.selection.active);
    sheet.draw();
    return true;
  }

  #onKeyInBox(event) {
    if (event.isComposing) return;
    if (event.key === "Enter") this.#leaveBox(event.target);
    else if (event.key === "Escape") this.#cancelBox();
    else return;
    event.preventDefault();
  }

  #leaveBox(field) {
    if (field === $("name-box") && !this.#goToName()) {
      // The box keeps the focus, or the next keys would go into a cell that was not meant.
      this.#sheet.server.onProblem("The name box takes a cell or a range, such as B2, B2:D9 or B:B.");
      return;
    }
    if (field === $("name-box")) this.#sheet.server.onProblem("");
    this.#sheet.focus();
  }

  #cancelBox() {
    if (this.#typing) this.#sheet.send("cancel", { draft: this.#typing.draft });
    this.#sheet.focus();
  }

  // Tab moves from cell to cell, so other keys lead out of the grid.
  #onKey(event) {
    const control = event.ctrlKey || event.metaKey;
    if (event.key === "F6") this.#focusNextRegion(event.shiftKey ? -1 : 1);
    else if (event.key === "F5" || (control && /^[gj]$/i.test(event.key))) focusAndSelect($("name-box"));
    else return;
    event.preventDefault();
  }

  #focusNextRegion(way) {
    const { grid } = this.#sheet;
    const regions = [...document.querySelectorAll(".tools, .bar, #grid, .foot")];
    const current = regions.findIndex((region) => region.contains(document.activeElement));
    const next = regions.at((current + way) % regions.length);
    if (next === grid.element) {
      this.#sheet.finishEntry();
      this.#sheet.focus();
    } else {
      focusAndSelect(next.querySelector("button, input"));
    }
  }

  #draw() {
    const { grid, selection, entry, activeInput } = this.#sheet;
    const { view } = grid;
    const place = `${view.sheet}!${cellName(selection.active)}`;
    if (activeInput !== grid.standIn || this.#look?.place !== place) {
      this.#look = { ...grid.at(selection.active), place };
    }
    const look = this.#look;
    this.#show($("name-box"), rangeName(selection.range));
    this.#show($("formula"), entry ? entry.text : look.content);
    this.#show($("format"), look.format);
    this.#show($("sheet-name"), view.tabs.find(({ index }) => index === view.sheet)?.name ?? "");
    const preset = [...$("preset").options].find(({ value }) => value === look.format.toLowerCase());
    $("preset").value = preset?.value ?? "";
    $("bold").ariaPressed = Boolean(look.bold);
    $("extent").textContent = `Showing ${cornerNames(grid.window)}, data ends at ${cellName(dataEnd(view.outline))}`;
    document.querySelector("[data-down='-1']").disabled = view.top === 1;
    document.querySelector("[data-across='-1']").disabled = view.left === 1;
    drawTabs(view);
  }

  #show(field, text) {
    if (field === this.#typing?.field || field.value === text) return;
    field.value = text;
    if (field === document.activeElement) field.select();
  }
}

function focusAndSelect(control) {
  control.focus();
  control.select?.();
}

function drawTabs({ tabs, sheet }) {
  const strip = $("tabs");
  while (strip.children.length > tabs.length) strip.lastChild.remove();
  tabs.forEach(({ index, name }, place) => {
    const tab = strip.children[place] ?? strip.appendChild(document.createElement("button"));
    Object.assign(tab, { role: "tab", textContent: name, value: index, ariaSelected: index === sheet });
  });
}
