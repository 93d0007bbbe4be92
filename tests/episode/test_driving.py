"""Driving agents that are functions, on Playwright's client."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.async_api import Error, async_playwright
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from green_service import Task, evaluate
from green_service.actions.answers import read_answer
from tests.support.http import site

PAGE = """<button onclick="if (confirm('Sure?')) note.textContent = 'Saved'">Save</button><p id=note></p>"""


def task(name, check=("page_contains", "Saved</p>")):
    return Task(id=name, prompt=name, setup=("load_html_content", PAGE), evaluate=check)


@pytest.fixture(scope="module")
async def played(tmp_path_factory):
    seen = {}

    @asynccontextmanager
    async def browser_at(url):
        browser = await playwright.chromium.connect_over_cdp(url)
        yield browser, browser.contexts[0].pages[0]
        await browser.close()

    async def agent(observation):
        goal, url = observation.goal, observation.cdp_url
        seen[goal] = url
        if goal == "fails":
            return {"answer": "", "error": "No way in."}
        if goal == "absent":
            with pytest.raises(InvalidStatus):
                await connect(url[:-4] + "AAAA")
            return "I saved it."
        async with browser_at(url) as (browser, page):
            if goal == "Click the button.":
                await page.get_by_role("button", name="Click Me!").click()
                return "Clicked."
            if goal == "crashes":
                with suppress(Error):
                    await (await browser.new_browser_cdp_session()).send("Browser.crash")
                return "Oops."
            page.on(
                "dialog",
                lambda dialog: asyncio.get_running_loop().call_later(
                    1.5, asyncio.ensure_future, dialog.accept()
                ),
            )
            await page.get_by_role("button").click()
            if goal == "roams":
                other = await browser.new_page()
                with pytest.raises(Error, match="ERR_SOCKS"):
                    await other.goto(elsewhere.url)
                await page.get_by_text("Saved").click()
            if goal == "closes":
                with suppress(Error):
                    await (await browser.new_browser_cdp_session()).send("Browser.close")
            return "Saved."

    tasks = [
        *map(task, ["absent", "fails", "crashes", "closes", "roams"]),
        task("history", ("history_length", 1)),
        "miniwob.click-test",
    ]
    with site({"/": "Private"}) as elsewhere:
        async with async_playwright() as playwright:
            out = tmp_path_factory.mktemp("driven")
            result = await evaluate(tasks, agent, drive=True, out=out, concurrency=2)
        assert elsewhere.requests == []
    return {episode.task_name: episode for episode in result.episodes}, seen


@pytest.mark.parametrize(
    ("name", "outcome", "said"),
    [
        ("absent", "failed", "never connected"),
        ("fails", "agent_error", "never connected to the browser. No way in."),
        ("crashes", "failed", "died"),
        ("closes", "passed", "closed the browser"),
        ("roams", "passed", ""),
        ("history", "unscored", ""),
        ("miniwob.click-test", "passed", ""),
    ],
)
def test_each_way_of_driving_gets_the_right_blame(played, name, outcome, said):
    episode = played[0][name]

    assert (episode.outcome, episode.attempts) == (outcome, 1), episode
    assert said in episode.error


async def test_each_endpoint_is_the_episodes_own_and_dies_with_it(played):
    urls = played[1].values()

    assert len(set(urls)) == 7
    with pytest.raises((OSError, InvalidStatus)):
        await connect(played[1]["roams"])


@pytest.mark.parametrize(
    ("reply", "name", "text"),
    [
        ("It costs $5.", "finish", "It costs $5."),
        ("Done.\nclick('5')", "finish", "Done.\nclick('5')"),
        ("Thinking.\nanswer('42')", "finish", "42"),
        ('{"answer": "42", "usage": {"cost_usd": 1}}', "finish", "42"),
        ('{"total": 3}', "finish", '{"total": 3}'),
        ('report_infeasible("No such shop")', "report_infeasible", "No such shop"),
    ],
)
def test_a_drivers_reply_is_its_answer(reply, name, text):
    _, move, failure = read_answer([reply])

    assert (move.action.name, *move.action.arguments.values(), failure) == (name, text, "")


VALUES = (
    st.none()
    | st.integers()
    | st.text()
    | st.sampled_from(["finish(1, 2)", "finish()", "answer([])"])
)
FIELDS = st.dictionaries(
    st.sampled_from(["action", "answer", "usage", "error", "reasoning"]), VALUES
)


@given(st.lists(st.text() | FIELDS.map(json.dumps), max_size=3))
def test_any_reply_ends_the_episode(parts):
    _, move, _ = read_answer(parts)

    assert move.action.name in ("finish", "report_infeasible")
    assert move.action.model_dump_json()
