// Runs the spreadsheet's page: the selection, the entry being typed, and each control and key.
import { Grid } from "./grid.js";
import { LAST, cellName, corners, parseRange, rangeName } from "./references.js";
import { Server } from "./server.js";

const $ = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const HOME = { row: 1, column: 1 };
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const SHORTCUTS = { z: "undo", y: "redo", d: "fill_down", r: "fill_right" };

const grid = new Grid($("grid"), JSON.parse($("view").textContent));
const server = new Server(receive, (problem) => {
  Object.assign($("problem"), { textContent: problem, hidden: !problem });
});
let active = HOME;
let far = HOME; // the selection's other corner
let entry = null; // { field, draft, inPlace } while something is being typed
let dragging = false;

function receive(view) {
  grid.view = view;
  grid.fit();
  draw();
}

function draw() {
  const { view, rows, columns } = grid;
  const look = grid.at(active);
  const show = (field, text) => {
    if (field === entry?.field || field.value === text) return;
    field.value = text;
    if (field === document.activeElement) field.select();
  };
  grid.draw(active, far, entry?.field);
  show($("name-box"), rangeName(active, far));
  show($("formula"), look.content);
  show($("format"), look.format);
  show($("sheet-name"), view.tabs.find(({ index }) => index === view.sheet).name);
  const preset = [...$("preset").options].find(({ value }) => value === look.format.toLowerCase());
  $("preset").value = preset?.value ?? "";
  $("bold").ariaPressed = Boolean(look.bold);
  const end = { row: view.top + rows - 1, column: view.left + columns - 1 };
  $("extent").textContent =
    `Showing ${rangeName({ row: view.top, column: view.left }, end)}, data ends at ${cellName(view.used)}`;
  document.querySelector("[data-down='-1']").disabled = view.top === 1;
  document.querySelector("[data-across='-1']").disabled = view.left === 1;
  drawTabs(view);
}

function drawTabs({ tabs, sheet }) {
  const strip = $("tabs");
  while (strip.children.length > tabs.length) strip.lastChild.remove();
  tabs.forEach(({ index, name }, place) => {
    const tab = strip.children[place] ?? strip.appendChild(document.createElement("button"));
    Object.assign(tab, { role: "tab", textContent: name, value: index, ariaSelected: index === sheet });
  });
}

function send(op, more = {}, options = {}) {
  server.send({ op, sheet: grid.view.sheet, area: rangeName(active, far), ...more }, options);
}

function run(op, more) {
  entry = null;
  if (["open", "add_sheet", "delete_sheet"].includes(op)) {
    active = far = HOME;
    server.corner = { top: 1, left: 1 };
    grid.moveTo(1, 1);
  }
  send(op, more);
  focusActive();
}

function focusActive() {
  grid.inputAt(active)?.focus();
  draw();
}

function scrollTo(top, left) {
  top = clamp(top, 1, LAST.row - grid.rows + 1);
  left = clamp(left, 1, LAST.column - grid.columns + 1);
  if (top === grid.view.top && left === grid.view.left) return;
  // The focused input is about to stand for another cell.
  if (grid.cellOf(document.activeElement)) document.activeElement.blur();
  server.corner = { top, left };
  grid.moveTo(top, left);
  server.refresh();
}

function scrollBy(down, across) {
  entry = null;
  scrollTo(grid.view.top + down, grid.view.left + across);
  const { top, left } = grid.view;
  if (!grid.inputAt(active)) {
    active = far = {
      row: clamp(active.row, top, top + grid.rows - 1),
      column: clamp(active.column, left, left + grid.columns - 1),
    };
  }
  focusActive();
}

function select(from, to = from) {
  [active, far] = [from, to];
  const { top, left } = grid.view;
  scrollTo(
    clamp(top, from.row - grid.rows + 1, from.row),
    clamp(left, from.column - grid.columns + 1, from.column),
  );
}

function step([down, across], extend) {
  const from = extend ? far : active;
  const to = { row: clamp(from.row + down, 1, LAST.row), column: clamp(from.column + across, 1, LAST.column) };
  entry = null;
  select(extend ? active : to, to);
  focusActive();
}

function begin(field, inPlace = false) {
  if (entry?.field !== field) entry = { field, draft: server.newDraft(), inPlace };
}

// Every keystroke is saved, so nothing depends on Enter or on the field losing the focus.
function typed(event, op) {
  const field = event.target;
  begin(field);
  // Text that arrives in one piece is a finished entry, so the cell goes on to show its value.
  const whole = !event.isComposing && event.data === field.value && [...field.value].length > 1;
  const area = op === "type" ? { area: cellName(active) } : {};
  if (op === "type") Object.assign(grid.at(active), { text: field.value, content: field.value });
  send(op, { text: field.value, draft: entry.draft, ...area }, { typing: !whole });
  if (whole && grid.cellOf(field)) entry = null;
  draw();
}

function editInPlace() {
  const input = grid.inputAt(active);
  if (entry?.field === input) return;
  begin(input, true);
  input.value = grid.at(active).content;
  input.setSelectionRange(input.value.length, input.value.length);
  draw();
}

function goTo() {
  begin($("name-box"));
  const range = parseRange($("name-box").value);
  if (!range) return;
  const tab = grid.view.tabs.find(({ name }) => name.toLowerCase() === range.sheet?.toLowerCase());
  if (range.sheet !== null && !tab) return;
  if (tab && tab.index !== grid.view.sheet) send("open", { sheet: (grid.view.sheet = tab.index) });
  select(...corners(range.from, range.to));
  draw();
}

function toggleBold() {
  run("bold", { text: String(!grid.at(active).bold) });
}

// What a key does in a cell, or nothing if it is left to the input.
function cellKey({ key, shiftKey, ctrlKey, metaKey }) {
  const back = shiftKey ? -1 : 1;
  const control = ctrlKey || metaKey;
  if (key === "Enter") return () => step([back, 0]);
  if (key === "Tab") return () => step([0, back]);
  if (key === "F2") return editInPlace;
  if (key === "PageDown" || key === "PageUp") return () => scrollBy(key === "PageUp" ? -grid.rows : grid.rows, 0);
  if (control && key === "Home") return () => step([-LAST.row, -LAST.column], shiftKey);
  if (control && key === "End") {
    const [from, { used }] = [shiftKey ? far : active, grid.view];
    return () => step([used.row - from.row, used.column - from.column], shiftKey);
  }
  if (control && key === "b") return toggleBold;
  if (control && key in SHORTCUTS) return () => run(SHORTCUTS[key]);
  if (key in STEPS && !entry?.inPlace) return () => step(STEPS[key], shiftKey);
  if (entry) return null;
  if (key === "Delete" || key === "Backspace") return () => run("clear");
  return key === "Home" ? () => step([0, -LAST.column], shiftKey) : null;
}

function keyAction(event) {
  const field = event.target;
  if (event.isComposing || field.tagName !== "INPUT") return null;
  if (event.key === "Escape") return () => run("cancel", { draft: entry?.draft });
  if (grid.cellOf(field)) return cellKey(event);
  if (event.key !== "Enter") return null;
  return field === $("formula") ? () => step([1, 0]) : () => ((entry = null), focusActive());
}

document.addEventListener("keydown", (event) => {
  const action = keyAction(event);
  if (!action) return;
  event.preventDefault();
  action();
});

document.addEventListener("focusin", ({ target }) => {
  if (entry?.field !== target) entry = null;
  const cell = grid.cellOf(target);
  if (cell && target !== grid.inputAt(active)) active = far = cell;
  draw();
});

// A click selects a field's text, so that typing replaces it.
for (const id of ["name-box", "format", "sheet-name"]) {
  $(id).addEventListener("click", ({ target }) => entry?.field === target || target.select());
}

$("grid").addEventListener("mousedown", (event) => {
  const cell = grid.cellOf(event.target);
  if (!cell || entry?.field === event.target) return;
  event.preventDefault();
  entry = null;
  dragging = event.button === 0;
  select(event.shiftKey ? active : cell, cell);
  focusActive();
});
$("grid").addEventListener("mouseover", ({ target }) => {
  if (!dragging || !grid.cellOf(target)) return;
  far = grid.cellOf(target);
  draw();
});
document.addEventListener("mouseup", () => (dragging = false));
$("grid").addEventListener("dblclick", ({ target }) => grid.cellOf(target) && editInPlace());
$("grid").addEventListener("wheel", (event) => {
  const rows = Math.round(event.deltaY / 26);
  if (rows) scrollBy(rows, 0);
}, { passive: true });

$("grid").addEventListener("copy", (event) => {
  if (entry) return;
  event.preventDefault();
  const [first, last] = corners(active, far);
  if (!grid.inputAt(first) || !grid.inputAt(last)) return server.onProblem("Only cells in view can be copied.");
  const { top, left, cells } = grid.view;
  const lines = cells.slice(first.row - top, last.row - top + 1).map((row) =>
    row.slice(first.column - left, last.column - left + 1).map(({ text }) => text).join("\t"));
  event.clipboardData.setData("text/plain", lines.join("\n"));
});
$("grid").addEventListener("paste", (event) => {
  if (entry) return;
  event.preventDefault();
  run("paste", { text: event.clipboardData.getData("text/plain") });
});

// Automation tools insert a tab as text, where a keyboard would press the key.
$("grid").addEventListener("beforeinput", (event) => {
  if (!event.data?.includes("\t")) return;
  event.preventDefault();
  if (event.data === "\t") step([0, 1]);
  else run("paste", { text: event.data });
});

$("grid").addEventListener("input", (event) => typed(event, "type"));
$("formula").addEventListener("input", (event) => typed(event, "type"));
$("format").addEventListener("input", (event) => typed(event, "format"));
$("sheet-name").addEventListener("input", (event) => typed(event, "rename_sheet"));
$("name-box").addEventListener("input", goTo);
$("preset").addEventListener("input", ({ target }) => run("format", { text: target.value }));
$("bold").addEventListener("click", toggleBold);
$("tabs").addEventListener("click", ({ target }) => target.value && run("open", { sheet: Number(target.value) }));
$("tabs").addEventListener("dblclick", () => ($("sheet-name").focus(), $("sheet-name").select()));
for (const button of document.querySelectorAll("[data-op]")) {
  button.addEventListener("click", () => run(button.dataset.op));
}
for (const button of document.querySelectorAll(".paging button")) {
  const { down = 0, across = 0 } = button.dataset;
  button.addEventListener("click", () => scrollBy(down * grid.rows, across * grid.columns));
}

grid.fit();
focusActive();
