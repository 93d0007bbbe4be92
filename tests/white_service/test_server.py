import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.support.model_server import Answer, Failure, model_server
from tests.support.processes import environment, eventually, refusal
from tests.white_service.calling import reply_in, rpc, send, white, wishes
from webassay.wire import STOP_RUN_KEY

STEP = {"goal": "Click the button.", "axtree_txt": "[12] button 'Go'", "actions": ["click"]}
KEY = "sk-test-Zq81hGv0LmPw77Xy"


@pytest.fixture(scope="module")
def baseline():
    empty = dict.fromkeys(["OPENAI_API_KEY", "WEBASSAY_MODEL_NAME", "WEBASSAY_TEMPERATURE"], "")
    with white("--a2a-server", env=empty | {"PYTHONPROFILEIMPORTTIME": 1}) as running:
        yield running


@pytest.fixture(scope="module")
def modelled():
    with model_server() as server:
        env = {
            "OPENAI_API_KEY": KEY,
            "OPENAI_BASE_URL": server.base_url,
            "WEBASSAY_TEMPERATURE": 0.5,
        }
        with white("--model_name", "gpt-4o", env=env) as (http, agent):
            yield http, server, agent


def test_with_no_model_the_baseline_plays_and_says_so(baseline):
    http, agent = baseline
    assert reply_in(send(http, STEP))["usage"]["model"] == "no model (baseline)"
    assert wishes(http)["model"] == "no model (baseline)"
    assert "No model is configured" in agent.log


def test_the_baseline_imports_neither_openai_nor_browsergym(baseline):
    imported = {line.split("|")[-1].strip() for line in baseline[1].log.splitlines()}
    assert "uvicorn" in imported
    assert not imported & {"openai", "browsergym"}


def test_the_start_of_an_episode_is_logged_at_debug_only(baseline):
    step = STEP | {"episode_id": "e1"}
    send(baseline[0], step)
    assert "'e1'" not in baseline[1].log
    with white("--agent", "noop", env={"WEBASSAY_LOG": "DEBUG"}) as (http, agent):
        send(http, step, context="e1")
        send(http, step | {"step": 1}, context="e1")
        [line] = agent.log.splitlines()
    assert re.fullmatch(r"[\d-]+ [\d:,]+ DEBUG \S+: Episode 'e1' has started", line)


def test_a_servers_log_shows_our_info_lines_and_not_those_of_libraries():
    program = """
import logging
from webassay.command import show_server_log
logging.basicConfig(format="%(name)s")
show_server_log({})
for name in ("green_service.server", "httpx", "webassay.serving", "white_service"):
    logging.getLogger(name).info("Started")
"""
    log = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert log.split() == ["green_service.server", "webassay.serving", "white_service"]


def test_an_unknown_log_level_is_refused():
    assert "WEBASSAY_LOG" in refusal("white", env={"WEBASSAY_LOG": "loud"})


def test_a_1_0_caller_sends_and_gets(baseline):
    http, _ = baseline
    task = rpc(http, "GetTask", {"id": send(http, STEP)["id"]})
    assert task["status"]["state"] == "TASK_STATE_COMPLETED"
    assert reply_in(task)["action"] == "click('12')"
    assert http.get("/health").status_code == 200


def test_a_0_3_caller_sends_and_gets(baseline):
    http, _ = baseline
    message = {"messageId": "m", "role": "user", "parts": [{"kind": "data", "data": STEP}]}
    task = rpc(http, "tasks/get", {"id": rpc(http, "message/send", {"message": message})["id"]})
    assert task["status"]["state"] == "completed"
    assert reply_in(task)["action"] == "click('12')"


def test_a_message_that_is_no_step_is_rejected(baseline):
    assert send(baseline[0], {"hello": "there"})["status"]["state"] == "TASK_STATE_REJECTED"


def test_flags_and_variables_reach_the_model(modelled):
    http, server, _ = modelled
    server.play("click('12')")
    assert reply_in(send(http, STEP))["usage"]["cost_usd"] > 0
    (request,) = server.requests
    assert (request.body["model"], request.body["temperature"]) == ("gpt-4o", 0.5)
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert wishes(http) == {"model": "gpt-4o", "observe": ["axtree", "html"]}


def test_episodes_wait_for_the_model_side_by_side(modelled):
    http, server, _ = modelled
    everyone = Barrier(8, timeout=30)
    server.play(lambda _: f"click('{everyone.wait()}')")
    with ThreadPoolExecutor(8) as pool:
        actions = set(pool.map(lambda _: reply_in(send(http, STEP))["action"], range(8)))
    assert len(actions) == 8


@pytest.mark.parametrize(
    ("method", "state"), [("CancelTask", "TASK_STATE_CANCELED"), ("tasks/cancel", "canceled")]
)
def test_cancel_ends_a_step_that_waits_for_the_model(modelled, method, state):
    http, server, _ = modelled
    server.play(Answer("click('1')", delay=600), "click('12')")
    task = send(http, STEP, method, returnImmediately=True)
    eventually(lambda: server.requests)
    assert rpc(http, method, {"id": task["id"]})["status"]["state"] == state
    assert reply_in(send(http, STEP, method))["action"] == "click('12')"


def test_a_wrong_key_asks_green_to_stop_and_is_never_shown(modelled):
    http, server, agent = modelled
    server.play(Failure(401, f"Incorrect API key provided: {KEY}"))
    message = send(http, STEP)["status"]["message"]
    assert message["metadata"][STOP_RUN_KEY] is True
    assert "OPENAI_API_KEY" in message["parts"][0]["text"]
    assert KEY[-4:] not in str(message) + agent.log


def test_noop_behind_a_token():
    with white("--agent", "noop", env={"WEBASSAY_TOKEN": "sesame"}) as (http, _):
        assert http.post("/", json={}).status_code == 401
        http.headers["Authorization"] = "Bearer sesame"
        reply = reply_in(send(http, STEP))
    assert (reply["action"], reply["usage"]["model"]) == ("noop(0)", "no model (noop)")


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        ("--model-name gpt-4o", "Set OPENAI_API_KEY"),
        ("--agent noop --agent-class a:B", "only one of"),
        ("--base-url ann:hunter2@127.0.0.1/v1", "whole address"),
        ("--base-url {url} --model-name home-made --max-cost 1", "Use --max-tokens"),
        ("--base-url {url} --model-timeout soon", "model_timeout: Input should be a valid number"),
        ("--base-url {url} --no-use-axtree", "Add --use-html"),
    ],
)
def test_bad_input_gets_one_line_before_serving(arguments, cure):
    with model_server() as server:
        message = refusal("white", "--port", 0, *arguments.format(url=server.base_url).split())
    assert message.count("\n") == 1
    assert cure in message
    assert "hunter2" not in message


def test_it_ends_when_its_parent_closes_standard_input(tmp_path):
    command = [sys.executable, "-m", "white_service", "--port", "0", "--exit-with-stdin"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, env=environment(), **pipes) as process:
        try:
            assert b"listening on" in process.stdout.readline()
            process.stdin.close()
            process.wait(timeout=60)
        finally:
            process.kill()
