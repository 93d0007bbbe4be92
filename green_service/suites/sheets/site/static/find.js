// The box that Ctrl+F opens. It selects the cells of the open sheet that show a text, one by one.
import { parseRange } from "./references.js";
import { Selection } from "./selection.js";

export function handleFinding(sheet) {
  const panel = document.getElementById("find");
  const box = panel.querySelector("input");
  const status = panel.querySelector("output");
  let place = null; // Which match is selected. It is null until the server has searched.

  function search(text) {
    place = null;
    status.textContent = "";
    sheet.server.wanted.find = text;
    sheet.server.refresh();
  }

  function selectMatch(index) {
    const { found } = sheet.grid.view;
    place = found.length ? (index + found.length) % found.length : 0;
    status.textContent = found.length ? `${place + 1} of ${found.length}` : "No match";
    if (!found.length) return;
    sheet.selection = Selection.of(parseRange(found[place]).range);
    sheet.reveal(sheet.selection.active);
    sheet.draw();
  }

  document.addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "f") return;
    event.preventDefault();
    panel.hidden = false;
    box.value = "";
    box.focus();
  });
  box.addEventListener("input", () => search(box.value));
  box.addEventListener("keydown", (event) => {
    if (event.key === "Escape") sheet.focus();
    if (event.key === "Enter" && place !== null) selectMatch(place + (event.shiftKey ? -1 : 1));
  });
  box.addEventListener("blur", () => {
    panel.hidden = true;
    status.textContent = "";
    sheet.server.wanted.find = "";
  });
  sheet.addEventListener("view", () => {
    if (sheet.server.wanted.find && place === null) selectMatch(0);
  });
}
