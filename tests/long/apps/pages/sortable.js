// Lists and a board built with SortableJS. It uses HTML drag and drop, or with `?fallback` pointer events.
import Sortable from "sortablejs";
import "./sortable.css";
import { app, chosen, showState } from "./shell.js";

const STEPS = ["Plan", "Build", "Test", "Release"];
const list = (rows) => `<section><h2>Steps</h2><ul class="items">${rows.join("")}</ul></section>`;
const column = (title, cards) => `
  <section>
    <h2>${title}</h2>
    <div class="items">${cards.map((name) => `<div class="card" data-id="${name}">${name}</div>`).join("")}</div>
  </section>`;
const withHandle = (name) => `
  <li data-id="${name}">
    <svg class="handle" role="img" aria-label="Move ${name}" width="16" height="12">
      <path d="M0 1h16M0 6h16M0 11h16" stroke="gray" stroke-width="2" />
    </svg>
    ${name}
  </li>`;

const view = chosen({
  list: { html: list(STEPS.map((name) => `<li class="card" data-id="${name}">${name}</li>`)) },
  handles: { html: list(STEPS.map(withHandle)), handle: ".handle" },
  board: { html: column("To do", ["Order paper", "Fix the printer"]) + column("Done", ["Water the plants"]) },
});
app.innerHTML = `<h1>Planner</h1><div class="board">${view.html}</div>`;

const forceFallback = new URLSearchParams(location.search).has("fallback");
const sortables = [...app.querySelectorAll(".items")].map((items) =>
  Sortable.create(items, { group: "all", animation: 150, handle: view.handle, forceFallback, onEnd: showOrder }),
);

function showOrder() {
  const title = (sortable) => sortable.el.previousElementSibling.textContent;
  showState(sortables.map((sortable) => `${title(sortable)}: ${sortable.toArray().join(", ")}`).join("; "));
}
showOrder();
