"""`judge --calibrate`."""

import shutil

import pytest
from playwright.async_api import expect

from green_service.store.folder import RunFolder
from tests.grading.judges.scripts import NO, YES
from tests.support.episodes import page_task, scored
from tests.support.model_server import Failure
from tests.support.processes import refusal, result_of, serving, webassay

ANSWERS = ["right yes", "right yes", "right yes", "right no", "wrong yes", "wrong no", "wrong no"]
"""Whether the checks pass each, and what the judge will say of it."""


def as_told(request):
    return YES if "-yes-" in request.text else NO


@pytest.fixture(scope="module")
async def checked(pool, tmp_path_factory):
    tasks = [
        page_task(
            "<p>Tea</p>",
            checks={"any": [{"response_includes": "right"}, {"response_is": "HIDDEN-CHECK"}]},
            reference_answer="HIDDEN-ANSWER",
            solution=[f"finish('{answer.replace(' ', ' -')}-')"],
        ).model_copy(update={"name": f"t{n}"})
        for n, answer in enumerate(ANSWERS)
    ]
    out = tmp_path_factory.mktemp("checked")
    return out / (await scored(pool, tasks, out)).run_id


@pytest.fixture
def run(checked, tmp_path):
    return shutil.copytree(checked, tmp_path / "run")


def calibrated(run, server, *flags, status=0):
    given = ["--calibrate", "--judge-base-url", server.base_url, "--concurrency", 1, *flags]
    return result_of("judge", run, *given, status=status)


def episode_files(run):
    return {path: path.read_bytes() for path in run.glob("episodes/**/*") if path.is_file()}


async def test_it_measures_the_judge_blind_and_changes_no_outcome(run, server, page):
    server.play(as_told)
    before = episode_files(run)
    found = calibrated(run, server)

    counts = ["true_passes", "false_failures", "false_passes", "true_failures"]
    assert [found[name] for name in counts] == [3, 1, 1, 2]
    assert (found["precision"], found["recall"], round(found["false_pass_rate"])) == (75, 75, 33)
    assert found["recall_ci95"][0] < 40 and found["recall_ci95"][1] > 90
    assert not any("HIDDEN" in request.text for request in server.requests)
    assert episode_files(run) == before and RunFolder.open(run).plan.judge is None

    assert webassay("report", run).returncode == 0
    await page.goto((run / "report.html").as_uri())
    assert "false pass" in await page.locator("#calibration").inner_text()


def test_it_goes_on_where_it_stopped_and_another_judge_starts_afresh(run, server):
    server.play(as_told, as_told, Failure(401, "No."))
    assert calibrated(run, server, status=1)["episodes"] == 2
    server.play(as_told)
    assert (calibrated(run, server)["episodes"], len(server.requests)) == (7, 5)
    assert calibrated(run, server, "--task-ids", "t0", "--rejudge-all")["episodes"] == 7
    server.play(Failure(404, "No such model.", code="model_not_found"))
    webassay("judge", run, "--calibrate", "--judge-base-url", server.base_url, "--judge-model", "x")
    assert RunFolder.open(run).calibration().episodes == 7
    server.play(YES)
    other = calibrated(run, server, "--judge-model", "lenient")
    assert (other["false_pass_rate"], len(server.requests)) == (100, 7)
    flags = ["--calibrate", "--judge-base-url", server.base_url, "--judge-model", "lenient"]
    assert "it passed 3 of the 3 failures" in webassay("judge", run, *flags).stdout


def test_tasks_that_need_a_judge_cannot_measure_one(folder, server):
    flags = ["--calibrate", "--judge-base-url", server.base_url, "--task-ids", "rubrics"]
    assert "nothing to measure" in " ".join(refusal("judge", folder.path, *flags).split())


async def test_the_console_measures_a_judge(run, server, page):
    server.play(as_told)
    with serving("console", "--out", run.parent) as console:
        await page.goto(f"{console.url.rstrip('/')}/runs/{run.name}")
        await page.get_by_text("Judge", exact=True).click()
        await page.get_by_label("Only measure the judge").check()
        await page.locator("#judge_base_url").fill(server.base_url)
        await page.get_by_role("button", name="Start judging (7 episodes").click()
        await expect(page.locator("#calibration")).to_contain_text("false pass", timeout=120_000)
