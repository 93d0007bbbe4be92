"""A MiniWoB page serves several episodes, with nothing carried over, and its waits are skipped."""

import json
import shutil
from importlib.metadata import distribution

import pytest

from green_service.tasks.suite import suite_named
from tests.support.episodes import page_task, playing

CORE = distribution("miniwob").locate_file("miniwob/html/core/core.js")
FRAME = """<!DOCTYPE html><title>Test</title><script src="../core/core.js"></script>
<body><div id="wrap"><div id="query">Go.</div><div id="area">{body}</div></div>
<script>var genProblem = () => {{}}; window.onload = () => core.startEpisode(); {script}</script>"""

BUTTONS = """<input id="field" aria-label="Field"><button id="look">Look</button>
<button id="store">Store</button><button id="ask">Ask</button>
"""
# `look` puts all that it finds in the title. `store` leaves something everywhere, even as the page goes.
HOARDER = """
const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
const names = async (entries) => { const all = []; for await (const [name] of entries) all.push(name); return all; };
const state = async (name) => (await navigator.permissions.query({ name })).state;
const atStart = { history: history.length, state: history.state, referrer: document.referrer };
let moves = 0;
addEventListener("mouseover", () => moves++);
const mousedOverAtStart = new Promise((resolve) => setTimeout(() => resolve(moves), 300));
onunhandledrejection = ({ reason }) => (document.title = reason);
ask.onclick = () => confirm("Sure?");
// Once the task has begun, no script can be loaded. So the service worker is registered before that.
const scopes = async () => (await navigator.serviceWorker.getRegistrations()).map(({ scope }) => scope).join();
let workers;
genProblem = async () => {
  WOB_TASK_READY = false;
  workers = await scopes();
  await navigator.serviceWorker.register("worker.js");
  await navigator.serviceWorker.ready;
  WOB_TASK_READY = true;
};
look.onclick = async (event) => {
  const cached = await fetch("kept.txt", { cache: "only-if-cached", mode: "same-origin" }).catch(() => null);
  const stored = {
    cookies: document.cookie,
    local: Object.keys(localStorage).join(),
    session: Object.keys(sessionStorage).join(),
    databases: (await indexedDB.databases()).map(({ name }) => name).join(),
    files: (await names(await navigator.storage.getDirectory())).join(),
    buckets: (await navigator.storageBuckets.keys()).join(),
    caches: (await caches.keys()).join(),
    httpCache: cached ? "kept.txt" : "",
    workers,
    name: window.name,
    global: window.leftOver ?? "",
    history: history.state ?? "",
  };
  const permissions = await Promise.all(["clipboard-read", "geolocation", "notifications"].map(state));
  const input = { shift: event.shiftKey, field: field.value, moves: await mousedOverAtStart };
  document.title = JSON.stringify({ stored, permissions, input, atStart });
};
function storeAtOnce() {
  document.cookie = "visit=1; max-age=999";
  localStorage.visit = sessionStorage.visit = window.name = window.leftOver = "visit";
}
store.onclick = async () => {
  storeAtOnce();
  addEventListener("pagehide", storeAtOnce);
  history.pushState("visit", "");
  Notification.requestPermission();
  await done(indexedDB.open("visit"));
  await (await navigator.storage.getDirectory()).getFileHandle("visit", { create: true });
  await navigator.storageBuckets.open("visit");
  await (await caches.open("visit")).put("/visit", new Response("visit"));
  await (await fetch("kept.txt")).text();
  workers = await scopes();
  document.title = "Stored";
};
"""


def miniwob_task(folder, body, script):
    """click-test, with this page in its place."""
    pages = folder / "miniwob"
    pages.mkdir()
    (folder / "core").mkdir()
    shutil.copy(CORE, folder / "core")
    (pages / "click-test.html").write_text(FRAME.format(body=body, script=script))
    (pages / "kept.txt").write_text("kept")
    (pages / "worker.js").write_text("")
    tasks = suite_named("miniwob").tasks({"MINIWOB_URL": pages.as_uri()})
    return next(task for task in tasks if task.name == "miniwob.click-test")


@pytest.fixture
def hoarder(tmp_path):
    return miniwob_task(tmp_path, BUTTONS, HOARDER)


def page_id(hand):
    return hand.result.view.document.partition("/")[0]


async def new_title_after(hand, button):
    before = hand.title
    await hand.click(f"button '{button}'")
    while hand.title == before:
        await hand.do("noop(50)")
    return hand.title


async def test_nothing_carries_over_to_the_next_episode_on_the_same_page(new_pool, hoarder):
    pages, found = [], []
    for _ in range(4):
        async with playing(new_pool, hoarder) as hand:
            pages.append(page_id(hand))
            field = hand.bid("textbox 'Field'")
            await hand.do(f"press('{field}', 'ControlOrMeta+v')")
            found.append(json.loads(await new_title_after(hand, "Look")))

            await hand.do(f"fill('{field}', 'copied')")
            for key in ("a", "c", "ArrowRight", "v"):
                await hand.do(f"press('{field}', 'ControlOrMeta+{key}')")
            assert await new_title_after(hand, "Store") == "Stored"
            left = json.loads(await new_title_after(hand, "Look"))
            assert all(left["stored"].values()), left
            assert left["input"]["field"] == "copiedcopied"

    assert pages[2:] == pages[:2]
    assert not any(found[0]["stored"].values())
    assert found[1:] == [found[0]] * 3


@pytest.mark.parametrize(
    ("action", "is_reused"),
    [
        ("noop(0)", True),
        ("keyboard_down('Shift')", False),
        ("mouse_down(5, 5)", False),
        ("keyboard_press('Shift+NoSuchKey')", False),
        ("new_tab()", False),
        ("goto('http://miniwob.localhost/miniwob/kept.txt')", False),
        ("click('{ask}')", False),
    ],
)
async def test_a_page_is_given_up_after_anything_unusual(pool, hoarder, action, is_reused):
    async with playing(pool, hoarder) as hand:
        used = page_id(hand)
        await hand.do(action.format(ask=hand.bid("button 'Ask'")))
    later = []
    for _ in range(2):  # The other spare comes first.
        async with playing(pool, hoarder) as hand:
            later.append(page_id(hand))

    assert (used in later) == is_reused


async def test_a_page_that_hangs_as_it_is_left_costs_the_next_episodes_nothing(pool, tmp_path):
    task = miniwob_task(tmp_path, "<p>Here</p>", "onpagehide = () => { while (true); };")
    pages = set()
    for _ in range(3):
        async with playing(pool, task) as hand:
            assert "Here" in hand.tree
            pages.add(page_id(hand))

    assert len(pages) == 3


async def test_a_task_files_page_is_never_used_again(pool):
    pages = set()
    for _ in range(3):
        async with playing(pool, page_task("<p>Mine</p>"), engine="browsergym") as hand:
            pages.add(page_id(hand))

    assert len(pages) == 3


TIMED = """
const log = [];
const note = (what) => (document.title = (log.push(what), log.join(" ")));
go.onclick = () => {
  const [began, date] = [performance.now(), Date.now()];
  const after = (ms, what) => setTimeout(() => {
    const clocksAgree = performance.now() - began >= ms - 2 && Date.now() - date >= ms - 2;
    note(clocksAgree ? what : "early");
  }, ms);
  after(400, "last");
  after(100, "first");
  after(100, "second");
  after(60_000, "never");
  clearTimeout(after(200, "cleared"));
  let ticks = 0;
  const interval = setInterval(() => ++ticks === 3 && clearInterval(interval), 20);
  box.ontransitionend = () => (box.textContent += ` slid ${ticks}`);
  box.style.marginLeft = "50px";
  const frame = (time) => (time - began < 300 ? requestAnimationFrame(frame) : (drawn.textContent = "Drawn"));
  requestAnimationFrame(frame);
};
"""


async def test_skipping_ahead_leaves_the_page_as_waiting_would(pool, tmp_path):
    body = '<button id="go">Go</button><p id="box" style="transition: 0.3s">Box</p><p id="drawn">'
    async with playing(pool, miniwob_task(tmp_path, body, TIMED)) as hand:
        await hand.click("button 'Go'")

        assert hand.title == "first second last"
        assert "Box slid 3" in hand.tree
        assert "Drawn" in hand.tree


# An event's time stamp comes from the real clock.
SKIPPED = """go.onclick = () => setTimeout(() => {
  document.title = performance.now() - new Event("now").timeStamp;
}, 550);"""


@pytest.mark.parametrize(
    ("more", "is_skipped"),
    [("", True), ("(function draw() { requestAnimationFrame(draw); })();", False)],
)
async def test_a_timer_is_skipped_to_unless_frames_are_being_drawn(
    pool, tmp_path, more, is_skipped
):
    task = miniwob_task(tmp_path, '<button id="go">Go</button>', SKIPPED + more)
    async with playing(pool, task) as hand:
        for _ in range(3):  # On a busy machine, a timer may come due before it can be skipped to.
            await hand.click("button 'Go'")

    assert (float(hand.title) > 100) == is_skipped


async def test_a_reward_that_is_not_a_number_is_a_failure(pool, tmp_path):
    script = "go.onclick = () => core.endEpisode(0 / 0);"
    async with playing(pool, miniwob_task(tmp_path, '<button id="go">Go</button>', script)) as hand:
        result = await hand.click("button 'Go'")

    assert (result.stop_reason, result.reward) == ("task_done", 0)
