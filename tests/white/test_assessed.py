"""The bundled agents, assessed by green on real MiniWoB pages."""

import re
from pathlib import Path

import pytest

from tests.support.model_server import Failure, model_server
from tests.support.processes import result_of, serving, webassay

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
