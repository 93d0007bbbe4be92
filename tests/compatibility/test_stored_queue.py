"""The console starts on a queue that release 0.1.0 stored, shows its jobs, and plays them."""

import httpx
import lxml.html
import pytest

from tests.compatibility import stored
from tests.support.processes import eventually, result_of, serving

JOBS = stored.read_json(stored.FIXTURES / "queue/queue.json")["jobs"]
FAILED, INTERRUPTED, UPLOADED, WITH_KEY, WITH_LOST_TOKEN, RESUME, RERUN, JUDGE = JOBS


@pytest.fixture
def console(tmp_path):
    """Has the two typed keys in its environment, but not the typed agent token."""
    keys = {"OPENAI_API_KEY": "agent-key", "WEBASSAY_JUDGE_API_KEY": "judge-key"}
    with stored.scripted_model() as model:
        for name in ("stopped", "judged", "interrupted", "queue"):
            stored.restore(name, tmp_path, model.base_url)
        with (
            serving("console", "--out", tmp_path, env=keys) as server,
            httpx.Client(base_url=server.url, timeout=90) as client,
        ):
            client.model = model
            yield client
            assert "Traceback" not in server.log, server.log


def shown_jobs(console):
    """The text of each job on the queue's page, by its id and in order."""
    page = lxml.html.fromstring(console.get("/queue").text)
    rows = page.xpath("//*[starts-with(@id, 'job-')]")
    return {row.get("id").removeprefix("job-"): row.text_content() for row in rows}


def test_every_job_is_shown_in_order_and_the_queue_is_still_paused(console):
    shown = shown_jobs(console)
    assert list(shown) == [job["id"] for job in JOBS]
    for job in JOBS:
        assert job["title"] in shown[job["id"]]
    problem = FAILED["problem"].replace(stored.MODEL_URL, console.model.base_url)
    assert problem in shown[FAILED["id"]]
    assert lxml.html.fromstring(console.get("/queue").text).xpath("//*[@name='do'][@value='go']")


def test_a_queued_run_can_still_be_edited(console):
    page = lxml.html.fromstring(console.get("/new", params={"job": WITH_KEY["id"]}).text)
    typed = {field.get("name"): field.get("value") for field in page.xpath("//input")}
    assert (typed["seeds"], typed["max_steps"], typed["model_name"]) == ("3,7", "4", "scripted")


@pytest.mark.sweep
@pytest.mark.timeout(600)
def test_every_job_plays_to_its_end(console, tmp_path):
    def result(job):
        return result_of("grade", tmp_path / job["run_id"])

    def only_failed_jobs():
        shown = shown_jobs(console)
        return shown if all("failed" in text.lower() for text in shown.values()) else None

    assert console.post("/queue", data={"do": "go"}).status_code == 303
    left = eventually(only_failed_jobs, seconds=500)
    assert list(left) == [FAILED["id"], WITH_LOST_TOKEN["id"]], left
    assert "WEBASSAY_AGENT_TOKEN" in left[WITH_LOST_TOKEN["id"]]

    results = {job["id"]: result(job) for job in (INTERRUPTED, UPLOADED, WITH_KEY, RESUME, RERUN)}
    assert {found["state"] for found in results.values()} == {"finished"}
    assert [found["score"] for found in results.values()] == [1, 1, 2, 1, 2]
    episodes = results[WITH_KEY["id"]]["episodes"]
    assert [(episode["seed"], episode["max_steps"]) for episode in episodes] == [(3, 4), (7, 4)]
    attempts = {e["task_name"]: e["attempts"] for e in results[RERUN["id"]]["episodes"]}
    assert attempts == {"miniwob.click-test": 1, "shop-safe.cancel-easy": 1, "greet": 2, "part": 1}

    # The judge was asked for everything again, and not only for the episode that was replayed.
    judging = [r for r in console.model.requests if r.body["model"] == "scripted-judge"]
    assert any("It says goodbye." in request.text for request in judging)
    assert {request.headers["authorization"] for request in judging} == {"Bearer judge-key"}
