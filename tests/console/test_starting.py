"""Starting, stopping and resuming jobs, without losing what was typed for them."""

import json
import shlex
import shutil
import threading

import httpx
import pytest
from playwright.async_api import expect

from green_service.console.wording import in_console_words
from tests.support.agents import card, scripted_agent
from tests.support.console import button, jobs, page_of
from tests.support.http import Response, http_server
from tests.support.model_server import Failure, model_server
from tests.support.processes import ROOT, eventually, serving

CLICK = {"do": "queue", "tasks": "miniwob.click-test", "agent": "noop"}


@pytest.fixture
def client(console):
    """The queue starts paused and empty."""
    with httpx.Client(base_url=console.url, timeout=90) as client:
        client.post("/queue", data={"do": "pause"})
        yield client
        for job in jobs(console):
            client.post("/queue", data={"do": "drop", "job": job["id"]})


def copy_of_a_stored_run(console, name, **changes):
    run = shutil.copytree(ROOT / "tests/fixtures/runs/format-1", console.out / name)
    plan = json.loads((run / "plan.json").read_text())
    for key, fields in changes.items():
        plan[key] |= fields
    (run / "plan.json").write_text(json.dumps(plan))
    return run


def wanting(token):
    def behave(step):
        if step.request.headers.get("Authorization") != f"Bearer {token}":
            return Response(status=401)
        return "finish()"

    return behave


async def test_a_run_with_a_wrong_token_resumes_at_a_new_address_and_is_copied(
    page, console, client
):
    with scripted_agent(wanting("old-token")) as agent:
        form = {"agent": "address", "address": agent.url, "agent_token": "wrong-token"}
        typed = {"prompt": "Say <b>hello</b>.", "model_name": "my-label"}
        client.post("/new", data=CLICK | form | typed | {"max_steps": 1})
        run_id = jobs(console)[0]["run_id"]
        client.post("/queue", data={"do": "go"})
        eventually(lambda: not jobs(console))
    client.post("/queue", data={"do": "pause"})

    await page.goto(f"{console.url}/runs/{run_id}")
    resuming = page.locator("#resuming")
    await expect(page.locator("#findings")).to_contain_text(
        "HTTP 401. Give its token as “The agent's token”."
    )
    await resuming.get_by_label("Agent address").fill("noop")
    await button(page, "Resume (2 episodes)").click()
    await expect(resuming.locator(".mistake")).to_contain_text("address was refused")
    with scripted_agent(wanting("new-token")) as moved:
        await resuming.get_by_label("Agent address").fill(moved.url)
        await resuming.get_by_label("token").fill("new-token")
        await button(page, "Resume (2 episodes)").click()
        await page.get_by_role("link", name="See the queue").click()
        await expect(page.locator("#jobs h3")).to_contain_text(
            "Resume · miniwob.click-test, adhoc · Scripted"
        )
        await button(page, "Continue the queue").click()
        await expect(page.locator("#latest")).to_contain_text("finished")
    stored = "".join(file.read_text() for file in console.out.glob(".console/**/*.json"))
    assert moved.url in stored and "-token" not in stored

    await page.goto(f"{console.url}/new?like={run_id}")
    await expect(page.get_by_label("Goal")).to_have_value(typed["prompt"])
    await expect(page.get_by_label("miniwob.click-test")).to_be_checked()
    await expect(page.locator("#command")).to_contain_text("--model-name my-label")


@pytest.mark.sweep
async def test_a_model_run_that_lost_its_key_resumes_with_another(page, console, client):
    revoked = Failure(401, "Bad key.", "invalid_api_key")
    with model_server(revoked) as model:
        model.on_check = lambda _: revoked if model.requests else "OK"
        form = {"agent": "model", "base_url": model.base_url, "api_key": "first", "max_steps": 1}
        client.post("/new", data=CLICK | form)
        run_id = jobs(console)[0]["run_id"]
        client.post("/queue", data={"do": "go"})
        eventually(lambda: not jobs(console))
    with model_server("finish()") as other:
        await page.goto(f"{console.url}/runs/{run_id}")
        await page.locator("#resuming").get_by_label("Endpoint").fill(other.base_url)
        await page.locator("#resuming").get_by_label("API key").fill("second")
        await button(page, "Resume with these (1 episode)").click()
        await expect(page.locator("h1")).to_contain_text("finished")
    assert {request.headers["authorization"] for request in other.requests} == {"Bearer second"}


async def test_a_job_that_is_stopped_as_it_starts_is_kept_and_a_refusal_is_shown_whole(
    page, console, client
):
    asked, released = threading.Event(), threading.Event()

    def slow_card(url):
        asked.set()
        released.wait(200)
        return card(url)

    with scripted_agent(card=slow_card) as agent:
        client.post("/new", data=CLICK | {"agent": "address", "address": agent.url, "seeds": 3})
        await page.goto(f"{console.url}/live")
        await expect(page.locator("#live")).to_contain_text("1 waiting job, and is paused")
        client.post("/queue", data={"do": "go"})
        await expect(page.locator("#live")).to_contain_text("Starting the browser and the agent")
        await expect(page.get_by_text("Nothing is playing")).to_be_hidden()
        await page.goto(f"{console.url}/queue")
        eventually(asked.is_set)
        await button(page, "Stop").click()
        await expect(page.locator("#jobs h3")).to_have_text("stopped miniwob.click-test")
        released.set()

    await button(page, "Pause the queue").click()
    await expect(page.get_by_text("The queue is paused")).to_be_visible()
    await button(page, "Queue it again (3 episodes)").click()
    await expect(page.locator("#jobs h3")).to_contain_text("queued")
    await page.get_by_role("link", name="Edit").click()
    await page.get_by_label("Model agent").check()
    await expect(page.locator("#unused")).to_contain_text("is not chosen: Agent address.")
    await button(page, "Save the job (3 episodes)").click()
    await button(page, "Continue the queue").click()
    problem = page.locator("#jobs .problem")
    await expect(problem).to_contain_text("Set “API key”, or give “Endpoint” for a local server")
    assert (await problem.inner_text()).endswith("\nThe bundled agent did not start.")


async def test_the_connection_check_tries_the_token_and_is_never_out_of_date(page, console):
    released = threading.Event()

    def slowly(_):
        released.wait(200)
        return Response(status=404)

    checked, address = page.locator("#checked"), page.get_by_label("Agent address")
    white = serving("white", "--agent", "noop", "--token", "right")
    with white as agent, http_server(slowly) as slow:
        await page.goto(f"{console.url}/new")
        await page.get_by_label("Your agent").check()
        await address.fill(slow.url)
        async with page.expect_request("**/new/agent") as older:
            await address.press("Enter")
        await address.fill(agent.url)
        for token, said in (("", "wants a token"), ("wrong", "refuses"), ("right", "Reached")):
            await page.get_by_label("Its token").fill(token)
            await expect(checked).to_be_empty()
            await button(page, "Check the connection").click()
            await expect(checked).to_contain_text(said)
            await expect(checked).to_have_class("good" if token == "right" else "error")
        released.set()
        await (await (await older.value).response()).finished()
        await page.get_by_label("Seeds").fill("2")
        await expect(page.locator("#command")).to_contain_text("--seeds 2")
        await expect(checked).to_have_class("good")
        await address.fill(slow.url)
        await expect(checked).to_be_empty()


async def test_back_restores_the_form_and_the_queue_shows_the_whole_command(page, console, client):
    goal = "Two  spaces,\nand a long goal. " + "word " * 200 + "end"
    await page.goto(f"{console.url}/new")
    await expect(page.locator("#seeds ~ small")).to_contain_text("7 means seven seeds")
    await page.get_by_label("Or find single tasks").fill("click-test-2")
    await page.keyboard.press("Enter")
    await expect(page.locator("#picked")).to_contain_text("miniwob.click-test-2")
    await page.get_by_text("Type a task").click()
    await page.get_by_label("Goal").fill(goal)
    await page.get_by_label("Judge it afterwards").check()
    await page.get_by_label("Judge's API key").fill("typed-key")
    await page.get_by_role("link", name="Live").click()
    await page.go_back()

    await expect(page.locator("#notices")).to_contain_text("Type it again")
    assert "typed-key" not in await page.evaluate("JSON.stringify(history.state)")
    await button(page, "Queue the run (2 episodes)").click()
    words = shlex.split(await page.locator("#jobs code").inner_text())
    assert words[2] == "miniwob.click-test-2"
    assert words[-4:] == ["--prompt", goal, "--out", str(console.out)]


async def test_an_edit_of_a_job_that_has_gone_queues_nothing_until_asked(page, console, client):
    client.post("/new", data=CLICK)
    [job] = jobs(console)
    await page.goto(f"{console.url}/new?job={job['id']}")
    await page.get_by_label("Most steps").fill("7")
    client.post("/queue", data={"do": "drop", "job": job["id"]})
    await button(page, "Save the job").click()

    await expect(page.locator("#queue-mistake")).to_contain_text("Nothing was saved or queued")
    assert jobs(console) == []
    await button(page, "Queue the run (1 episode)").click()
    await expect(page.locator("#jobs code")).to_contain_text("--max-steps 7")


def test_a_run_like_another_says_what_it_cannot_copy(console, client):
    function = {"function": "mine.py:act", "bundled": None, "url": None}
    function["profile"] = {"name": "Mine", "description": "", "drive": True}
    config = {"tasks": ["gone.yaml"], "drive": False, "num_shards": 2}
    copy_of_a_stored_run(console, "odd", config=config, agent=function)

    page = page_of(client.get("/new?like=odd"))

    notices = page.get_element_by_id("notices").text_content()
    for said in ("is one shard", "does not offer", "“Drive” turned off"):
        assert said in notices
    assert "shop-safe.cancel-easy" in page.find_class("earlier-tasks")[0].text_content()


@pytest.mark.sweep
def test_a_job_plays_the_tasks_of_a_run_that_has_since_been_deleted(console, client):
    earlier = copy_of_a_stored_run(console, "earlier")
    form = {"do": "queue", "tasks_from": "earlier", "agent": "noop", "limit": 1, "max_steps": 1}
    client.post("/new", data=form)
    shutil.rmtree(earlier)
    assert client.post("/new", data=form | {"replaces": jobs(console)[0]["id"]}).status_code == 303
    [job] = jobs(console)

    client.post("/queue", data={"do": "go"})

    eventually(lambda: all(job["state"] == "failed" for job in jobs(console)))
    assert jobs(console) == []
    assert json.loads((console.out / job["run_id"] / "result.json").read_text())["max_score"] == 1
    eventually(lambda: not list(console.out.glob(".console/plans/*")))


def test_a_field_that_is_not_used_is_named_and_not_stored(console, client):
    client.post("/new", data=CLICK | {"base_url": "http://me:hunter2@localhost", "judge_images": 3})

    [job] = jobs(console)
    assert "hunter2" not in str(job)
    assert [notice.partition(": ")[2] for notice in job["notices"]] == [
        "Endpoint.",
        "Most screenshots.",
    ]


@pytest.mark.parametrize(
    ("message", "reworded"),
    [
        ("Name one with --judge-model.", "Name one with “Judge's model”."),
        ("Set WEBASSAY_JUDGE_API_KEY to a valid one.", "Set “Judge's API key” to a valid one."),
        (
            "See `webassay tasks F --tag a`, or --site.",
            "See `webassay tasks F --tag a`, or “Only these sites”.",
        ),
        ("Run: webassay resume R --max-cost 9", None),
        ("No task named '--seeds'. Give --allow-code.", None),
    ],
)
def test_a_message_names_fields_in_place_of_flags(message, reworded):
    assert in_console_words(message) == (reworded or message)


def test_several_models_queue_a_run_for_each(console, client):
    form = CLICK | {"agent": "model", "model_name": "one, two", "base_url": "http://127.0.0.1:9/v1"}
    assert client.post("/new/preview", data=form).json()["episodes"] == 2
    client.post("/new", data=form)
    queued = jobs(console)
    assert [job["request"]["settings"]["model_name"] for job in queued] == ["one", "two"]
    assert [dict(job["form"])["model_name"] for job in queued] == ["one", "two"]
    assert len({job["run_id"] for job in queued}) == 2
