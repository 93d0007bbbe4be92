// Keeps pages up to date in place, and helps with their forms. It builds on report.js.
"use strict";
const byId = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const parseHtml = (html) => new DOMParser().parseFromString(html, "text/html");
const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// Returns a form's names and values, without its files.
function textsOf(form, { withSecrets }) {
  const leftOut = withSecrets ? [] : all("[type=password]", form).map((field) => field.name);
  return [...new FormData(form)].filter(([name, value]) => typeof value === "string" && !leftOut.includes(name));
}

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
  showTicks();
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
    if (version === shownVersion) return;
    await refresh(region, region.dataset.follows);
    showReaches();
    shownVersion = version;
  });
}

// The ids of the ticked runs, on every page of the list. They last as long as the tab.
const ticks = new Set(recall("ticks") ?? []);

function showTicks() {
  const button = byId("compare-button");
  if (!button) return;
  const boxes = all("[name=run]");
  for (const box of boxes) box.checked = ticks.has(box.value);
  const elsewhere = ticks.size - boxes.filter((box) => box.checked).length;
  const summary = `${counted(ticks.size, "run")} ticked${elsewhere ? `, ${elsewhere} of them not shown here` : ""}.`;
  const status = byId("ticked").firstElementChild;
  if (status.textContent !== summary) status.textContent = summary;
  byId("untick").hidden = !ticks.size;
  byId("leaderboard-button").disabled = ticks.size < 2;
  button.disabled = ticks.size !== 2;
  button.textContent = button.disabled ? "Tick two to compare" : "Compare";
}

function saveTicks() {
  remember("ticks", [...ticks]);
  showTicks();
}

showTicks();
addEventListener("pageshow", showTicks);
byId("compare")?.addEventListener("change", ({ target }) => {
  if (target.checked) ticks.add(target.value);
  else ticks.delete(target.value);
  saveTicks();
});
clicks["#untick"] = () => {
  ticks.clear();
  saveTicks();
};

// The form sends every ticked run, the earliest first, so that is A in a comparison.
byId("compare")?.addEventListener("formdata", ({ formData }) => {
  formData.delete("run");
  for (const id of [...ticks].sort()) formData.append("run", id);
});

// Makes a button say how many episodes its form would touch.
async function showReach(button) {
  const number = (button.lastRequest ?? 0) + 1;
  button.lastRequest = number;
  const body = new URLSearchParams([...textsOf(button.form, { withSecrets: false }), ["do", button.value]]);
  const response = await request(button.dataset.reach, { method: "POST", body });
  const answer = await response?.json();
  if (number === button.lastRequest) button.lastElementChild.textContent = answer ? ` (${answer.reach})` : "";
}

function showReaches() {
  for (const button of all("[data-reach]")) if (!button.closest("details:not([open])")) showReach(button);
}

showReaches();
addEventListener("pageshow", showReaches);
addEventListener("toggle", showReaches, true);
for (const button of all("[data-reach]")) button.form.addEventListener("input", debounce(() => showReach(button)));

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
  if (event.detail > 1 && event.target.closest?.("button[name=do], button[name=withdraw]")) event.preventDefault();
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

// A page that shows mistakes opens at the first of them.
const mistake = document.querySelector(".mistake[id]");
mistake?.scrollIntoView({ block: "center" });
(document.querySelector("[aria-invalid]") ?? mistake?.parentNode.querySelector("input:not([type=hidden])"))?.focus();
