"""Any task that is registered with BrowserGym, here one of our own."""

import time
from pathlib import Path

import pytest

from green_service.records.task import Task
from green_service.records.worker_messages import EpisodeSpec
from green_service.runs.preflight import preflight
from tests.support.agents import scripted_agent
from tests.support.callers import request_for, result_in, send
from tests.support.http import site
from tests.support.model_server import model_server
from tests.support.processes import refusal, result_of, serving, webassay
from webassay.errors import InputError
from webassay.protocol import Observation
from webassay.wire import decode_step, encode_step

MODULES = {"PYTHONPATH": Path(__file__).with_name("modules")}
PAGE = """<script>const { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions();
document.write([navigator.language, timeZone, innerWidth].join(" "))</script>"""


def test_a_named_modules_task_shows_its_image_and_keeps_its_fraction(tmp_path):
    # Its site's address reaches the worker through .env, whose HOSTNAME beats a container's.
    env = MODULES | {"HOSTNAME": "not-this-one.invalid"}
    with site({"/": PAGE}) as pages, model_server("noop(0)", "finish('red')") as model:
        origin = f"http://${{HOSTNAME}}:{pages.server_port}"
        (tmp_path / ".env").write_text(f"HOSTNAME=127.0.0.1\nWEBASSAY_BENCHMARK_ORIGINS={origin}\n")
        result = result_of(
            *("run", "swatches.red", "--benchmark-module", "swatches"),
            *("--base-url", model.base_url, "--model-name", "any"),
            env=env,
            cwd=tmp_path,
        )
        [episode], last = result["episodes"], model.requests[-1]
        assert (episode["reward"], episode["success"], episode["strict_success"]) == (
            0.5,
            True,
            False,
        )
        assert last.images == 1
        webassay("report", result["run_id"], "--output", "r.html", cwd=tmp_path)
        assert (tmp_path / "r.html").read_text().count('<img class="given"') == 1
        assert "de-DE Asia/Tokyo 500" in last.text
        assert "user: Go on." in last.text
        assert "dark red" not in last.text
        assert [request.path for request in pages.requests].count("/torn-down") == 1


async def test_a_plan_alone_cannot_have_a_module_imported(pool):
    task = Task(name="t", driver="registered", setup={"benchmark": "this", "id": "t"})
    with pytest.raises(InputError, match="add it to WEBASSAY_BENCHMARK_MODULES"):
        await preflight([task], {})
    spec = EpisodeSpec(task=task, seed=0, channels=set(), episode_timeout=60)
    async with pool.environment(spec, 60) as env:
        assert "WEBASSAY_BENCHMARK_MODULES does not name it" in (await env.reset()).stop_detail


@pytest.mark.sweep
def test_a_driven_episode_is_evaluated_once_at_its_end():
    def answer_after_some_samples(_):
        time.sleep(3)
        return "dark red"

    with site({"/": PAGE}) as pages, scripted_agent(answer_after_some_samples) as agent:
        env = {"WEBASSAY_BENCHMARK_MODULES": "swatches", "WEBASSAY_BENCHMARK_ORIGINS": pages.url}
        result = result_of(
            "run", "swatches.red", "--drive", "--agent", agent.url, env=MODULES | env
        )
    assert result["episodes"][0]["reward"] == 1
    assert [request.path for request in pages.requests].count("/validated") == 1
    assert agent.steps[0].message["parts"][2]["file"]["name"] == "goal-1.png"


def test_goal_images_cross_the_wire_in_order():
    sent = Observation(goal="Compare them.", goal_images=[b"first", b"second"], screenshot=b"page")
    assert decode_step(encode_step(sent, "text")) == sent


def test_a_module_that_cannot_be_imported_is_named():
    said = refusal("tasks", "absent", "--benchmark-module", "absent")
    assert "Cannot import absent (ModuleNotFoundError: No module named 'absent')" in said


@pytest.mark.sweep
def test_a_task_that_fails_to_load_spoils_no_other_on_a_server():
    with (
        serving("green", "--benchmark-module", "swatches", env=MODULES) as green,
        scripted_agent() as agent,
    ):
        tasks = ["swatches.unready", "miniwob.click-test"]
        result = result_in(send(green, request_for(agent, tasks=tasks)))
    assert [e["outcome"] for e in result["episodes"]] == ["environment_error", "passed"]
    assert "SystemExit: no licence" in str(result["episodes"][0])


def test_a_module_that_fails_to_import_spares_anothers_tasks():
    env = MODULES | {"WEBASSAY_BENCHMARK_MODULES": "absent,swatches"}

    assert "swatches.red" in webassay("tasks", "swatches.red", env=env).stdout
