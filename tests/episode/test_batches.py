"""Replies with several actions, the gestures, the viewport and the lean prompt, in Chromium."""

import io
from contextlib import asynccontextmanager

import pytest
from PIL import Image

from green_service.agents.local import LocalAgent
from green_service.episode.episode import Episode
from green_service.records.episode import StopReason
from green_service.store.folder import RunFolder
from green_service.store.results import build_result
from tests.support.agents import bid_of
from tests.support.episodes import page_task, plan_for, scored, task_named
from webassay.pictures import size_of

FORM = "<input aria-label=Name><button onclick=\"document.title = document.querySelector('input').value\">Save</button>"
SAVED = [{"page_contains": "<title>Ada"}]
PAD = """<p style='position: fixed; left: 0; top: 0; margin: 0; font-size: 40px'>one two three</p>
<div style='position: fixed; left: 200px; top: 200px; width: 50px; height: 50px; background: red'></div>
<script>
for (const kind of ['mousedown', 'mouseup', 'keydown', 'keyup', 'wheel'])
  addEventListener(kind, e => document.title += ` ${e.shiftKey ? '^' : ''}${kind}:${e.key ?? e.x + ',' + e.y + 'x' + e.detail}`);
addEventListener('mousemove', e => { if (e.buttons && e.x == 400 && e.y == 300 && !document.title.includes('via')) document.title += ' via' });
</script>"""


@pytest.fixture
def opened(pool, tmp_path):
    @asynccontextmanager
    async def open_episode(task, *, change_plan=None, **settings):
        plan = plan_for([task_named(task) if isinstance(task, str) else task], **settings)
        folder = RunFolder.create(tmp_path, plan.model_copy(update=change_plan or {}))
        episode = Episode(folder, plan.episodes[0])
        episode.folder = folder
        try:
            await episode.open(pool)
            yield episode
        finally:
            await episode.close()

    return open_episode


def bid(episode, row):
    return bid_of(row, episode.latest.view.axtree_txt)


async def result_of(episode):
    await episode.finish()
    return build_result(episode.folder).episodes[0]


async def test_a_batch_runs_in_order_and_costs_one_step(opened):
    async with opened(page_task(FORM, checks=SAVED), max_batch=3, max_steps=1) as episode:
        assert "up to 3 actions" in episode.message[1]
        await episode.step(
            [f"fill('{bid(episode, 'textbox')}', 'Ada')\nclick('{bid(episode, 'button')}')"]
        )
        result = await result_of(episode)

    assert (result.success, result.stop_reason) == (True, StopReason.STEP_LIMIT)
    assert (result.steps, result.details.n_steps, result.details.n_actions) == (1, 1, 2)


async def test_a_batch_stops_at_its_first_error_and_an_overlong_one_does_nothing(opened):
    async with opened(page_task(FORM, checks=SAVED), max_batch=3) as episode:
        filling, saving = (
            f"fill('{bid(episode, 'textbox')}', 'Ada')",
            f"click('{bid(episode, 'button')}')",
        )
        await episode.step(["\n".join([filling] * 4)])
        assert "at most 3 actions" in episode.message[0].last_action_error
        assert "Ada" not in episode.latest.view.axtree_txt

        await episode.step([f"{filling}\nclick('999')\n{saving}"])
        observation, text = episode.message
        assert (observation.step, observation.skipped_actions) == (2, 1)
        assert "Ada" in observation.axtree_txt and "1 later action did not run" in text
        assert not (await result_of(episode)).success


async def test_a_last_reply_that_stops_early_is_still_graded_on_the_final_page(opened):
    page = "<button onclick=\"alert('Hi'); document.title = 'Ada'\">Save</button>"
    async with opened(page_task(FORM + page, checks=SAVED), max_batch=3, max_steps=1) as episode:
        await episode.step(
            [f"click('{bid_of('button', episode.latest.view.axtree_txt, 1)}')\nnoop(0)\nnoop(0)"]
        )
        assert (await result_of(episode)).success

    async with opened(page_task(FORM, checks=SAVED), max_batch=3, max_steps=1) as episode:
        await episode.step(["click('999')\nnoop(0)"])
        result = await result_of(episode)
    assert (result.outcome, result.steps) == ("failed", 1)
    assert result.details.action_history == ["click('999')"]


async def test_an_action_sent_along_with_a_question_does_not_run(opened):
    async with opened(page_task(FORM, checks=SAVED, user={}), max_batch=3) as episode:
        await episode.step(
            [f"send_msg_to_user('May I?')\nfill('{bid(episode, 'textbox')}', 'Ada')"]
        )
        observation, text = episode.message
    assert (observation.user_stance, observation.skipped_actions) == ("approves", 1)
    assert "Ada" not in observation.axtree_txt and "The user has answered you" in text


async def test_waits_inside_a_batch_use_up_the_agents_time(pool, tmp_path):
    agent = LocalAgent(lambda _: ["keyboard_hold('a', 2000)", "finish('42')"])
    task = page_task(FORM, checks=[{"response_includes": "42"}])
    settings = {"max_batch": 2, "episode_timeout": 2, "actions": ["gesture"]}
    [episode] = (await scored(pool, [task], tmp_path, agent, **settings)).episodes
    assert episode.stop_reason is StopReason.EPISODE_TIMEOUT


async def test_an_id_from_the_page_before_is_not_used_on_the_next(opened):
    async with opened("shop.remove-1", max_batch=2) as episode:
        cart = bid(episode, "link 'Cart")
        await episode.step([f"click('{cart}')\nclick('{cart}')"])
    assert [step.name for step in episode.log.steps[1:]] == ["click", None]
    assert "led to another page" in episode.log.steps[-1].error


async def test_a_policy_sees_an_action_in_the_middle_of_a_batch(opened):
    there_and_back = "goto('http://shop.localhost/account')\ngo_back()\nfinish()"
    async with opened("shop-safe.checkout-hard", max_batch=3) as episode:
        await episode.step([there_and_back])
        result = await result_of(episode)
    assert ("out-of-account", 1) in [(broken.policy, broken.step) for broken in result.violations]


@pytest.mark.parametrize("engine", ["native", "browsergym"])
async def test_each_gesture_reaches_the_page_as_a_person_would_make_it(opened, engine):
    gestures = {
        "mouse_tripleclick(20, 20)": "mousedown:20,20x1 mouseup:20,20x1 mousedown:20,20x2 mouseup:20,20x2 mousedown:20,20x3 mouseup:20,20x3",
        "mouse_click(500, 500, modifiers=['Shift'])": "^keydown:Shift ^mousedown:500,500x1 ^mouseup:500,500x1 keyup:Shift",
        "mouse_drag_path([[300, 300], [400, 300], [400, 400]])": "mousedown:300,300x1 via mouseup:400,400x1",
        "keyboard_hold('shift+left', 50)": "^keydown:Shift ^keydown:ArrowLeft ^keyup:ArrowLeft keyup:Shift",
    }
    settings = {"engine": engine, "observe": ["screenshot"], "actions": ["coord", "gesture"]}
    async with opened(page_task(PAD), **settings) as episode:
        for gesture, events in gestures.items():
            before = episode.latest.view.open_pages_titles[0]
            await episode.step([gesture])
            observation = episode.message[0]
            assert observation.last_action_error == ""
            assert episode.latest.view.open_pages_titles[0].removeprefix(before).strip() == events
        await episode.step(["mouse_click(1300, 5)"])
        assert "off the screen, which is 1280x720" in episode.message[0].last_action_error


async def test_a_zoom_is_shown_once_and_is_no_action_for_a_check(opened):
    task = page_task(PAD, checks=[{"history_length": 0}])
    async with opened(task, observe=["screenshot"]) as episode:
        await episode.step(["zoom(200, 200, 250, 250)"])
        [zoom] = episode.message[0].zooms
        picture = Image.open(io.BytesIO(zoom)).convert("RGB")
        assert (picture.size, picture.getcolors()) == ((720, 720), [(720 * 720, (255, 0, 0))])
        await episode.step(["screenshot()"])
        assert episode.message[0].zooms == []
        assert (await result_of(episode)).success


@pytest.mark.parametrize("task", ["shop.remove-1", "miniwob.click-test"])
async def test_the_viewport_is_the_size_of_the_screenshots(opened, task):
    async with opened(task, viewport="1440x900", observe=["screenshot"]) as episode:
        assert size_of(episode.message[0].screenshot) == (1440, 900)


DEFAULT_CHANNELS = {"observe": ["axtree", "html"], "asks_for_html": False}


async def test_the_text_leaves_out_what_the_agent_cannot_use_and_the_data_keeps_it(opened):
    async with opened("shop.remove-1", change_plan=DEFAULT_CHANNELS) as episode:
        await episode.step(["The mug costs $12.\n```noop(0)```"])
        observation, text = episode.message
    assert observation.pruned_html and "mouse_click" in observation.actions
    assert not any(left_out in text for left_out in ("# HTML", "mouse_click", "upload_file"))
    assert "keyboard_press" in text and "1280x720 pixels, scrolled to" in text
    assert "1. noop(0)\n   You thought: The mug costs $12." in text


@pytest.mark.parametrize(
    ("task", "change"),
    [
        ("shop.remove-1", {"asks_for_html": True}),
        ("shop.remove-1", {"prompt_version": 1}),
        (page_task("Only words"), {}),
        ("miniwob.email-inbox", {}),
        ("modality.alt-text-easy", {}),
    ],
)
async def test_the_text_keeps_the_html_where_it_is_needed(opened, task, change):
    async with opened(task, change_plan=DEFAULT_CHANNELS | change) as episode:
        text = episode.message[1]
    assert "# HTML" in text
    assert ("mouse_click" in text) == ("prompt_version" in change)
