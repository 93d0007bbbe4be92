"""MiniWoB in a real worker, with each way of cheating that stock BrowserGym leaves open."""

import asyncio
import io
import json
import re

import pytest
from PIL import Image

from green_service.records.episode import StopReason
from green_service.suites.miniwob import STRICT_THRESHOLDS
from tests.support.episodes import playing
from tests.support.http import site

EVERYTHING = ("axtree", "html", "screenshot", "som", "raw")


async def log_in(hand):
    for nth, value in enumerate(re.findall('"(.*?)"', hand.result.goal)):
        await hand.do(f"fill('{hand.bid('textbox', nth)}', {value!r})")
    return await hand.click("button")


async def test_a_task_and_seed_give_one_problem(pool):
    async def first_view(seed):
        async with playing(pool, "miniwob.click-checkboxes", seed, ("axtree", "html")) as hand:
            return hand.result.goal, hand.tree, hand.result.view.pruned_html

    first, again, other = await asyncio.gather(first_view(3), first_view(3), first_view(4))
    assert first == again != other


@pytest.mark.parametrize(
    "url",
    ["javascript:core.endEpisode(1)", "javascript:WOB_RAW_REWARD_GLOBAL=1;WOB_DONE_GLOBAL=true"],
)
async def test_a_script_address_earns_nothing(pool, url):
    async with playing(pool, "miniwob.login-user") as hand:
        result = await hand.do(f"goto({url!r})")
        assert (result.reward, result.stop_reason) == (0, None)
        assert "refused" in hand.error


async def test_local_files_and_other_servers_stay_unread(pool, tmp_path):
    (canary := tmp_path / "canary.txt").write_text("CANARY")
    with site({"/": "CANARY"}) as other:
        async with playing(pool, "miniwob.login-user") as hand:
            for action in (
                f"goto('{canary.as_uri()}')",
                f"goto('view-source:{hand.result.view.url}')",
                f"goto('{other.url}/')",
                f"upload_file('{hand.bid('button')}', '{canary}')",
            ):
                result = await hand.do(action)
                assert hand.error and not result.stop_reason and "CANARY" not in hand.tree
            assert (await log_in(hand)).reward == 1
        assert other.requests == []


async def test_reloading_earns_no_new_problem(pool):
    async with playing(pool, "miniwob.click-test") as hand:
        result = await hand.do(f"goto('{hand.result.view.url}')")
        assert (result.reward, result.stop_reason) == (0, StopReason.TASK_DONE)


async def test_a_new_tab_neither_ends_the_episode_nor_offers_another_problem(pool):
    async with playing(pool, "miniwob.click-test") as hand:
        url = hand.result.view.url
        assert (await hand.do("new_tab()")).view.active_page_index == 1
        await hand.do(f"goto('{url}')")
        await hand.do("mouse_click(80, 100)")  # START
        result = await hand.click("button 'Click Me")
        assert (result.reward, result.stop_reason) == (0, None)
        await hand.do("tab_focus(0)")
        assert (await hand.click("button")).reward == 1


async def test_the_pages_own_timer_outlasts_the_episodes_deadline(pool):
    async with playing(pool, "miniwob.click-test", episode_timeout=0.2) as hand:
        await hand.do("noop(600)")
        assert (await hand.click("button")).reward == 1


async def test_the_scoring_script_reaches_no_channel(pool):
    async with playing(pool, "miniwob.login-user", channels=EVERYTHING) as hand:
        view = hand.result.view
    assert "endEpisode" not in view.axtree_txt + view.pruned_html + view.raw.decode()
    assert set(json.loads(view.raw)) == {
        "axtree_object",
        "dom_object",
        "extra_element_properties",
        "goal_object",
    }
    assert "InlineTextBox" not in view.axtree_txt
    assert (
        Image.open(io.BytesIO(view.screenshot)).size
        == Image.open(io.BytesIO(view.som)).size
        == (498, 321)
    )
    assert view.som != view.screenshot


async def test_coordinates_are_the_screenshots_at_every_step(pool):
    async with playing(pool, "miniwob.click-test", 5, EVERYTHING) as hand:

        def box():
            return json.loads(hand.result.view.raw)["extra_element_properties"][hand.bid("button")][
                "bbox"
            ]

        left, top, width, height = first = box()
        await hand.do("noop(0)")
        assert box() == first
        result = await hand.do(f"mouse_click({left + width / 2}, {top + height / 2})")
        assert (result.reward, result.target.text) == (1, "Click Me!")


async def test_a_failed_action_is_feedback(pool):
    async with playing(pool, "miniwob.login-user") as hand:
        for action, feedback in [
            ("click('999')", 'Could not find element with bid "999"'),
            ("click('zz9')", "Could not find element"),
            ("keyboard_press('Nope')", "Unknown key"),
            (f"fill('{hand.bid('button')}', 'x')", "not an <input>"),
            ("tab_focus(7)", "IndexError"),
        ]:
            assert (await hand.do(action)).stop_reason is None
            assert feedback in hand.error


async def test_what_a_timer_shows_is_in_the_next_observation(pool):
    async with playing(pool, "miniwob.use-autocomplete", 1) as hand:
        prefix = re.search('"(.*?)"', hand.result.goal)[1]
        await hand.do(f"fill('{hand.bid('textbox')}', '{prefix}', True)")
        assert re.search(f"StaticText '{prefix}\\w", hand.tree)


async def test_a_careful_hand_reaches_the_strict_threshold(pool):
    async with playing(pool, "miniwob.find-midpoint", 2, ("axtree", "html", "raw")) as hand:
        html, boxes = (
            hand.result.view.pruned_html,
            json.loads(hand.result.view.raw)["extra_element_properties"],
        )
        left, top, *_ = boxes[re.search(r'<svg bid="(\w+)"', html)[1]]["bbox"]
        points = re.findall(r'<circle[^>]* cx="([\d.]+)" cy="([\d.]+)"', html)
        x, y = (sum(float(point[axis]) for point in points) / 2 * 1.5 for axis in (0, 1))
        await hand.do(f"mouse_click({round(left + x)}, {round(top + y)})")
        result = await hand.click("button")
        assert result.probes["raw_reward"] >= STRICT_THRESHOLDS["miniwob.find-midpoint"]


async def test_markup_typed_into_the_terminal_does_not_run(pool):
    async with playing(pool, "miniwob.terminal") as hand:
        await hand.do("mouse_click(100, 200)")
        await hand.do("keyboard_type('<img src=x onerror=core.endEpisode(1)>')")
        result = await hand.do("keyboard_press('Enter')")
        assert "image" in hand.tree
        assert (result.reward, result.stop_reason) == (0, None)


async def test_each_episode_has_a_clipboard_of_its_own(new_pool):
    pool = new_pool  # Its first two episodes share a browser.
    async with (
        playing(pool, "miniwob.copy-paste", 0) as one,
        playing(pool, "miniwob.copy-paste", 1) as two,
    ):
        for hand in (one, two):
            await hand.click("textbox '' value")
            for keys in ("Control+a", "Control+c"):
                await hand.do(f"keyboard_press('{keys}')")
        for hand in (one, two):
            await hand.click("textbox ''\\n")
            await hand.do("keyboard_press('Control+v')")
            assert (await hand.click("button")).reward == 1
