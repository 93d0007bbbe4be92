"""What the native engine waits for before it reads a page, and what it says when a wait runs out."""

import json
import threading
import time
from contextlib import contextmanager, suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from green_service.agents.scripted import ScriptedAgent
from green_service.records.episode import StopReason
from green_service.records.worker_messages import EpisodeSpec
from tests.support.episodes import page_task, playing, scored, task_from
from tests.support.http import Response, site

SPIN = "<style>@keyframes turn { to { transform: rotate(1turn) } } .wheel { width: 20px; height: 20px; animation: turn 1s infinite }</style>"


@contextmanager
def socket_server(talk):
    """Yields the `ws://` address of a server that hands each connection to the function."""

    def handle(connection):
        with suppress(ConnectionClosed):
            talk(connection)

    with serve(handle, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"


def socket_task(address, page):
    script = f"<script>const socket = new WebSocket('{address}'); socket.onmessage = ({{data}}) => out.textContent = data</script>"
    return page_task(page + script, allowed_origins=[address.replace("ws", "http")])


def stored_steps(out):
    [file] = out.rglob("steps.jsonl")
    return [json.loads(line) for line in file.read_text().splitlines()]


async def test_an_empty_shell_is_waited_for_at_the_start_and_after_a_navigation(pool):
    late = "<script>setTimeout(() => app.innerHTML = '<a href=/next>Filled ' + location.pathname + '</a>', 1500)</script>"
    pages = {"/": f"<div id=app></div>{late}", "/next": f"<h1>Shop</h1><main id=app></main>{late}"}
    with site(pages) as server:
        async with playing(pool, task_from(start_url=server.url)) as hand:
            assert "link 'Filled /'" in hand.tree
            result = await hand.click("link")
            assert "link 'Filled /next'" in hand.tree and not result.unfinished


async def test_each_kind_of_busy_indicator_is_waited_for(pool):
    indicators = [
        "<p aria-busy=true>Orders</p>",
        "<progress></progress>",
        "<div role=progressbar style='height: 4px'></div>",
        "<div class=wheel></div>",
        "<span>Running...</span>",
        "<span>Loading.</span>",
        "<div><template shadowrootmode=open><p>Loading orders…</p></template></div>",
        "<iframe srcdoc='<p>Please wait</p>'></iframe>",
    ]
    # This many looks at a page that is clicked crash Chromium 156, unless it has our V8 switch.
    page = f"""{SPIN}<button>Go</button><div id=out></div><script>
        const indicators = {json.dumps(indicators)}; let count = 0;
        document.querySelector('button').onclick = () => {{
            out.setHTMLUnsafe(indicators[count++]);
            setTimeout(() => out.textContent = 'Done ' + count, 1200);
        }}</script>"""
    async with playing(pool, page_task(page)) as hand:
        for count, indicator in enumerate(indicators, start=1):
            result = await hand.click("button")
            assert f"Done {count}" in hand.tree and not result.unfinished, indicator


async def test_what_only_looks_like_an_indicator_is_not_waited_for(pool):
    page = f"""{SPIN}<p hidden>Loading...</p><div class=wheel style='opacity: 0'></div>
        <progress value=1 max=2></progress><p>Running shoes</p><pre>Loading...</pre>
        <form><input name=closest><input name=matches><input name=nodeType></form>
        <form name=images></form><form name=scripts></form><form name=createTreeWalker></form>
        <iframe sandbox srcdoc=Sealed></iframe><p style='margin-top: 3000px'>Loading more...</p>
        <main></main><script>setInterval(() => 0, 5000)</script>"""
    async with playing(pool, page_task(page)) as hand:
        assert not hand.result.unfinished


async def test_work_that_arrives_over_a_websocket_is_waited_for(pool):
    def talk(connection):
        connection.send("Connected")
        for question in connection:
            time.sleep(0.7)
            connection.send(f"Answer to {question}")

    page = "<button onclick='socket.send(++this.textContent)'>0</button><p id=out></p>"
    with socket_server(talk) as address:
        async with playing(pool, socket_task(address, page)) as hand:
            for count in (1, 2):
                result = await hand.click("button")
                assert f"Answer to {count}" in hand.tree and not result.unfinished


async def test_work_that_arrives_over_an_event_stream_or_a_chain_of_requests_is_waited_for(pool):
    ordered = threading.Event()

    def events():
        yield b"data: Listening\n\n"
        ordered.wait(60)
        time.sleep(0.7)
        yield b"data: Shipped\n\n"
        server.closing.wait()

    pages = {
        "/": """<button onclick="fetch('/order', {method: 'POST'})">Order</button><p id=out></p>
            <button onclick="fetch('/first').then(r => r.text()).then(url => fetch(url)).then(r => r.text()).then(t => out.append(t))">Chain</button>
            <button onclick="window.open('/popup')">Open</button>
            <script>new EventSource('/events').onmessage = ({data}) => out.textContent = data</script>""",
        "/events": lambda _: Response(events(), headers={"Content-Type": "text/event-stream"}),
        "/order": lambda _: ordered.set() or "",
        "/first": lambda _: time.sleep(0.7) or "/second",
        "/second": lambda _: time.sleep(0.2) or "Chained",
        "/popup": "<p id=p>Popup</p><script>fetch('/first').then(r => r.text()).then(t => p.append(' got ' + t))</script>",
    }
    with site(pages) as server:
        async with playing(pool, task_from(start_url=server.url)) as hand:
            for button, shown in [
                ("Order", "Shipped"),
                ("Chain", "Chained"),
                ("Open", "got /second"),
            ]:
                result = await hand.click(f"button '{button}")
                assert shown in hand.tree and not result.unfinished


async def test_a_permanent_spinner_and_a_chatty_socket_run_a_wait_out_once(pool, tmp_path):
    def chatter(connection):
        while True:
            connection.send(str(time.time()))
            time.sleep(0.05)

    def script(_, observation):
        sent.append(observation.model_dump())
        return "noop(0)" if observation.step < 2 else "finish()"

    # The page also keeps its CPU busy, for longer in all than its scripts may take in one step.
    page = f"""{SPIN}<p id=out></p><div id=slot></div><script>
        setInterval(() => slot.innerHTML = '<div class=wheel></div>', 200);
        setInterval(() => {{ for (const end = Date.now() + 40; Date.now() < end; ); }}, 50)</script>"""
    sent = []
    with socket_server(chatter) as address:
        agent = ScriptedAgent("a", script)
        tasks = [socket_task(address, page)]
        await scored(pool, tasks, tmp_path, agent, browser_timeout=3, episode_timeout=3)
    first, *later = sent
    assert "busy indicator" in first["unfinished"] and "sending messages" in first["unfinished"]
    assert len(later) == 2 and not any("unfinished" in fields for fields in later)
    steps = stored_steps(tmp_path)
    assert [step.get("unfinished") for step in steps] == [first["unfinished"], None, None, None]
    [text] = tmp_path.glob(f"*/{steps[1]['sent']}")
    assert f"# Waiting\n{first['unfinished']}" in text.read_text()


async def test_a_request_that_outlasts_its_wait_is_told_and_an_unread_one_is_not(pool):
    pages = {
        "/": "<button onclick=\"fetch('/never')\">Slow</button><button onclick=\"window.kept = fetch('/unread')\">Unread</button>",
        "/never": lambda _: server.closing.wait() and "",
        "/unread": Response("Thanks", headers={"Cache-Control": "no-store"}),
    }
    with site(pages) as server:
        async with playing(pool, task_from(start_url=server.url)) as hand:
            assert "a request was still under way" in (await hand.click("button 'Slow")).unfinished
            assert not (await hand.click("button 'Unread")).unfinished


async def test_a_long_poll_that_each_action_renews_is_waited_for_only_at_the_start(pool):
    """The server answers a click only once the page has renewed its poll."""
    changed, polling = threading.Semaphore(0), threading.Semaphore(0)

    def poll(_):
        polling.release()
        changed.acquire(timeout=60)
        return "Changed"

    def change(_):
        changed.release()
        polling.acquire(timeout=60)
        return ""

    page = """<button onclick="fetch('/change', {method: 'POST'})">Go</button><script>
        (async () => { for (let n = 0; n < 4; n++) await (await fetch('/poll?' + n)).text() })()
        </script>"""
    with site({"/": page, "/poll": poll, "/change": change}) as server:
        async with playing(pool, task_from(start_url=server.url)) as hand:
            assert polling.acquire(timeout=60)
            await hand.do("noop(1100)")
            for _ in range(3):
                assert not (await hand.click("button")).unfinished
        changed.release()


async def test_a_request_is_waited_for_though_the_pages_pictures_took_long(pool):
    pictured = threading.Event()

    def picture(_):
        time.sleep(1.2)
        pictured.set()
        return ""

    def orders(_):
        pictured.wait(60)
        time.sleep(0.7)
        return "3 orders"

    page = """<p id=out>Shop</p><img src=/picture>
        <script>fetch('/orders').then(r => r.text()).then(text => out.append(text))</script>"""
    pages = {"/": "<a href=/shop>Shop</a>", "/shop": page, "/picture": picture, "/orders": orders}
    with site(pages) as server:
        async with playing(pool, task_from(start_url=server.url)) as hand:
            await hand.click("link")
            assert "3 orders" in hand.tree


async def test_a_clock_and_a_heartbeat_run_no_wait_out(pool):
    def answer_pings(connection):
        for ping in connection:
            connection.send(ping)

    page = """<button>Go</button><p id=out></p><p id=clock></p><script>
        setInterval(() => clock.textContent = Date.now(), 100);
        setInterval(() => socket.send('Alive'), 4000)</script>"""
    with socket_server(answer_pings) as address:
        async with playing(pool, socket_task(address, page)) as hand:
            for _ in range(3):
                assert not (await hand.click("button")).unfinished


async def test_a_dialog_that_opens_during_a_wait_is_shown(pool):
    page = """<button onclick="out.textContent = 'Saving...'; setTimeout(() => { alert('Sure?'); setTimeout(() => out.textContent = 'Saved', 1000) }, 1000)">Save</button><p id=out></p>"""
    async with playing(pool, page_task(page)) as hand:
        assert (await hand.click("button")).dialog.message == "Sure?"
        assert not (await hand.do("accept_dialog()")).unfinished and "Saved" in hand.tree


async def test_the_page_finds_nothing_of_ours_and_cannot_break_the_waiting(pool):
    """The page reports its globals to its server, before either engine has read it."""
    pages = {
        "/": """<button style='width: 99px; height: 99px' id=go>Go</button><script>
            const i = 0;
            const names = () => Reflect.ownKeys(window).map(String).join();
            const report = fetch.bind(window);
            report('/names', {method: 'POST', body: names()});
            go.onclick = () => {
                const saved = [[window, 'Set'], [window, 'Map'], [window, 'Promise'], [window, 'eval'],
                    [window, 'Reflect'], [window, 'Proxy'], [window, 'CustomEvent'], [performance, 'now'],
                    [Function.prototype, 'call'], [Function.prototype, 'apply'], [Event.prototype, 'preventDefault'],
                    [Array.prototype, Symbol.iterator]].map(([owner, key]) => ({owner, key, value: owner[key]}));
                saved.forEach((entry) => entry.owner[entry.key] = () => { throw new Error('Redefined') });
                Object.prototype.get = () => 0;
                clearTimeout(setTimeout(() => go.textContent = 'Canceled', 100));
                setTimeout('go.textContent = "From a string"', 200);
                setTimeout((word) => {
                    delete Object.prototype.get;
                    saved.forEach((entry) => entry.owner[entry.key] = entry.value);
                    go.textContent += word;
                }, 400, ' and restored');
            };</script>""",
        "/names": "",
    }
    with site(pages) as server:
        for engine in ("browsergym", "native"):
            spec = EpisodeSpec(
                task=task_from(start_url=server.url),
                seed=0,
                channels={"axtree"},
                episode_timeout=60,
                engine=engine,
            )
            async with pool.environment(spec, 60) as env:
                await env.reset()
        stock, native = (
            set(request.body.decode().split(","))
            for request in server.requests
            if request.path == "/names"
        )
        assert native == stock - {"Symbol(webassay.activity)"}
        assert not any("webassay" in name or name == "reportCopy" for name in native)

        async with playing(pool, task_from(start_url=server.url)) as hand:
            result = await hand.do("mouse_click(50, 50)")
            assert "From a string and restored" in hand.tree and not result.unfinished


async def test_a_chain_of_animation_frames_is_waited_for(pool):
    page = """<button onclick="let n = 0; const next = () => ++n < 4 ? requestAnimationFrame(next) : this.textContent = 'Drawn'; requestAnimationFrame(next)">Go</button>"""
    async with playing(pool, page_task(page)) as hand:
        await hand.click("button")
        assert "Drawn" in hand.tree


@pytest.mark.parametrize("engine", ["native", "browsergym"])
async def test_a_ready_condition_holds_before_each_observation(pool, engine):
    page = """<p id=note>One moment</p><div id=out></div><script>
        let count = 0;
        function load() {
            note.hidden = false; out.innerHTML = '';
            setTimeout(() => out.innerHTML = `<button class=row onclick=load()>Order  ${++count}</button>`, 900);
            setTimeout(() => note.hidden = true, 1500);
        }
        load()</script>"""
    ready = {"selector": ".row", "text": "Order", "selector_gone": "#note", "text_gone": "moment"}
    async with playing(pool, page_task(page, ready=ready), engine=engine) as hand:
        assert "Order 1" in hand.tree and "moment" not in hand.tree
        await hand.click("button")
        assert "Order 2" in hand.tree and "moment" not in hand.tree


async def test_a_ready_condition_that_stops_holding_is_told_without_its_words(pool):
    page = "<button id=secret onclick='this.id = 0'>Go</button>"
    task = page_task(page, ready={"selector": "#secret", "timeout": 1})
    async with playing(pool, task) as hand:
        for result in (await hand.click("button"), await hand.do("noop(0)")):
            assert "did not look ready" in result.unfinished and "secret" not in result.unfinished
            assert result.stop_reason is None
        assert not (await hand.do("new_tab()")).unfinished


@pytest.mark.parametrize(
    ("ready", "why"),
    [
        ({"text": "Orders"}, "the page does not show 'Orders'"),
        ({"selector_gone": "p:-soup-contains(x)"}, "the browser does not know the CSS selector"),
    ],
)
async def test_a_first_page_that_is_never_ready_is_the_environments_fault(pool, ready, why):
    task = page_task("<p>Sign in</p>", ready=ready | {"timeout": 0.5})
    spec = EpisodeSpec(task=task, seed=0, channels={"axtree"}, episode_timeout=60, engine="native")
    async with pool.environment(spec, 60) as env:
        result = await env.reset()
    assert result.stop_reason is StopReason.ENVIRONMENT_FAULT
    assert f"ready: after 0.5 s, {why}" in result.stop_detail


@pytest.mark.parametrize(
    ("ready", "problem"),
    [
        ({}, "at least one of"),
        ("//div[@id='x']", "must be a CSS selector"),
        ("text=Orders", "must be a CSS selector"),
        ("p::before", "must be a CSS selector"),
        ({"text": " "}, "ready.text"),
        ({"text": "x", "timeout": 61}, "ready.timeout"),
        ({"txt": "x"}, "ready.txt"),
    ],
)
def test_a_bad_ready_condition_is_refused_at_load(ready, problem):
    with pytest.raises(ValueError, match=problem):
        task_from(ready=ready)


def test_ready_is_stored_only_by_a_task_that_has_it():
    assert "ready" not in task_from().model_dump_json()
    assert task_from(ready="#orders").setup["ready"]["selector"] == "#orders"


async def test_the_oracle_waits_for_an_element_without_taking_a_step(pool, tmp_path):
    page = """<button onclick="setTimeout(() => fetch('/late').then(() => out.innerHTML = `<button onclick='this.textContent = 6 * 7'>Confirm</button>`), 2000)">Ask</button><p id=out></p>"""
    with site({"/": page, "/late": ""}) as server:
        task = task_from(
            start_url=server.url,
            solution=["click(\"button 'Ask'\")", "click(\"button 'Confirm'\")"],
            checks=[{"page_contains": "42"}, {"history_length": 2}],
            max_steps=2,
        )
        assert (await scored(pool, [task], tmp_path, episode_timeout=1)).score == 1
    assert [step.get("name") for step in stored_steps(tmp_path)] == [None, "click", "click"]


@pytest.mark.sweep
async def test_the_oracle_says_which_element_never_came(pool, tmp_path):
    task = page_task("<p>Closed</p>", solution=["click(\"link 'Shop'\")"], checks=["infeasible"])
    await scored(pool, [task], tmp_path)
    [end] = [json.loads(file.read_text()) for file in tmp_path.rglob("end.json")]
    assert end["stop_reason"] == "agent_failed"
    assert end["detail"].endswith("starts with \"link 'Shop'\". None appeared within 10 s.")


@pytest.mark.sweep
async def test_a_shell_that_never_fills_runs_the_wait_out_once(pool):
    async with playing(pool, page_task("<script>setInterval(() => 0, 1000)</script>")) as hand:
        assert "it was still empty" in hand.result.unfinished
        assert not (await hand.do("noop(0)")).unfinished
