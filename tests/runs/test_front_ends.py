"""Judging and resuming work the same over A2A and from Python as on the command line."""

import asyncio
import json
import os
from contextlib import closing

import pytest

from green_service import evaluate, resume
from green_service.gym.arguments import choose
from green_service.runs.host import RunHost, RunObserver
from green_service.runs.request import RunRequest
from green_service.runs.run import Run
from green_service.store.folder import RunFolder
from green_service.workers.pool import Pool
from tests.grading.judges.scripts import YES, agreeable
from tests.support.agents import scripted_agent
from tests.support.callers import ended, get, request_for, result_in, rpc, said, send
from tests.support.model_server import Answer, Failure, model_server
from tests.support.processes import eventually, result_of, serving
from webassay import InputError, StopRun

TASK = {
    "id": "greet",
    "goal": "Say hello.",
    "setup": [{"load_html_content": "<p>Hello</p>"}],
    "rubrics": ["It says hello."],
}


@pytest.fixture
def judge():
    with model_server(agreeable) as server:
        yield server


@pytest.fixture(scope="module")
def judging_green(tmp_path_factory):
    home = tmp_path_factory.mktemp("green")
    (home / "greetings.json").write_text(json.dumps([TASK]))
    with model_server(agreeable) as judge, scripted_agent(lambda _: "finish('Hello')") as agent:
        flags = ["--tasks", home / "greetings.json", "--out", home / "out"]
        flags += ["--judge-base-url", judge.base_url, "--judge-model", "operators"]
        with serving("green", *flags, env={"WEBASSAY_JUDGE_API_KEY": "operators-key"}) as green:
            green.judge, green.agent, green.out = judge, agent, home / "out"
            yield green


def test_a_request_is_judged_by_the_operators_judge_and_never_by_its_own(judging_green, judge):
    green = judging_green
    green.judge.play(agreeable)
    own = {"judge_base_url": judge.base_url, "judge_model": "callers"}
    task = send(green, request_for(green.agent, tasks="greet", auto_judge=True, **own))
    result = result_in(task)
    assert (task["status"]["state"], result["score"]) == ("completed", 1)
    assert "Ignored the unknown config key 'judge_base_url'." in " ".join(result["warnings"])
    assert judge.requests == []
    asked = green.judge.requests[-1]
    assert (asked.body["model"], asked.headers["authorization"]) == (
        "operators",
        "Bearer operators-key",
    )
    assert f"Assessment {task['id']} began" in green.log
    assert f"Assessment {task['id']} ended" in green.log


def test_a_request_is_not_judged_unless_it_asks(judging_green):
    before = len(judging_green.judge.requests)
    result = result_in(send(judging_green, request_for(judging_green.agent, tasks="greet")))
    assert (result["outcomes"]["unscored"], len(judging_green.judge.requests)) == (1, before)


def test_a_task_whose_judging_stops_fails_until_the_run_is_resumed(judging_green):
    green = judging_green
    green.judge.play(lambda _: Failure(401, "No."))
    task = send(green, request_for(green.agent, tasks="greet", auto_judge=True))
    assert task["status"]["state"] == "failed"
    assert "Judging stopped after 0 of 1 verdict" in said(task)
    assert get(green, task)["status"]["state"] == "failed"
    green.judge.play(agreeable)
    result_of("resume", green.out / result_in(task)["run_id"])
    assert get(green, task)["status"]["state"] == "completed"
    assert result_in(get(green, task))["score"] == 1


def test_a_caller_can_cancel_the_judging(judging_green):
    green = judging_green
    green.judge.play(lambda _: Answer(YES, delay=300))
    task = send(green, request_for(green.agent, tasks="greet", auto_judge=True), blocking=False)
    eventually(lambda: green.judge.requests)
    rpc(green, "tasks/cancel", {"id": task["id"]})
    assert eventually(lambda: ended(green, task))["status"]["state"] == "canceled"


async def test_evaluate_judges_and_says_so_if_the_judging_stops(judge, tmp_path):
    judge.play(agreeable, Failure(401, "No."))
    settings = {"judge_base_url": judge.base_url, "judge_concurrency": 1, "seeds": 2}
    result = await evaluate(
        TASK, lambda _: "finish('Hello')", out=tmp_path, auto_judge=True, **settings
    )
    assert (result.score, result.outcomes["unscored"]) == (1, 1)
    assert result.warnings[-1].startswith("Judging stopped after 1 of 2 verdicts.")
    judge.play(agreeable)
    assert (await resume(result.run_id, out=tmp_path)).score == 2


async def test_python_resumes_the_run_of_a_function(tmp_path):
    budget = [1]

    def greeter(observation):
        if not budget:
            raise StopRun("The quota is used up.")
        budget.pop()
        return "finish('Hello')"

    task = TASK | {"rubrics": [], "checks": {"response_is": "Hello"}}
    stopped = await evaluate(task, greeter, out=tmp_path, seeds=2, concurrency=1)
    assert (stopped.state, stopped.score) == ("stopped", 1)
    folder = tmp_path / stopped.run_id
    with pytest.raises(InputError, match="part of a Python program"):
        await resume(folder)
    with pytest.raises(InputError, match="One score cannot mix the two"):
        await resume(folder, lambda _: "finish('Hello')")
    with pytest.raises(InputError, match="There is no setting 'max_steps'"):
        await resume(folder, greeter, max_steps=3)
    budget.append(1)
    finished = await resume(folder, greeter)
    assert (finished.state, finished.score, budget) == ("finished", 2, [])


async def test_evaluate_drops_no_setting_silently(tmp_path):
    with pytest.raises(InputError, match="judge_model has no effect without auto_judge"):
        await evaluate(TASK, "noop", out=tmp_path, judge_model="mine")
    result = await evaluate(TASK, lambda _: "finish()", out=tmp_path, temperature=0)
    assert "Ignored temperature, which only the bundled model agent takes." in result.warnings


class CancelsAtTheStart(RunObserver):
    async def playing_starts(self, run, episodes):
        asyncio.current_task().cancel()


async def test_a_run_canceled_as_it_starts_is_stopped_and_python_resumes_it_with_warnings(tmp_path):
    file = tmp_path / "mine.json"
    task = TASK | {"rubrics": [], "checks": {"response_is": "Hi"}, "solution": ["finish('Hi')"]}
    file.write_text(json.dumps([task]))
    _, tasks = choose([file], {})
    request = RunRequest.from_settings({"tasks": str(file), "agent": "oracle"}, tasks, os.environ)

    async def play():
        with closing(Pool(os.environ)) as pool:
            host = RunHost(pool, os.environ, CancelsAtTheStart())
            async with Run.create(request, tmp_path / "out", host) as run:
                await run.play()

    with pytest.raises(asyncio.CancelledError):
        await asyncio.create_task(play())
    [folder] = (tmp_path / "out").iterdir()
    status = RunFolder.open(folder).status
    assert (status.state, status.was_interrupted) == ("stopped", True)

    with pytest.raises(InputError, match="not of the bundled agent 'noop'"):
        await resume(folder, "noop")
    file.write_text(json.dumps([task | {"goal": "Say goodbye."}]))
    result = await resume(folder, "oracle")
    assert (result.state, result.score) == ("finished", 1)
    [warning] = result.warnings
    assert "mine.json has changed since the run was planned" in warning
