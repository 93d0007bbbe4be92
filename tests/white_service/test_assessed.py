"""The bundled agents, assessed by green on real MiniWoB pages."""

import json
import re
from pathlib import Path

import pytest

from tests.grading.judges.scripts import YES
from tests.shared.provider_errors import FLAGGED, RETIRED, SPENDING_STOP
from tests.support.model_server import Failure, model_server
from tests.support.processes import result_of, serving, webassay
from tests.white_service.calling import white, wishes

BASELINE_TASKS = "click-test click-button click-dialog enter-text login-user choose-date"
KEY = "sk-test-Zq81hGv0LmPw77Xy"


@pytest.mark.parametrize("seeds", [1, pytest.param(3, marks=pytest.mark.sweep)])
def test_the_baseline_solves_its_six_tasks(seeds):
    tasks = [f"miniwob.{name}" for name in BASELINE_TASKS.split()]
    episodes = result_of("run", *tasks, "--seeds", seeds, "--concurrency", 2)["episodes"]
    assert [(e["strict_success"], e["model"]) for e in episodes] == [
        (True, "no model (baseline)")
    ] * 6 * seeds


@pytest.mark.sweep
def test_the_model_agent_recovers_from_an_error_that_it_is_shown():
    def press_the_button(request):
        page = request.body["messages"][1]["content"]
        if "# Error from your last action" not in page:
            return "click('999')"
        bid = re.search(r"\[(\d+)\] button", page)[1]
        return f"```click('{bid}')```"

    with model_server(press_the_button) as server:
        result = result_of("run", "miniwob.click-test", "--base-url", server.base_url)
    (episode,) = result["episodes"]
    assert (episode["success"], episode["steps"], episode["model"]) == (True, 2, "gpt-4o-mini")


def test_a_wrong_key_gives_its_reason_once(tmp_path):
    with model_server(Failure(401, f"Incorrect API key provided: {KEY}")) as server:
        variables = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": server.base_url}
        done = webassay("run", "miniwob.click-test", "--seeds", 4, env=variables, cwd=tmp_path)
    assert done.returncode != 0
    assert " ".join(done.stderr.split()).count("refused the API key") == 1
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert KEY.encode() not in b"".join([*written, done.stdout.encode(), done.stderr.encode()])


@pytest.mark.sweep
def test_a_browsergym_agent_solves_a_task_unchanged():
    reference = f"{Path(__file__).with_name('browsergym_agents.py')}:ButtonPresser"
    with serving("white", "--agent-class", reference) as agent:
        assert result_of("run", "miniwob.click-test", "--agent", agent.url)["score"] == 1, agent.log


@pytest.mark.parametrize(
    "stop",
    [
        Failure(400, "The piggy bank is empty."),
        pytest.param(SPENDING_STOP, marks=pytest.mark.sweep),
    ],
)
def test_a_spending_stop_leaves_episodes_unplayed_and_a_flagged_prompt_does_not(stop, tmp_path):
    with model_server(FLAGGED, "finish()", stop) as server:
        flags = ["--base-url", server.base_url, "--model-name", "m", "--concurrency", 1]
        stopped = result_of(
            "run", "miniwob.click-test", "--seeds", 4, *flags, "--out", tmp_path, status=1
        )
    outcomes = [episode["outcome"] for episode in stopped["episodes"]]
    assert outcomes == ["agent_error", "failed", "canceled", "canceled"]
    assert stopped["state"] == "stopped"


@pytest.mark.sweep
def test_a_run_records_the_defaults_that_it_really_used_and_resumes_with_them(tmp_path):
    def only_luna(request):
        if request.body["model"] != "gpt-6-luna":
            return RETIRED
        return YES if "response_format" in request.body else "finish('Hello')"

    task = {"goal": "Greet.", "setup": [{"load_html_content": "Hi"}], "rubrics": ["It greets."]}
    (tmp_path / "tasks.json").write_text(json.dumps([task]))
    with model_server(SPENDING_STOP) as server:
        server.on_check = only_luna
        options = {"env": {"OPENAI_BASE_URL": server.base_url}, "cwd": tmp_path}
        stopped = result_of("run", "tasks.json", "--auto-judge", status=1, **options)
        server.play(only_luna)
        server.on_check = None  # The first defaults seem to be back, and must not be taken.
        result = result_of("resume", stopped["run_id"], **options)
    plan = json.loads((tmp_path / "results" / result["run_id"] / "plan.json").read_text())
    [judgement] = result["episodes"][0]["details"]["judgements"]
    recorded = [plan["agent"]["profile"], plan["judge"], result, judgement]
    assert [record["model"] for record in recorded] == ["gpt-6-luna"] * 4
    judge_warning, agent_warning = result["warnings"]
    assert "gpt-4o, the judge's" in judge_warning and "gpt-4o-mini, the agent's" in agent_warning


def test_white_puts_the_default_that_is_served_on_its_card():
    with model_server() as server:
        server.on_check = lambda r: "OK" if r.body["model"] == "gpt-6-luna" else RETIRED
        with white("--base-url", server.base_url) as (http, agent):
            assert wishes(http)["model"] == "gpt-6-luna"
            assert "does not serve gpt-4o-mini" in agent.log
