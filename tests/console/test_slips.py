"""Double clicks, the back button and runs that vanish. The queue is paused, so nothing plays."""

import json
import os
import shutil

import httpx
import pytest
from playwright.async_api import expect

from tests.support.agents import click_the_button, scripted_agent
from tests.support.console import jobs
from tests.support.processes import webassay


@pytest.fixture(scope="module")
def run(console):
    """It has stopped at its cost limit."""
    httpx.post(f"{console.url}/queue", data={"do": "pause"})

    def behave(step):
        return json.dumps({"action": click_the_button(step), "usage": {"cost_usd": 2}})

    with scripted_agent(behave) as agent:
        limits = ["--seeds", 2, "--concurrency", 1, "--max-cost", 1]
        webassay("run", "miniwob.click-test", "--agent", agent.url, *limits, "--out", console.out)
    return next(console.out.glob("2*"))


@pytest.mark.sweep
async def test_a_job_is_queued_once_edited_in_its_place_and_removed_alone(page, console, run):
    titles, queue = page.locator("#jobs h3"), page.get_by_role("button", name="Queue the run")
    await page.goto(f"{console.url}/new")
    await queue.click()
    await expect(page.get_by_role("checkbox").first).to_be_focused()
    await page.get_by_label("Or find single tasks").fill("click-test-2")
    await page.keyboard.press("Enter")
    await expect(page.locator("#picked")).to_contain_text("miniwob.click-test-2")
    await queue.evaluate("button => { button.click(); setTimeout(() => button.click(), 20) }")
    await expect(titles).to_have_count(1)
    await page.go_back()
    await expect(page.locator("h1")).to_have_text("New run")

    later = {"do": "queue", "tasks": "miniwob.click-link", "agent": "noop"}
    httpx.post(f"{console.url}/new", data=later, timeout=60)
    await page.goto(f"{console.url}/new?job={jobs(console)[0]['id']}")
    await page.get_by_label("Most steps").fill("7")
    await page.keyboard.press("Enter")
    await expect(titles).to_have_text(["queued miniwob.click-test-2", "queued miniwob.click-link"])

    await page.get_by_role("button", name="Remove").first.click()
    await expect(titles).to_have_count(1)
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)
    await page.reload()
    await expect(titles).to_have_count(1)


async def test_a_resume_keeps_its_mistake_and_takes_a_token(page, console, run):
    await page.goto(f"{console.url}/runs/{run.name}")
    await page.get_by_label("Most cost").fill("lots")
    await page.keyboard.press("Enter")
    await expect(page.locator("#max_cost-mistake")).to_be_visible()
    for _ in range(2):
        await page.wait_for_event("response", lambda response: response.url.endswith("/state"))
    await expect(page.get_by_label("Most cost")).to_have_value("lots")

    await page.get_by_label("Most cost").fill("9")
    await page.locator("#resuming").get_by_label("token").fill("typed")
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("Resume: queued")).to_be_visible()
    assert jobs(console)[-1]["secrets"] == ["WEBASSAY_AGENT_TOKEN"]


async def test_odd_folders_break_no_page(page, console, run):
    moved = shutil.copytree(run, console.out / "moved")
    await page.goto(f"{console.url}/runs/moved")
    moved.rename(console.out / os.fsdecode(b"\xff"))
    await expect(page.get_by_text("This run has been deleted or moved")).to_be_visible()
    await page.goto(console.url)
    await expect(page.locator("tbody tr")).to_have_count(1)
    page.errors[:] = [error for error in page.errors if "404" not in error]

    (shutil.copytree(run, console.out / "torn") / "plan.json").write_text("{")
    assert "/runs/torn/delete" in httpx.get(f"{console.url}/runs/torn").text
