import json
import os
import shutil
import signal
import threading

import httpx
import pytest
from playwright.async_api import expect

from green_service.runs.live import STOPPED, frame_of
from tests.support.agents import click_the_button, scripted_agent
from tests.support.episodes import playing
from tests.support.processes import alive, eventually, refusal, serving, started


def queue(console, **fields):
    response = httpx.post(f"{console.url}/new", data={"do": "queue", **fields}, timeout=60)
    assert response.status_code == 303, response.text


def results(out):
    return [json.loads(file.read_text()) for file in sorted(out.glob("*/result.json"))]


@pytest.fixture
def held_agent():
    """It answers its first step, and the others once it is released."""

    def behave(step):
        if len(agent.steps) > 1:
            agent.released.wait(200)
        return click_the_button(step)

    with scripted_agent(behave) as agent:
        agent.released = threading.Event()
        yield agent
        agent.released.set()


async def test_the_queue_is_reordered_by_keyboard_and_survives_restarts(page, held_agent, tmp_path):
    remote = {"agent": "address", "address": held_agent.url, "concurrency": 1}
    with serving("console", "--out", tmp_path) as console:
        assert "Another console" in refusal("console", "--out", tmp_path, "--port", 0)
        await page.goto(f"{console.url}/queue")
        await page.get_by_role("button", name="Pause the queue").click()
        await expect(page.get_by_text("The queue is paused")).to_be_visible()
        queue(console, tasks="miniwob.click-test-2", agent_token="typed", **remote)
        queue(console, tasks="miniwob.click-link", **remote)
        queue(console, tasks="miniwob.click-test", seeds=2, **remote)
        titles = page.locator("#jobs h3")
        await page.get_by_role("button", name="Up").nth(2).press("Enter")
        await expect(titles.nth(1)).to_have_text("queued miniwob.click-test")
        await page.keyboard.press("Enter")
        await expect(titles.nth(0)).to_have_text("queued miniwob.click-test")
        await page.get_by_role("button", name="Remove").nth(2).click()
        await expect(titles).to_have_count(2)
        await page.get_by_role("button", name="Continue the queue").click()
        await expect(page.locator("#jobs")).to_contain_text("1 of 2 ended")
        await page.goto("about:blank")
        eventually(lambda: len(held_agent.steps) == 2)
        family = console.family()
    eventually(lambda: not alive(family))

    with serving("console", "--out", tmp_path) as console:
        eventually(lambda: len(held_agent.steps) == 3)
        console.process.send_signal(signal.SIGKILL)
    held_agent.released.set()

    with serving("console", "--out", tmp_path) as console:
        await page.goto(f"{console.url}/queue")
        await expect(page.locator("#jobs h3")).to_have_text(["failed miniwob.click-test-2"])
        await expect(page.locator("#jobs")).to_contain_text("secrets are never stored")
        await page.get_by_role("link", name="Edit").click()
        await expect(page.get_by_label("Agent address")).to_have_value(held_agent.url)
        await page.goto("about:blank")
    [result] = results(tmp_path)
    assert (result["score"], [e["attempts"] for e in result["episodes"]]) == (2, [1, 2])


@pytest.mark.sweep
async def test_a_command_line_run_is_watched_and_then_stopped_from_the_console(
    page, console, held_agent, tmp_path
):
    opener = tmp_path / "opener"
    opener.write_text(
        f'#!/bin/sh\necho "$1" > {tmp_path}/part && mv {tmp_path}/part {tmp_path}/url'
    )
    opener.chmod(0o755)
    command = ["run", "miniwob.click-test", "--seeds", 2, "--agent", held_agent.url, "--watch"]
    with started(*command, "--out", console.out, env={"BROWSER": opener}) as run:
        eventually((tmp_path / "url").exists)
        url = (tmp_path / "url").read_text().strip()
        await page.goto(url)
        await expect(page.get_by_text("1 of 2 ended")).to_be_visible()
        await expect(page.locator(".screen img[src]")).to_have_count(1)
        assert httpx.post(f"{url}/new", data={"do": "queue"}).status_code == 404

        await page.goto(f"{console.url}/queue")
        await page.locator("#others").get_by_role("link").click()
        await page.get_by_role("button", name="Stop").click()
        await expect(page.get_by_text(STOPPED)).to_be_visible()
        assert run.process.wait(60) == 1
    assert await frame_of(next(console.out.glob("2*")), 0) == b""


async def test_an_assessment_over_a2a_appears_live(page, console, held_agent):
    request = {
        "participants": {"agent": held_agent.url},
        "config": {"tasks": "miniwob.click-test", "seeds": 2},
    }
    body = {"message": {"role": "user", "parts": [{"text": json.dumps(request)}]}}
    with serving("green", "--out", console.out) as green:
        await page.goto(f"{console.url}/live")
        await expect(page.get_by_text("Nothing is playing")).to_be_visible()
        async with httpx.AsyncClient().stream("POST", f"{green.url}/sendMessageStream", json=body):
            await expect(page.locator(".screen img[src]").first).to_be_visible()
            held_agent.released.set()
            await expect(page.get_by_text("Nothing is playing")).to_be_visible()


async def test_watching_changes_nothing_that_an_agent_sees(pool):
    async def played(watched):
        async with playing(pool, "miniwob.login-user", channels=["axtree", "screenshot"]) as hand:
            seen = [hand.result.view]
            for row in ("button", None):
                frame = await hand.env.frame() if watched else b"\xff\xd8"
                assert frame.startswith(b"\xff\xd8")
                seen.append(
                    (
                        await (hand.do(f"hover('{hand.bid(row)}')") if row else hand.do("noop(0)"))
                    ).view
                )
            return [view.model_dump(exclude={"document"}) for view in seen]

    assert await played(watched=True) == await played(watched=False)


def test_headed_needs_a_screen():
    said = refusal(
        "run", "miniwob.click-test", "--headed", env={"DISPLAY": "", "WAYLAND_DISPLAY": ""}
    )

    assert "needs a screen" in said


@pytest.mark.skipif(
    not (os.environ.get("DISPLAY") and shutil.which("chromium")), reason="no screen"
)
def test_headed_plays_in_a_window(held_agent):
    with started(
        "run", "miniwob.click-test", "--seeds", 2, "--agent", held_agent.url, "--headed"
    ) as run:
        eventually(lambda: len(held_agent.steps) == 2)
        assert run.members("-remote-debugging-port") and not run.members("--headless")
        held_agent.released.set()
        assert "passed 2 of 2" in run.process.stdout.read()
