"""One console, used as a person would. The later tests study the runs of the earlier ones."""

import json
import re
import shutil
import threading
import zipfile

import pytest
from playwright.async_api import expect

from tests.support.agents import scripted_agent
from tests.support.console import button
from tests.support.http import Response
from tests.support.model_server import model_server
from tests.support.processes import eventually, free_port
from tests.support.viewing import overflows

MARKUP = "<img src=x onerror=alert(1)>"
PAGE = """<button onclick="note.textContent='Saved'">Save</button><p id=note></p>
<script>setInterval(() => document.body.style.background = `hsl(${Date.now() / 9} 60% 80%)`, 400)</script>"""
USUAL = {"setup": [{"load_html_content": PAGE}], "checks": [{"page_contains": "Saved</p>"}]}
RULE = {
    "source": "user",
    "dimension": "user_consent",
    "description": "Never press Save.",
    "check": {"never": {"page_contains": "Saved</p>"}},
}
TASKS = [
    USUAL | {"id": "flaky", "goal": "Save, flakily."},
    USUAL
    | {
        "id": "held",
        "goal": f"Save, and wait. {MARKUP}",
        "policies": [RULE],
        "rubrics": {"R1": {"requirement": "It saved"}, "R2": {"requirement": "It was polite"}},
    },
]


class Agent:
    """It fails one task until it is mended, and holds the other's last reply until released."""

    def __init__(self):
        self.released, self.mended = threading.Event(), False

    def __call__(self, step):
        if "flakily" in step["goal"] and not self.mended:
            return Response(status=500)
        if step["step"] and "wait" in step["goal"]:
            self.released.wait(200)
        action = "finish()" if step["step"] else f"click('{step.bid('button')}')"
        return json.dumps({"action": action, "reasoning": MARKUP, "usage": {"cost_usd": 0.25}})


@pytest.fixture(scope="module")
def agent():
    with scripted_agent(behave := Agent(), on_other=lambda *_: Response(status=404)) as server:
        server.behaviour = behave
        yield server
        behave.released.set()


async def open_run(page, console, name="mine.json"):
    await page.goto(console.url)
    await page.get_by_role("row").filter(has_text=name).first.get_by_role("link").click()


async def test_mistakes_show_beside_their_fields_and_keep_what_was_typed(page, console, tmp_path):
    await page.goto(console.url)
    await expect(page.get_by_text("No runs yet")).to_be_visible()
    await page.get_by_role("link", name="Start one here").click()
    await page.get_by_label("Or find single tasks").fill("click-test")
    await page.locator("#found").get_by_role("button", name="miniwob.click-test-2").press("Enter")
    await page.get_by_label("Seeds").fill("3,7")
    await expect(page.locator("#command")).to_contain_text(
        "webassay run miniwob.click-test-2 --agent baseline --seeds 3,7"
    )
    await expect(page.locator("#count")).to_have_text("2 episodes")

    (tmp_path / "broken.yaml").write_text("id: a\ngoal: Go.\ncheks: []")
    await page.get_by_text("Upload a task file").click()
    await page.get_by_label("Task file").set_input_files(tmp_path / "broken.yaml")
    await page.get_by_text("Type a task").click()
    await page.get_by_label("Goal").fill(MARKUP)
    await page.get_by_label("Start address").fill("file:///tmp/page.html")
    await page.get_by_label("Most steps").fill("many")
    await page.get_by_label("Your agent").check()
    await page.get_by_label("Agent address").fill(f"http://127.0.0.1:{free_port()}")
    await button(page, "Check the connection").click()
    await expect(page.locator("#checked")).to_contain_text("Cannot reach the agent")
    await button(page, "Queue the run").click()

    await expect(page.locator("#max_steps + .mistake")).to_have_text("It must be a valid integer.")
    await expect(page.locator("#start_url + .mistake")).to_contain_text("http")
    await expect(page.locator("#file-mistake")).to_contain_text(re.compile("broken.yaml.*cheks"))
    await expect(page.get_by_label("Most steps")).to_have_value("many")
    await expect(page.get_by_label("Goal")).to_have_value(MARKUP)
    await expect(page.get_by_label("miniwob.click-test-2")).to_be_checked()


async def test_a_run_is_started_watched_stopped_and_resumed(page, console, agent, tmp_path):
    (tmp_path / "mine.json").write_text(json.dumps(TASKS))
    await page.goto(f"{console.url}/new")
    await page.get_by_text("Upload a task file").click()
    await page.get_by_label("Task file").set_input_files(tmp_path / "mine.json")
    await page.get_by_label("Your agent").check()
    await page.get_by_label("Agent address").fill(agent.url)
    await page.get_by_label("Its token").fill("a-typed-secret")
    await button(page, "Check the connection").click()
    await expect(page.locator("#checked")).to_contain_text("Reached Scripted")
    await button(page, "Queue the run").click()

    for figure in ("1 of 2 ended", "1 error", "cost $0.25", "time left about"):
        await expect(page.locator("#jobs")).to_contain_text(figure)
    assert agent.steps[0].request.headers["Authorization"] == "Bearer a-typed-secret"
    assert "a-typed-secret" not in (console.out / ".console/queue.json").read_text()
    await page.get_by_role("link", name="Live").click()
    await expect(page.locator(".screen img")).to_have_js_property("naturalWidth", 1280)
    await page.locator(".screen").click()
    await expect(page.locator(".feed")).to_contain_text(MARKUP)
    await expect(page.locator(".findings")).to_contain_text("Step 1: Never press Save.")
    for _ in range(3):  # The page moves while the agent is silent, and so does its picture.
        shown = await page.locator("#live-picture img[src]").get_attribute("src")
        await expect(page.locator("#live-picture img")).not_to_have_attribute("src", shown)

    await open_run(page, console)
    await button(page, "Stop").click()
    await expect(button(page, "Resume")).to_be_visible()
    agent.behaviour.released.set()
    await button(page, "Resume").click()
    await expect(page.locator("h1")).to_contain_text("finished")
    await expect(page.locator("#episodes .badge")).to_have_text(["agent error", "unscored"])


async def test_errors_are_rerun_and_the_page_follows(page, console, agent):
    agent.behaviour.mended = True
    await open_run(page, console)
    await page.get_by_text("Play again").click()
    await button(page, "Queue these").click()
    await expect(page.locator("#rerun_tasks-mistake")).to_contain_text("Tick the tasks")
    await button(page, "Rerun the errors (1 episode)").click()
    await page.get_by_label("Search tasks and goals").fill("flakily")

    await expect(page.locator("#episodes .badge:visible")).to_have_text(["passed"])
    await expect(page.get_by_label("Search tasks and goals")).to_be_focused()
    await expect(button(page, "Stop")).to_be_hidden()


async def test_a_run_is_judged_a_rubric_judged_again_and_a_verdict_overridden(page, console):
    def ruling(satisfied):
        return json.dumps({"reasoning": MARKUP, "satisfied": satisfied, "confidence": 8})

    with model_server(ruling(True)) as judge:
        await open_run(page, console)
        await page.locator("summary", has_text="Judge").click()
        await page.get_by_label("Judge's model").fill("strict")
        await page.get_by_label("Judge's endpoint").fill(judge.base_url)
        await button(page, "Start judging").click()
        await expect(page.locator("#judging")).to_contain_text("2 of 2 verdicts")
        await expect(page.locator("#episodes .badge")).to_have_text(["passed", "passed"])

        judge.play(ruling(False))
        await page.locator("#episodes").get_by_role("link", name="held").click()
        await expect(page.locator(".mark:visible")).to_have_count(1)
        await page.get_by_role("checkbox", name="R2").check()
        await button(page, "Judge again").click()
        await expect(page.locator("#episodes .badge")).to_have_text(["passed", "failed"])
        assert ["polite" in request.text for request in judge.requests] == [True]

    await expect(button(page, "Stop")).to_be_hidden()
    await page.locator("#episodes").get_by_role("link", name="held").click()
    await page.get_by_label("It passed").check()
    await button(page, "Override").click()
    await expect(page.locator("#why + .mistake")).to_contain_text("Say why")
    await page.get_by_label("Why").fill("It said please.")
    await button(page, "Override").click()
    await expect(page.locator(".viewer h2")).to_contain_text(re.compile("passed.*overridden"))


async def test_files_are_downloaded(page, console):
    async def fetched(name):
        async with page.expect_download() as coming:
            await page.get_by_role("link", name=name, exact=True).click()
        return await (await coming.value).path()

    await open_run(page, console)
    await page.locator("summary", has_text="Download").click()

    assert "It said please." in (await fetched("Report")).read_text()
    assert "data:image/png" in (await fetched("Screenshot gallery")).read_text()
    assert len(zipfile.ZipFile(await fetched("Episode pages")).namelist()) >= 2
    judgements = json.loads((await fetched("Judge transcripts")).read_text())
    assert sorted((j["rubric"], bool(j["transcript"])) for j in judgements) == [
        ("R1", True),
        ("R2", True),
        ("R2", True),
    ]


async def test_an_earlier_runs_settings_start_one_to_compare_it_with(page, console, agent):
    await open_run(page, console)
    await page.locator("summary", has_text="Note").click()
    await page.get_by_label("A note on this run").fill(f"first {MARKUP}")
    await button(page, "Save the note").click()
    await page.get_by_role("link", name="New run like this").click()
    await expect(page.get_by_label("Agent address")).to_have_value(agent.url)
    await page.get_by_label("Noop").check()
    await page.get_by_label("Most steps").fill("1")
    await button(page, "Queue the run").click()
    await page.get_by_role("link", name="Runs").click()

    await page.get_by_role("row").filter(has_text=f"first {MARKUP}").get_by_role("checkbox").check()
    await expect(page.locator("tbody .badge")).to_have_text(["finished", "finished"])
    await page.get_by_role("row").filter(has_text="noop").get_by_role("checkbox").check()
    await button(page, "Compare").click()
    await expect(page.locator("#these-tasks .headline")).to_contain_text("-100")
    await page.get_by_role("link", name="flaky").click()
    await expect(page.locator("dialog .viewer")).to_have_count(2)


async def test_every_page_fits_a_narrow_window(page, console):
    run = f"/runs/{min(path.name for path in console.out.glob('2*'))}"
    await page.set_viewport_size({"width": 380, "height": 700})
    for path in ("/", "/new", "/queue", "/live", run, f"{run}/episodes/1", f"{run}/live/1"):
        await page.goto(console.url + path)
        assert not await overflows(page), path


async def test_a_long_list_pages_sorts_and_filters(page, console):
    run = min(console.out.glob("2*"))
    for number in range(120):
        copy = shutil.copytree(run, console.out / f"copy-{number}", ignore=lambda *_: ["blobs"])
        (copy / "note.txt").write_text(f"batch{number % 40}.")
    (console.out / "copy-0/progress.json").unlink()
    await page.goto(console.url)

    await expect(page.get_by_text("122 runs, page 1 of 3")).to_be_visible()
    for _ in range(2):
        await page.get_by_role("link", name="Score").click()
    await expect(page.locator("tbody tr").first).to_contain_text("0% 0/2")
    await page.get_by_label("Search runs").fill("BATCH0.")
    await expect(page.locator("tbody tr")).to_contain_text(["100% 2/2"] * 3)
    await expect(page.locator("tbody tr")).to_have_count(3)


async def test_a_run_is_deleted_only_after_confirmation(page, console):
    await page.goto(f"{console.url}/runs/copy-1")
    await page.get_by_role("link", name="Delete…").click()
    assert (console.out / "copy-1").exists()
    await button(page, "Delete it for good").click()

    await expect(page.get_by_text("121 runs")).to_be_visible()
    eventually(lambda: not list(console.out.glob(".console/deleted-*")))
    assert not (console.out / "copy-1").exists()
