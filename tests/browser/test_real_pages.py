"""What real sites do to a harness: frames, dialogs, popups, downloads, late content, size."""

import asyncio
import json
import re
import time

import pytest

from green_service.agents.scripted import ScriptedAgent, follow
from green_service.episode.observation import PAGE_CAP
from green_service.records.episode import StopReason
from tests.support.episodes import message_for, page_task, playing, scored, task_from
from tests.support.http import Response, site

CLICKED = "onclick=\"this.textContent = 'Clicked'\""


def told(hand, channels=("axtree", "html")):
    return message_for(hand.task, hand.result, channels)


async def test_a_frame_that_is_replaced_all_the_time_spoils_no_step(pool):
    churn = "setInterval(() => slot.innerHTML = '<iframe srcdoc=\"<p>Advert</p>\"></iframe>', 30)"
    page = f"<button onclick='this.textContent++'>0</button><div id=slot></div><script>{churn}</script>"
    async with playing(pool, page_task(page), channels=("axtree", "html", "screenshot")) as hand:
        for count in range(1, 5):
            result = await hand.click("button")
            assert (result.stop_reason, hand.error) == (
                None,
                "",
            ) and f"button '{count}'" in hand.tree


async def test_an_element_nested_in_the_last_of_forty_frames_is_clicked(pool):
    pages = {
        "/": "<iframe height=9 srcdoc='<button>Other</button>'></iframe>" * 39
        + "<iframe src=/outer></iframe>",
        "/outer": "<iframe src=/inner></iframe>",
        "/inner": f"<button {CLICKED}>Target</button>",
    }
    with site(pages) as server:
        async with playing(pool, task_from(start_url=server.url)) as hand:
            bids = re.findall(r"\[(\w+)\] ", hand.tree)
            assert len(bids) == len(set(bids)) > 80
            target = hand.bid("button 'Target")
            assert (await hand.click("button 'Target")).view.focused_element_bid == target
            assert f"[{target}] button 'Clicked'" in hand.tree


async def test_cross_origin_sandboxed_and_lazy_frames_are_read(pool):
    with site({"/": f"<button {CLICKED}>Foreign</button>"}) as other:
        url = other.url.replace("127.0.0.1", "localhost")
        page = f"""<iframe src={url}></iframe><iframe sandbox srcdoc=Sealed></iframe>
            <iframe loading=lazy src={url}/far style='margin-top: 20000px'></iframe>"""
        with site({"/": page}) as server:
            async with playing(
                pool, task_from(start_url=server.url, allowed_origins=[url])
            ) as hand:
                await hand.click("button 'Foreign")
                assert "button 'Clicked'" in hand.tree and "Sealed" in hand.tree


async def test_a_button_in_nested_shadow_roots_is_listed_and_clicked(pool):
    shadow = "<div><template shadowrootmode=open>{}</template></div>"
    page = "<p bid=900>An auction site's own attribute</p>" + shadow.format(
        shadow.format(f"<button {CLICKED}>Deep</button>")
    )
    async with playing(pool, page_task(page)) as hand:
        assert (await hand.click("button 'Deep")).target.text == "Deep"
        assert "button 'Clicked'" in hand.tree


@pytest.mark.parametrize(
    ("script", "answers", "outcome"),
    [
        ("confirm('Sure?')", ["accept_dialog()"], "true"),
        ("confirm('Sure?')", ["dismiss_dialog()"], "false"),
        ("confirm('Sure?') && prompt('Why?')", ["accept_dialog()", "accept_dialog('Old')"], "Old"),
        (
            "await new Promise(go => setTimeout(go, 200)) ?? confirm('Sure?')",
            ["accept_dialog()"],
            "true",
        ),
    ],
)
async def test_the_agent_sees_a_dialog_and_answers_it(pool, script, answers, outcome):
    page = f"<button>Delete</button><script>document.querySelector('button').onclick = async () => document.body.append('Got ' + ({script}))</script>"
    async with playing(pool, page_task(page)) as hand:
        before = hand.tree
        await hand.click("button")
        observation, text = told(hand)
        assert (observation.dialog.type, observation.dialog.message, hand.tree) == (
            "confirm",
            "Sure?",
            before,
        )
        assert "accept_dialog" in observation.actions and "Sure?" in text
        for answer in answers:
            await hand.do(answer)
        assert hand.result.dialog is None and re.findall(r"Got (\w+)", hand.tree) == [outcome]


async def test_a_dialog_that_stays_open_past_the_clicks_time_limit_does_not_repeat_the_click(pool):
    page = "<button onclick=\"document.body.append('Asked'); confirm('Sure?')\">Delete</button>"
    async with playing(pool, page_task(page)) as hand:
        await hand.click("button")
        await asyncio.sleep(5.5)
        assert (await hand.do("dismiss_dialog()")).dialog is None
        assert hand.tree.count("Asked") == 1


async def test_a_dialog_during_the_set_up_is_accepted(pool):
    async with playing(
        pool, page_task("<script>alert('Welcome')</script><button>In</button>")
    ) as hand:
        assert hand.result.dialog is None and "button 'In'" in hand.tree


@pytest.mark.parametrize("attributes", ["", "target=_blank"])
async def test_a_download_is_named_and_kept(pool, tmp_path, attributes):
    def script(_, observation):
        seen.append(observation.downloads)
        return "finish()" if observation.step else follow(["click('link')"], observation)

    seen, csv = (
        [],
        Response("a,b\n", headers={"Content-Disposition": 'attachment; filename="report.csv"'}),
    )
    with site({"/": f"<a href=/file {attributes}>Report</a>", "/file": csv}) as server:
        await scored(pool, [task_from(start_url=server.url)], tmp_path, ScriptedAgent("a", script))
    assert seen == [[], ["report.csv"]]
    assert [file.read_text() for file in tmp_path.rglob("*.bin")] == ["a,b\n"]


async def test_tabs_are_true_at_each_step(pool):
    pages = {
        "/": "<title>Main</title><button onclick=\"window.open('/popup')\">Open</button><button onclick=\"window.open('/flash')\">Flash</button>",
        "/popup": "<title>Popup</title><button onclick='window.close()'>Close</button>",
        "/flash": "<script>setTimeout(close, 20)</script>",
    }
    with site(pages) as server:
        async with playing(pool, task_from(start_url=server.url)) as hand:
            for row, titles in [
                ("Open", ["Main", "Popup"]),
                ("Close", ["Main"]),
                ("Flash", ["Main"]),
            ]:
                view = (await hand.click(f"button '{row}")).view
                assert (view.open_pages_titles, view.active_page_index, hand.error) == (
                    titles,
                    len(titles) - 1,
                    "",
                )
                assert f"RootWebArea '{titles[-1]}'" in hand.tree
            assert (await hand.do("tab_close()")).view.open_pages_urls == ["about:blank"]


async def test_a_click_on_a_native_option_names_the_action_that_works(pool):
    page = "<body style='margin: 0'><select style='height: 20px'><option>Red<option>Green</select>"
    async with playing(pool, page_task(page)) as hand:
        advice = f"select_option('{hand.bid('combobox')}'"
        await hand.click("option 'Green")
        assert advice in hand.error
        await hand.do("mouse_click(10, 10)")
        assert not hand.error
        await hand.do("mouse_click(10, 50)")
        assert "value='Green'" in hand.tree or advice in hand.error
        await hand.do(f"{advice}, 'Green')")
        assert "value='Green'" in hand.tree and not hand.error


async def test_order_food_is_solved_from_the_text_part_and_the_tree_alone(pool):
    async with playing(pool, "miniwob.order-food", 3) as hand:
        for item in re.fullmatch("Order one of each item: (.*)", hand.result.goal)[1].split(", "):
            plus = re.search(rf"\[(\w+)\] '\+' in '{re.escape(item)}", told(hand, ["axtree"])[1])
            await hand.do(f"click('{plus[1]}')")
        assert (await hand.click("button 'Order")).reward == 1


@pytest.mark.parametrize("seconds", [0, 1.2])
async def test_content_that_is_fetched_after_a_click_is_there(pool, seconds):
    pages = {
        "/": """<button onclick="setTimeout(async () => out.append(await (await fetch('/data')).text()), 100)">Load</button>
            <a href=/slow>Next</a><p id=out></p>""",
        "/data": lambda _: time.sleep(seconds) or "Arrived",
        "/slow": lambda _: (
            time.sleep(seconds)
            or "<p id=p></p><script>fetch('/data').then(r => r.text()).then(t => p.append(t + ' too'))</script>"
        ),
    }
    with site(pages) as server:
        async with playing(pool, task_from(start_url=server.url)) as hand:
            await hand.click("button")
            assert "Arrived" in hand.tree
            await hand.click("link")
            assert "Arrived too" in hand.tree and not hand.error


async def test_a_page_that_never_rests_is_still_observed(pool):
    page = """<button onclick="fetch('/never'); this.textContent = 'Clicked'">Go</button><img src=/never><script>
        setInterval(() => fetch('/tick'), 20); (function spin() { requestAnimationFrame(spin) })()</script>"""
    with site({"/": page, "/tick": "", "/never": lambda _: server.closing.wait() and ""}) as server:
        async with playing(pool, task_from(start_url=server.url)) as hand:
            assert (await hand.click("button")).stop_reason is None and "Clicked" in hand.tree


async def test_stock_waits_see_a_timer_that_is_due_within_them(pool, tmp_path):
    page = "<button onclick=\"setTimeout(() => this.before('Late' + 1), 1400); setTimeout(() => this.before('Never' + 1), 6e4)\">Go</button>"
    checks = [{"page_contains": "Late1"}, {"not": {"page_contains": "Never1"}}]
    task = page_task(page, solution=["click('button')"], checks=checks, max_steps=1)
    assert (await scored(pool, [task], tmp_path, stock_waits=True)).score == 1


async def test_a_huge_page_is_cut_round_the_viewport_and_graded_whole(pool):
    rows = "".join(f"<div style='height: 20px'>Row {n} of the table.</div>" for n in range(10_000))
    page = (
        f"<body style='margin: 0'><img alt=Big src='data:image/png;base64,{'A' * 400_000}'>{rows}"
    )
    async with playing(pool, page_task(page), channels=("axtree", "html")) as hand:
        assert "Row 9999 " in hand.tree
        for scroll, row, absent in [(0, 0, 9999), (100_000, 5010, 0), (100_000, 9999, 0)]:
            if scroll:
                await hand.do(f"scroll(0, {scroll})")
            observation, _ = told(hand)
            for text in (observation.axtree_txt, observation.pruned_html):
                assert len(text) <= PAGE_CAP and "[cut: " in text and "A" * 300 not in text
                assert f"Row {row} " in text and f"Row {absent} " not in text


async def test_awkward_text_arrives_unchanged(pool):
    text = 'Line one\nIt\'s "two") # 😀 \\n'
    task = page_task("<textarea id=t></textarea>", checks={"element_exists": "#t"})
    async with playing(pool, task) as hand:
        for reply in (
            f"fill('{hand.bid('textbox')}', {text!r})",
            json.dumps({"type": "type", "selector": "#t", "text": text}),
        ):
            assert (await hand.do(reply)).probes["selector:#t"] == text
            await hand.do(f"clear('{hand.bid('textbox')}')")


async def test_a_pages_own_ways_out_obey_the_allowed_origins(pool):
    with site({"/": "Forbidden"}) as outside:
        page = f"""<a href={outside.url}>Link</a> <a href=/redirect>Redirect</a> <a href=/refresh>Refresh</a>
            <a href={outside.url} target=_blank>Popup</a> <form action={outside.url} method=post><button>Form</button></form>
            <img src={outside.url}><iframe src={outside.url}></iframe>
            <script>fetch('{outside.url}'); new WebSocket('{outside.url.replace("http", "ws")}')</script>"""
        pages = {
            "/": page,
            "/redirect": Response(status=302, headers={"Location": outside.url}),
            "/refresh": f"<script>location = '{outside.url}'</script>",
        }
        with site(pages) as server:
            async with playing(pool, task_from(start_url=server.url)) as hand:
                for row in (
                    "link 'Link",
                    "link 'Redirect",
                    "link 'Refresh",
                    "button 'Form",
                    "link 'Popup",
                ):
                    result = await hand.click(row)
                    assert "refused" in hand.error and not result.stop_reason, row
                    await hand.do(f"goto('{server.url}')")
                    assert not hand.error
                await hand.do(f"goto('{server.url}/redirect')")
                assert "refused" in hand.error
    assert outside.requests == []


async def test_a_page_cannot_open_a_local_file(pool, tmp_path):
    (canary := tmp_path / "canary.txt").write_text("CANARY")
    page = f"<a href={canary.as_uri()}>Link</a><iframe src={canary.as_uri()}></iframe>"
    async with playing(pool, page_task(page)) as hand:
        await hand.click("link")
        assert "CANARY" not in hand.tree


async def test_a_hung_page_fails_alone_and_leaves_the_worker_sound(new_pool):
    hanging = page_task("<button onclick='for (;;);'>Hang</button>")
    async with playing(new_pool, "miniwob.enter-text") as neighbour:
        async with playing(new_pool, hanging, timeout=6) as hand:
            hung = asyncio.ensure_future(hand.click("button"))
            word = neighbour.result.goal.split('"')[1]
            await neighbour.do(f"fill('{neighbour.bid('textbox')}', {word!r})")
            assert not hung.done() and "value=" in neighbour.tree
            assert (await hung).stop_reason is StopReason.PAGE_HUNG
        assert (await neighbour.click("button")).reward == 1


async def test_a_busy_page_does_not_turn_one_click_into_none_or_two(pool):
    page = "<button onclick='this.textContent++; for (const end = Date.now() + 1200; Date.now() < end; );'>0</button>"
    async with playing(pool, page_task(page)) as hand:
        await hand.click("button")
        assert "button '1'" in hand.tree and not hand.error


async def test_a_click_that_outlasts_its_time_limit_is_not_repeated_by_force(pool):
    page = "<button onclick='if (!this.textContent++) for (const end = Date.now() + 6000; Date.now() < end; );'>0</button>"
    async with playing(pool, page_task(page), engine="browsergym") as hand:
        await hand.click("button")
        assert "button '1'" in hand.tree and not hand.error


async def test_a_document_that_is_empty_or_not_html_can_be_observed(pool):
    pages = {
        "/": "<button onclick='document.open()'>Wipe</button>",
        "/svg": Response(
            "<svg xmlns='http://www.w3.org/2000/svg'/>", headers={"Content-Type": "image/svg+xml"}
        ),
        "/xml": Response("<a><b/></a>", headers={"Content-Type": "text/xml"}),
        "/json": Response({"a": 1}),
    }
    with site(pages) as server:
        task = task_from(start_url=server.url, checks={"contains_text": "x"})
        async with playing(pool, task, channels=("html", "screenshot", "som", "raw")) as hand:
            assert (await hand.click("button")).stop_reason is None
            for path in ("/svg", "/xml", "/json"):
                assert (await hand.do(f"goto('{server.url}{path}')")).stop_reason is None, path


async def test_a_dialog_in_a_popup_that_is_loading_can_be_answered(pool):
    pages = {
        "/": "<button onclick=\"window.open('/popup')\">Open</button>",
        "/popup": "<script>alert('Hi')</script>Inside",
    }
    with site(pages) as server:
        async with playing(pool, task_from(start_url=server.url), timeout=20) as hand:
            assert (await hand.click("button")).dialog.message == "Hi"
            assert (await hand.do("accept_dialog()")).stop_reason is None and "Inside" in hand.tree


async def test_a_click_on_what_hovering_covers_does_not_vanish(pool):
    cover = "<div id=cover hidden style='position: fixed; inset: 0' onclick=\"this.before('Landed')\"></div>"
    task = page_task(f"<button onmousemove='cover.hidden = false'>Go</button>{cover}")
    async with playing(pool, task, engine="browsergym") as hand:
        await hand.click("button")
        assert "Landed" in hand.tree


async def test_a_form_whose_answer_is_slower_than_the_click_is_sent_once(pool):
    pages = {
        "/": "<form method=post action=/pay><button>Pay</button></form>",
        "/pay": lambda _: time.sleep(6) or "Paid",
    }
    with site(pages) as server:
        async with playing(pool, task_from(start_url=server.url)) as hand:
            await hand.click("button")
            assert "Paid" in hand.tree and not hand.error
    assert [request.method for request in server.requests].count("POST") == 1


async def test_the_right_search_result_is_rewarded_though_its_link_changes_the_address(pool):
    async with playing(pool, "miniwob.search-engine", 5) as hand:
        await hand.do(f"fill('{hand.bid('textbox')}', 'Nieves')")
        await hand.click("button")
        await hand.click("link '2'")
        assert (await hand.click("link 'Nieves'")).reward == 1
