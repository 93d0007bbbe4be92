// Keeps pages up to date in place, and helps with the new-run form. It builds on report.js.
"use strict";
const byId = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const parseHtml = (html) => new DOMParser().parseFromString(html, "text/html");

// Returns a function that calls `work` once it has not been called itself for a moment.
function debounce(work, ms = 200) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, ms);
  };
}

// Returns the console's response, or null if it failed. It shows or hides the notices that say why.
async function request(url, options) {
  const response = await fetch(url, options).catch(() => null);
  byId("offline").hidden = response !== null;
  if (response?.status === 401) location.assign("/login");
  if (response?.status === 404) byId("gone").hidden = false;
  if (!response?.ok) return null;
  byId("gone").hidden = true;
  return response;
}

async function requestText(url, options) {
  const response = await request(url, options);
  return response ? response.text() : "";
}

// Makes `old` look like `fresh`. It changes only what differs, so focus, ticks, typing and pictures stay.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.matches("img[data-frames], [data-kept]") || old.isEqualNode(fresh)) return;
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "aria-sort") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  // Each new child takes over the next old child that has the same tag and id.
  const key = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;
  const unmatched = Map.groupBy(old.childNodes, key);
  const pairs = [...fresh.childNodes].map((node) => [unmatched.get(key(node))?.shift(), node]);
  for (const node of [...unmatched.values()].flat()) node.remove();
  pairs.forEach(([kept, node], place) => {
    const child = kept ?? node;
    if (old.childNodes[place] !== child) old.insertBefore(child, old.childNodes[place] ?? null);
    if (kept) morph(kept, node);
  });
}

// Fetches a region of the page again, and keeps the user's sorting, filters and focus.
async function refresh(region, url) {
  const number = (region.lastRequest ?? 0) + 1;
  region.lastRequest = number;
  const html = await requestText(url);
  if (number !== region.lastRequest) return; // A later request has overtaken this one.
  const fresh = parseHtml(html).getElementById(region.getAttribute("id"));
  if (!fresh) return;
  addSorters(fresh);
  const focused = document.activeElement;
  morph(region, fresh);
  for (const heading of all("[data-sortable] [aria-sort]", region)) sort(heading, heading.ariaSort);
  for (const list of all("[data-list]", region)) filter(list, list.limit);
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  all("img[data-frames]", region).forEach(streamFrames);
  updateCompareButton();
}

// Repeats `work` while the element is on the page. A hidden tab skips it, and slow work is repeated less often.
async function poll(element, work) {
  while (element.isConnected) {
    const began = performance.now();
    if (!document.hidden) await work().catch(() => {}); // The next round tries again.
    await sleep(Math.max(Number(element.dataset.pause ?? 1000), 2 * (performance.now() - began)));
  }
}

// Keeps an image showing its episode's browser, while it is scrolled into view.
async function streamFrames(image) {
  if (image.isStreaming) return;
  image.isStreaming = true;
  await poll(image, async () => {
    const { top, bottom } = image.parentNode.getBoundingClientRect();
    if (bottom < 0 || top > innerHeight) return;
    const response = await request(`${image.dataset.frames}?seen=${image.seen ?? ""}`);
    if (response?.status !== 200) return;
    const earlier = image.src;
    image.seen = response.headers.get("X-Frame");
    image.src = URL.createObjectURL(await response.blob());
    await image.decode().finally(() => URL.revokeObjectURL(earlier));
  });
  URL.revokeObjectURL(image.src);
}

all("img[data-frames]").forEach(streamFrames);
for (const region of all("[data-refresh]")) {
  sleep(500).then(() => poll(region, () => refresh(region, region.dataset.refresh || location.href)));
}
// A run's report is slow to build, so it is fetched only when the run's state has changed.
for (const region of all("[data-follows]")) {
  let shownVersion = byId("state").dataset.version;
  poll(region, async () => {
    const { version } = byId("state").dataset;
    if (version !== shownVersion) await refresh(region, region.dataset.follows);
    shownVersion = version;
  });
}

function updateCompareButton() {
  const button = byId("compare-button");
  if (!button) return;
  button.disabled = all("[name=run]:checked").length !== 2;
  button.textContent = button.disabled ? "Tick two to compare" : "Compare";
}
updateCompareButton();
addEventListener("change", updateCompareButton);
addEventListener("pageshow", updateCompareButton);

// The list is newest first, and the earlier run is A.
byId("compare")?.addEventListener("formdata", ({ formData }) => {
  const ids = formData.getAll("run").sort();
  formData.delete("run");
  for (const id of ids) formData.append("run", id);
});

// The filters of the list of runs apply while they are typed.
for (const form of all("[data-instant]")) {
  const apply = () => {
    history.replaceState(null, "", `/?${new URLSearchParams(new FormData(form))}`);
    refresh(byId("compare"), location.href);
  };
  form.addEventListener("input", debounce(apply));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply();
  });
}

// A double click's second half would send a form twice, or hit what has taken the button's place.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest?.("button[name=do]")) event.preventDefault();
});
let lastSubmitted = -Infinity;
addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (performance.now() - lastSubmitted < 10_000) event.preventDefault();
  else lastSubmitted = performance.now();
});
addEventListener("pageshow", () => (lastSubmitted = -Infinity));
// After this, Back and Reload fetch a page that showed mistakes, and do not send its form again.
history.replaceState(history.state, "", location.href);

// The queue's buttons do not load a new page, so reordering by keyboard keeps the focus.
byId("queue")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = new URLSearchParams(new FormData(event.target, event.submitter));
  const html = await requestText("/queue", { method: "POST", body });
  if (html) morph(byId("refused"), parseHtml(html).getElementById("refused"));
  await refresh(byId("queue"), "/queue");
  if (document.activeElement === document.body) byId("jobs").focus({ preventScroll: true });
});

// Posts the new-run form without its files, and returns the answer's JSON.
async function postNewRun(url) {
  const texts = [...new FormData(byId("new"))].filter(([, value]) => typeof value === "string");
  const response = await request(url, { method: "POST", body: new URLSearchParams(texts) });
  return response?.json();
}

const shellQuote = (word) => (/^[\w.+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

let lastPreview = 0;
const previewCommand = debounce(async () => {
  const number = ++lastPreview;
  const answer = await postNewRun("/new/preview");
  if (!answer || number !== lastPreview) return;
  let { command, episodes } = answer;
  const [file] = byId("file").files;
  if (file) {
    // The console has not seen the file yet, so its command lacks it and its count is wrong.
    command = command.replace("webassay run", (start) => `${start} ${shellQuote(file.name)}`);
    episodes = 0;
  }
  const noun = episodes === 1 ? "episode" : "episodes";
  byId("command").textContent = command;
  byId("count").textContent = episodes ? `${episodes} ${noun}` : "";
});

async function searchTasks() {
  const query = byId("search").value;
  const html = query.trim() ? await requestText(`/new/tasks?q=${encodeURIComponent(query)}`) : "";
  if (query === byId("search").value) byId("found").replaceChildren(...parseHtml(html).body.childNodes);
}

// Ticks a task or a glob, and first adds a checkbox for it if there is none.
function pickTask(name) {
  let box = all("[name=tasks]").find((other) => other.value === name);
  if (!box) {
    box = Object.assign(document.createElement("input"), { type: "checkbox", name: "tasks", value: name });
    byId("picked").appendChild(Object.assign(document.createElement("label"), { className: "tick" })).append(box, name);
  }
  box.checked = true;
  previewCommand();
}

async function checkAgent() {
  Object.assign(byId("checked"), { className: "soft", textContent: "Calling…" });
  const answer = await postNewRun("/new/agent");
  Object.assign(byId("checked"), { className: answer?.ok ? "good" : "error", textContent: answer?.message ?? "" });
}

// Makes Enter in a field do this, in place of sending the form.
function onEnter(id, act) {
  byId(id).addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    act();
  });
}

if (byId("new")) {
  byId("new").addEventListener("input", previewCommand);
  byId("search").addEventListener("input", debounce(searchTasks));
  onEnter("search", () => searchTasks().then(() => byId("found").querySelector("button")?.click()));
  onEnter("address", checkAgent);
  onEnter("agent_token", checkAgent);
  clicks["[data-pick]"] = (button) => pickTask(button.dataset.pick);
  clicks["#check"] = checkAgent;
  // The fields may have been filled in before this script had loaded.
  previewCommand();
  searchTasks();
}

// A page that shows mistakes opens at the first of them.
const mistake = document.querySelector(".mistake[id]");
mistake?.scrollIntoView({ block: "center" });
(document.querySelector("[aria-invalid]") ?? mistake?.parentNode.querySelector("input:not([type=hidden])"))?.focus();
