// Keeps pages up to date in place, and helps with the new-run form. It builds on report.js.
"use strict";
const byId = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const parsed = (html) => new DOMParser().parseFromString(html, "text/html");

async function ask(url, options) {
  const response = await fetch(url, options).catch(() => null);
  byId("offline").hidden = response !== null;
  if (response?.status === 401) location.assign("/login");
  if (response?.status === 404) byId("gone").hidden = false;
  if (response?.ok) byId("gone").hidden = true;
  return response?.ok ? response : null;
}

// Changes only what differs, so that focus, ticks, typing and pictures stay.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.data === fresh.data || (old.data = fresh.data));
  if (old.matches("img[data-frames], [data-kept]") || old.isEqualNode(fresh)) return;
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "aria-sort") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const key = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;
  const spare = Map.groupBy(old.childNodes, key);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(key(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  pairs.forEach(([kept, node], place) => {
    if (old.childNodes[place] !== (kept ?? node)) old.insertBefore(kept ?? node, old.childNodes[place] ?? null);
    if (kept) morph(kept, node);
  });
}

async function renew(region, url) {
  const turn = (region.turn = (region.turn ?? 0) + 1);
  const html = await (await ask(url))?.text();
  const fresh = html && turn === region.turn && parsed(html).getElementById(region.getAttribute("id"));
  if (!fresh) return;
  addSorters(fresh);
  const focused = document.activeElement;
  morph(region, fresh);
  for (const heading of all("[data-sortable] [aria-sort]", region)) sort(heading, heading.ariaSort);
  for (const list of all("[data-list]", region)) filter(list, list.limit);
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  all("img[data-frames]", region).forEach(play);
  offerComparison();
}

// A hidden tab asks for nothing, and a slow answer is not asked for again at once.
async function keepDoing(element, work) {
  while (element.isConnected) {
    const began = performance.now();
    if (!document.hidden) await work().catch(() => {});
    await sleep(Math.max(Number(element.dataset.pause ?? 1000), 2 * (performance.now() - began)));
  }
}

function play(image) {
  image.playing ??= keepDoing(image, async () => {
    const { top, bottom } = image.parentNode.getBoundingClientRect();
    if (bottom < 0 || top > innerHeight) return;
    const response = await ask(`${image.dataset.frames}?seen=${image.seen ?? ""}`);
    if (response?.status !== 200) return;
    const earlier = image.src;
    image.seen = response.headers.get("X-Frame");
    image.src = URL.createObjectURL(await response.blob());
    await image.decode().finally(() => URL.revokeObjectURL(earlier));
  }).then(() => URL.revokeObjectURL(image.src));
}

all("img[data-frames]").forEach(play);
for (const region of all("[data-refresh]")) {
  sleep(500).then(() => keepDoing(region, () => renew(region, region.dataset.refresh || location.href)));
}
for (const region of all("[data-follows]")) {
  let shown = byId("state").dataset.version;
  keepDoing(region, async () => {
    const now = byId("state").dataset.version;
    if (now !== shown) await renew(region, region.dataset.follows);
    shown = now;
  });
}

function offerComparison() {
  const button = byId("compare-button");
  if (!button) return;
  button.disabled = all("[name=run]:checked").length !== 2;
  button.textContent = button.disabled ? "Tick two to compare" : "Compare";
}
offerComparison();
addEventListener("change", offerComparison);
addEventListener("pageshow", offerComparison);

// The list is newest first, and the earlier run is A.
byId("compare")?.addEventListener("formdata", ({ formData }) => {
  const ids = formData.getAll("run").sort();
  formData.delete("run");
  for (const id of ids) formData.append("run", id);
});

function soon(work, ms = 200) {
  let timer;
  return () => (clearTimeout(timer), (timer = setTimeout(work, ms)));
}

for (const form of all("[data-instant]")) {
  const apply = () => {
    history.replaceState(null, "", `/?${new URLSearchParams(new FormData(form))}`);
    renew(byId("compare"), location.href);
  };
  form.addEventListener("input", soon(apply));
  form.addEventListener("submit", (event) => (event.preventDefault(), apply()));
}

// A double click's second half would send a form twice, or hit what has taken the button's place.
addEventListener("click", (event) => event.detail > 1 && event.target.closest?.("button[name=do]") && event.preventDefault());
let sent = -Infinity;
addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (performance.now() - sent < 10_000) event.preventDefault();
  else sent = performance.now();
});
addEventListener("pageshow", () => (sent = -Infinity));
// Back and Reload then fetch a page that showed mistakes, and do not send its form again.
history.replaceState(history.state, "", location.href);

// Reordering by keyboard keeps the focus on the button that was pressed.
byId("queue")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = new URLSearchParams(new FormData(event.target, event.submitter));
  const html = await (await ask("/queue", { method: "POST", body }))?.text();
  if (html) morph(byId("refused"), parsed(html).getElementById("refused"));
  await renew(byId("queue"), "/queue");
  if (document.activeElement === document.body) byId("jobs").focus({ preventScroll: true });
});

const draft = byId("new");
if (draft) {
  const typed = () => new URLSearchParams([...new FormData(draft)].filter(([, value]) => typeof value === "string"));
  const post = async (url) => (await ask(url, { method: "POST", body: typed() }))?.json();
  let previews = 0;
  const preview = soon(async () => {
    const turn = ++previews;
    const answer = await post("/new/preview");
    if (!answer || turn !== previews) return;
    const file = byId("file").files[0]?.name;
    const quoted = file && (/^[\w.+-]+$/.test(file) ? file : `'${file.replaceAll("'", `'"'"'`)}'`);
    byId("command").textContent = answer.command.replace("webassay run", (start) => (file ? `${start} ${quoted}` : start));
    byId("count").textContent = answer.episodes && !file ? `${answer.episodes} episode${answer.episodes > 1 ? "s" : ""}` : "";
  });
  draft.addEventListener("input", preview);
  preview();

  const search = async () => {
    const query = byId("search").value;
    const html = query.trim() ? await (await ask(`/new/tasks?q=${encodeURIComponent(query)}`))?.text() : "";
    if (query === byId("search").value) byId("found").replaceChildren(...parsed(html ?? "").body.childNodes);
  };
  byId("search").addEventListener("input", soon(search));
  search(); // for what was typed before this script had loaded
  const onEnter = (id, act) => byId(id).addEventListener("keydown", (event) => {
    if (event.key === "Enter") event.preventDefault(), act();
  });
  onEnter("search", () => search().then(() => byId("found").querySelector("button")?.click()));
  for (const id of ["address", "agent_token"]) onEnter(id, () => byId("check").click());
  clicks["[data-pick]"] = ({ dataset: { pick } }) => {
    let box = all("[name=tasks]").find((one) => one.value === pick);
    if (!box) {
      box = Object.assign(document.createElement("input"), { type: "checkbox", name: "tasks", value: pick });
      byId("picked").appendChild(Object.assign(document.createElement("label"), { className: "tick" })).append(box, pick);
    }
    box.checked = true;
    preview();
  };
  clicks["#check"] = async () => {
    Object.assign(byId("checked"), { className: "soft", textContent: "Calling…" });
    const answer = await post("/new/agent");
    Object.assign(byId("checked"), { className: answer?.ok ? "good" : "error", textContent: answer?.said ?? "" });
  };
}

const mistake = document.querySelector(".mistake[id]");
mistake?.scrollIntoView({ block: "center" });
(document.querySelector("[aria-invalid]") ?? mistake?.parentNode.querySelector("input:not([type=hidden])"))?.focus();
