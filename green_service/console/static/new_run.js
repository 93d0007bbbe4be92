// The new-run form: its preview, its uploads, the task search and the connection check. It builds on console.js.
"use strict";
const newRun = byId("new");

// Posts the form without its files, and returns the answer's JSON.
async function postNewRun(url) {
  const body = new URLSearchParams(textsOf(newRun, { withSecrets: true }));
  const response = await request(url, { method: "POST", body });
  return response?.json();
}

const paragraph = (className, textContent) => Object.assign(document.createElement("p"), { className, textContent });

let lastPreview = 0;
const previewCommand = debounce(async () => {
  const number = ++lastPreview;
  const answer = await postNewRun("/new/preview");
  if (!answer || number !== lastPreview) return;
  const episodes = answer.episodes ? counted(answer.episodes, "episode") : "";
  byId("command").textContent = answer.command;
  byId("count").textContent = episodes;
  byId("reach").textContent = episodes && ` (${episodes})`;
  byId("unused").replaceChildren(...answer.notices.map((notice) => paragraph("notice", notice)));
});

// Keeps the form in the browser's history, for Back and Reload. Keys and tokens are left out.
function saveForm() {
  const texts = textsOf(newRun, { withSecrets: false });
  if (all("[type=password]", newRun).some((field) => field.value)) texts.push(["had_secrets", "on"]);
  history.replaceState({ texts }, "");
}

// The browser would bring back only the fields that the page first had, so the console draws the form again.
async function restoreForm(texts) {
  newRun.inert = true;
  const html = await requestText("/new/restore", { method: "POST", body: new URLSearchParams(texts) });
  newRun.inert = false;
  if (!html) return;
  const fresh = parseHtml(html);
  newRun.replaceChildren(...fresh.getElementById("new").childNodes);
  byId("notices").replaceWith(fresh.getElementById("notices"));
}

function formChanged() {
  saveForm();
  previewCommand();
}

// Uploads the files that are chosen in a field. If that fails they stay there, and go with the form.
async function upload(field) {
  const files = [...field.files];
  if (!files.length) return;
  const body = new FormData();
  for (const [name, text] of textsOf(newRun, { withSecrets: false })) body.append(name, text);
  for (const file of files) body.append(field.name, file);
  const html = await requestText("/new/upload", { method: "POST", body });
  if (!html) {
    byId("uploaded").append(paragraph("mistake", "The upload failed. One upload holds up to 100 MB."));
    return;
  }
  byId("uploaded").replaceChildren(...parseHtml(html).getElementById("uploaded").childNodes);
  if (field.files[0] === files[0]) field.value = "";
  byId("file").ariaInvalid = null;
  formChanged();
}

async function searchTasks() {
  const query = byId("search").value;
  const html = query.trim() ? await requestText(`/new/tasks?q=${encodeURIComponent(query)}`) : "";
  if (query === byId("search").value) byId("found").replaceChildren(...parseHtml(html).body.childNodes);
}
const searchSoon = debounce(searchTasks);

// Ticks a task or a glob, and first adds a checkbox for it if there is none.
function pickTask(name) {
  let box = all("[name=tasks]").find((other) => other.value === name);
  if (!box) {
    box = Object.assign(document.createElement("input"), { type: "checkbox", name: "tasks", value: name });
    byId("picked").appendChild(Object.assign(document.createElement("label"), { className: "tick" })).append(box, name);
  }
  box.checked = true;
  formChanged();
}

// Shows the state of the connection check, and returns a number that a later state makes outdated.
let lastCheck = 0;
function showCheck(className, textContent) {
  Object.assign(byId("checked"), { className, textContent });
  return ++lastCheck;
}

async function checkAgent() {
  const number = showCheck("soft", "Calling…");
  const answer = await postNewRun("/new/agent");
  if (number === lastCheck) showCheck(answer?.ok ? "good" : "error", answer?.message ?? "");
}

// What Enter does in these fields, in place of sending the form.
const onEnter = {
  search: () => searchTasks().then(() => byId("found").querySelector("button")?.click()),
  address: checkAgent,
  agent_token: checkAgent,
};
newRun.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.target.id in onEnter)) return;
  event.preventDefault();
  onEnter[event.target.id]();
});

// Each upload adds to the one before, so they take turns.
let uploads = Promise.resolve();
function uploadInTurn(field) {
  uploads = uploads.then(() => upload(field)).catch(reportError);
}
newRun.addEventListener("input", ({ target }) => {
  if (target.type === "file") uploadInTurn(target);
  if (target.id === "search") searchSoon();
  if (target.id === "address" || target.id === "agent_token") showCheck("", "");
  formChanged();
});
clicks["[data-pick]"] = (button) => pickTask(button.dataset.pick);
clicks["#check"] = checkAgent;

async function startForm() {
  // A page that shows mistakes has just been drawn from what was sent.
  if (document.querySelector(".mistake")) saveForm();
  else if (history.state?.texts) await restoreForm(history.state.texts);
  // The fields may have been filled in before this script had loaded.
  all("[type=file]", newRun).forEach(uploadInTurn);
  previewCommand();
  searchTasks();
}
startForm();
