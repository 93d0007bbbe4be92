// The step viewer, and lists that filter and sort. All markup comes from the templates.
"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const pictures = JSON.parse(document.getElementById("pictures").textContent);
const dialog = document.getElementById("viewer");
const PAGE = 100;

// Keeps a value for as long as the tab is open. Some browsers give a local file no storage.
function remember(key, value) {
  try {
    sessionStorage.setItem(`webassay-${key}`, JSON.stringify(value));
  } catch {}
}

function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(`webassay-${key}`));
  } catch {
    return null;
  }
}

function setTheme(theme) {
  document.documentElement.style.colorScheme = theme;
}
try {
  setTheme(localStorage.getItem("webassay-theme") ?? "");
} catch {} // Some browsers give a local file no storage.

function switchTheme() {
  const now = document.documentElement.style.colorScheme;
  const isDark = now ? now === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  setTheme(isDark ? "light" : "dark");
  try {
    localStorage.setItem("webassay-theme", isDark ? "light" : "dark");
  } catch {}
}

function load(image) {
  image.onload = () => placeMark(image);
  image.src ||= pictures[image.dataset.src] ?? image.dataset.src;
}

function placeMark(image) {
  const mark = image.parentNode.querySelector(".mark");
  if (!mark) return;
  const [left, top, width, height] = mark.dataset.box.split(" ").map(Number);
  const { naturalWidth: across, naturalHeight: down } = image;
  mark.hidden = left > across || top > down || left + width < 0 || top + height < 0;
  image.closest("figure").querySelector("[data-outside]").hidden = !mark.hidden;
  mark.classList.toggle("point", !width && !height);
  const shares = { left: left / across, top: top / down, width: width / across, height: height / down };
  for (const [edge, share] of Object.entries(shares)) mark.style[edge] = `${100 * share}%`;
}

function showStep(viewer, wanted) {
  const steps = all(".step", viewer);
  const openFolds = (viewer.openFolds ??= new Set());
  const index = Math.max(0, Math.min(wanted, steps.length - 1));
  viewer.dataset.at = index;
  for (const fold of all(".step:not([hidden]) [data-fold]", viewer)) {
    if (fold.open) openFolds.add(fold.dataset.fold);
    else openFolds.delete(fold.dataset.fold);
  }
  steps.forEach((step, number) => (step.hidden = number !== index));
  if (!steps.length) return;
  for (const fold of all("[data-fold]", steps[index])) fold.open = openFolds.has(fold.dataset.fold);
  all("img", steps[index]).forEach(load);
  const buttons = all(".rail button", viewer);
  buttons.forEach((button, number) => (button.ariaCurrent = number === index ? "step" : null));
  const rail = viewer.querySelector(".rail");
  const { offsetTop: top, offsetLeft: left } = buttons[index];
  rail.scrollTo(left - rail.clientWidth / 2, top - rail.clientHeight / 2);
  if (rail.contains(document.activeElement)) buttons[index].focus({ preventScroll: true });
}

function start(viewer) {
  all("img.given", viewer).forEach(load);
  showStep(viewer, Number(viewer.dataset.at));
}

function route() {
  const template = document.getElementById(location.hash.slice(1));
  if (!(template instanceof HTMLTemplateElement)) return dialog?.close();
  dialog.querySelector(".stage").replaceChildren(template.content.cloneNode(true));
  if (!dialog.open) dialog.showModal();
  for (const way of ["previous", "next"]) dialog.querySelector(`[data-go=${way}]`).disabled = !neighbour(way);
  dialog.querySelector("[data-go=home]").focus();
  dialog.scrollTop = 0;
  all(".viewer", dialog).forEach(start);
}

function neighbour(way) {
  const links = all("[data-opens]").filter((link) => !link.closest("tr").excluded);
  return links[links.findIndex((link) => link.hash === location.hash) + (way === "next" ? 1 : -1)];
}

function go(way) {
  if (!dialog?.open) return document.querySelector(`a[data-go=${way}]`)?.click();
  if (way === "home") return dialog.close();
  if (neighbour(way)) location.replace(neighbour(way).hash);
}

dialog?.addEventListener("close", () => {
  const link = all("[data-opens]").find((one) => one.hash === location.hash);
  if (dialog.open || !link) return;
  history.replaceState(null, "", "#episodes");
  link.focus();
});

function filter(list, limit = PAGE) {
  const wishes = all("[data-filter]", list).filter((field) => field.value);
  const matches = (row, { dataset: { filter: key }, value }) => {
    if (key !== "text") return row.dataset[key].split("|").includes(value);
    const exact = value.match(/^"(.*)"$/);
    if (exact) return row.querySelector("th").textContent === exact[1];
    return value.toLowerCase().split(/\s+/).every((word) => row.textContent.toLowerCase().includes(word));
  };
  let found = 0;
  for (const row of all("tbody tr", list)) {
    row.excluded = !wishes.every((wish) => matches(row, wish));
    row.hidden = row.excluded || ++found > limit;
  }
  list.limit = limit;
  rememberList(list);
  const count = list.querySelector("[data-count]");
  if (!count) return;
  count.textContent = count.dataset.count.replace("#", Math.min(found, limit)).replace("#", found);
  list.querySelector("[data-more]").hidden = found <= limit;
  list.querySelector("[data-none]").hidden = found > 0;
}

function sort(heading, order = heading.ariaSort === "ascending" ? "descending" : "ascending") {
  const table = heading.closest("table");
  all("thead th", table).forEach((other) => (other.ariaSort = other === heading ? order : null));
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const keyed = all("tbody tr", table).map((row) => {
    const cell = row.cells[heading.cellIndex];
    return [cell.dataset.value ?? cell.textContent, row];
  });
  keyed.sort(([a], [b]) => (order === "ascending" ? 1 : -1) * (isNaN(a - b) ? compare(a, b) : a - b));
  const body = document.createElement("tbody");
  table.tBodies[0].replaceWith(body);
  for (const [, row] of keyed) body.append(row);
  const list = table.closest("[data-list]");
  if (list) filter(list, list.limit);
}

const listKey = (list) => `list ${location.pathname}${location.search} ${list.id}`;

function rememberList(list) {
  const values = Object.fromEntries(all("[data-filter]", list).map((field) => [field.dataset.filter, field.value]));
  const sorted = list.querySelector("[aria-sort]");
  remember(listKey(list), { values, limit: list.limit, column: sorted?.cellIndex, order: sorted?.ariaSort });
}

// Shows a list as the reader left it, after Back, Reload or the way back from an episode's page.
function startList(list) {
  const hasReturned = location.hash === "#episodes" || performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  const left = hasReturned ? recall(listKey(list)) : null;
  if (!left) return filter(list);
  for (const field of all("[data-filter]", list)) {
    field.value = left.values[field.dataset.filter] ?? "";
    if (field.selectedIndex === -1) field.value = ""; // No episode has that outcome any more.
  }
  const heading = all("thead th", list)[left.column];
  if (heading) sort(heading, left.order);
  filter(list, left.limit);
}

function zoom(frame) {
  frame.ariaPressed = frame.closest("figure").classList.toggle("zoomed");
}

// Gives a text that is cut short a tooltip with all of it.
function addTooltip({ target }) {
  const cell = target.closest?.("th, td, .rail span, figcaption span");
  if (cell && !cell.title && cell.scrollWidth > cell.clientWidth) cell.title = cell.innerText;
}

function narrow(values) {
  const list = document.getElementById("episodes");
  for (const field of all("[data-filter]", list)) field.value = values[field.dataset.filter] ?? "";
  filter(list);
}

function addSorters(root) {
  for (const heading of all("[data-sortable] thead th:not(:empty, :has(*))", root)) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "sorter" });
    button.append(...heading.childNodes);
    heading.append(button);
  }
}

const clicks = {
  "[data-theme-switch]": switchTheme,
  "[data-step]": (button) => {
    const viewer = button.closest(".viewer");
    showStep(viewer, Number(button.dataset.step));
    if (!button.closest(".rail")) viewer.querySelector(".walk").scrollIntoView({ block: "nearest" });
  },
  "button[data-go]": (button) => go(button.dataset.go),
  "[data-more]": (button) => filter(button.closest("[data-list]"), button.closest("[data-list]").limit + 5 * PAGE),
  ".sorter": (button) => sort(button.parentNode),
  "[data-task]": (link) => narrow({ text: `"${link.dataset.task}"` }),
  "[data-outcome]": (link) => narrow({ kind: link.dataset.outcome }),
  "[data-zoom]": zoom,
};
addEventListener("click", ({ target }) => {
  for (const [selector, act] of Object.entries(clicks)) {
    const found = target.closest?.(selector);
    if (found) act(found);
  }
});
addEventListener("input", ({ target }) => target.matches("[data-list] [data-filter]") && filter(target.closest("[data-list]")));

const moves = { ArrowRight: 1, ArrowLeft: -1, j: 1, k: -1, End: Infinity, Home: -Infinity };
const ways = { n: "next", p: "previous", Escape: "home" };
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
  const viewers = all(".viewer").filter((viewer) => viewer.checkVisibility());
  if (viewers.length && event.key in moves) {
    for (const viewer of viewers) showStep(viewer, Number(viewer.dataset.at) + moves[event.key]);
  } else if (viewers.length && event.key in ways) go(ways[event.key]);
  else if (event.key === "/") document.querySelector("[data-filter=text]")?.focus();
  else return;
  event.preventDefault();
});
addEventListener("hashchange", route);
addEventListener("mouseover", addTooltip);
addSorters(document);
all("[data-list]").forEach(startList);
all(".viewer").forEach(start);
all(".album img").forEach(load);
route();
