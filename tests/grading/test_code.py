"""Checks that are the user's own functions."""

import json
import time

import yaml

from green_service import Task, Verdict, evaluate, gym
from tests.support.agents import scripted_agent
from tests.support.callers import request_for, result_in, said, send
from tests.support.processes import refusal, result_of, serving, webassay

CHECKS = """
from green_service import Verdict
from words import CITY

def names_the_city(episode):
    print("looking")
    return CITY in episode.answer and b"Hello" in episode.read_blob(episode.last_step.axtree)

async def explains(episode):
    return Verdict(passed=False, reason="too short")

def raises(episode):
    raise KeyError("the cause")

def forgets_to_return(episode):
    pass

def never_ends(episode):
    while True:
        pass
"""


def write(folder, *functions):
    (folder / "checks.py").write_text(CHECKS)
    (folder / "words.py").write_text("CITY = 'Oslo'")
    tasks = [
        {"id": name, "checks": {"python": {"function": f"checks.py:{name}", "timeout": 5}}}
        for name in functions
    ]
    shared = {
        "goal": "Where?",
        "setup": {"load_html_content": "Hello"},
        "solution": "finish('Oslo')",
    }
    (folder / "tasks.yaml").write_text(yaml.safe_dump({"defaults": shared, "tasks": tasks}))
    return folder / "tasks.yaml"


def outcomes(result):
    return [episode["outcome"] for episode in result["episodes"]]


def test_a_file_s_functions_run_only_with_leave_and_only_a_verdict_decides(tmp_path):
    file = write(
        tmp_path, "names_the_city", "explains", "raises", "forgets_to_return", "never_ends"
    )
    run = ("run", file, "--agent", "oracle", "--out", tmp_path / "runs")
    assert "--allow-code" in refusal(*run, env={"WEBASSAY_ALLOW_CODE": "1"})

    done = webassay(*run, "--allow-code", "--json")
    assert "KeyError: 'the cause'" in done.stderr
    result = json.loads(done.stdout)
    assert outcomes(result) == ["passed", "failed", "unscored", "unscored", "unscored"]
    assert [
        e["details"]["verdicts"][0]["reason"].partition(": ")[2] for e in result["episodes"]
    ] == [
        "returned True",
        "too short",
        "raised KeyError",
        "returned NoneType, and not a bool or a Verdict",
        "ran for over 5 s",
    ]


def test_a_stored_run_keeps_its_verdicts_and_never_its_leave(tmp_path):
    file = write(tmp_path, "names_the_city")
    (tmp_path / "config.yaml").write_text("allow_code: true")
    result = result_of("run", file, "--agent", "oracle", "--config", "config.yaml", cwd=tmp_path)
    run = result["run_id"]
    assert "--allow-code" in refusal("rerun", run, "names_the_city", cwd=tmp_path)

    (tmp_path / "words.py").write_text("CITY = 'Bergen'")
    assert outcomes(result_of("grade", run, cwd=tmp_path)) == ["passed"]
    assert outcomes(result_of("grade", run, "--allow-code", cwd=tmp_path)) == ["failed"]
    assert outcomes(result_of("grade", run, cwd=tmp_path)) == ["failed"]

    (tmp_path / "checks.py").write_text("def another(episode): ...")
    assert "defines no function named" in refusal("grade", run, "--allow-code", cwd=tmp_path)


def test_the_audit_finds_a_function_that_passes_anything(tmp_path):
    file = write(tmp_path, "names_the_city")
    (tmp_path / "words.py").write_text("CITY = ''")
    assert "--allow-code" in refusal("audit", file)
    done = webassay("audit", file, "--allow-code")
    assert done.returncode == 1 and "the goal is met at the start" in done.stdout


def test_only_a_server_s_operator_can_allow_code(tmp_path):
    file = write(tmp_path, "names_the_city")
    with scripted_agent(lambda *_: "finish('Oslo')") as agent:
        request = request_for(agent, tasks="tasks", allow_code=True)
        with serving("green", "--tasks", file) as green:
            assert "--allow-code" in said(send(green, request))
        with serving("green", "--tasks", file, "--allow-code") as green:
            assert result_in(send(green, request))["score"] == 1


async def test_a_python_caller_gives_functions_themselves(tmp_path):
    city = "Oslo"
    tasks = [
        Task(prompt="Where?", evaluate=lambda episode: episode.answer == city),
        Task(prompt="Where?", evaluate=[("response_is", city), lambda _: Verdict.of(False, "no")]),
        Task(prompt="Where?", evaluate=lambda episode: 1 / 0),
        {"goal": "Where?", "checks": {"not": {"python": lambda episode: False}}},
    ]
    result = await evaluate(tasks, lambda _: "finish('Oslo')", out=tmp_path)
    assert [e.outcome for e in result.episodes] == ["passed", "failed", "unscored", "passed"]


async def test_an_environment_runs_them_whenever_it_is_asked(tmp_path):
    def has_spoken(episode):
        time.sleep(0.01)
        return bool(episode.answer)

    async with gym.make(Task(prompt="Speak.", evaluate=has_spoken), out=tmp_path) as env:
        assert not (await env.evaluate()).success
        await env.step("send_msg_to_user('Hello')")
        assert (await env.evaluate()).success
