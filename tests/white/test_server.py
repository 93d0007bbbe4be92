import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.support.model_server import Answer, Failure, model_server
from tests.white.calling import WHITE, environment, reply_in, rpc, send, white, wishes
from webassay.serving.agent import MAX_CONTEXTS
from webassay.wire import STOP_RUN_KEY

STEP = {"goal": "Click the button.", "axtree_txt": "[12] button 'Go'", "actions": ["click"]}
KEY = "sk-test-Zq81hGv0LmPw77Xy"


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    empty = dict.fromkeys(["OPENAI_API_KEY", "WEBASSAY_MODEL_NAME", "WEBASSAY_TEMPERATURE"], "")
    with white(folder, "--a2a-server", PYTHONPROFILEIMPORTTIME="1", **empty) as http:
        yield http, folder / "stderr.txt"


@pytest.fixture(scope="module")
def modelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    with model_server() as server:
        variables = {"OPENAI_BASE_URL": server.base_url, "WEBASSAY_TEMPERATURE": "0.5"}
        with white(folder, "--model_name", "gpt-4o", OPENAI_API_KEY=KEY, **variables) as http:
            yield http, server, folder / "stderr.txt"


def test_with_no_model_the_baseline_plays_and_says_so(baseline):
    http, log = baseline
    assert reply_in(send(http, STEP))["usage"]["model"] == "no model (baseline)"
    assert wishes(http)["model"] == "no model (baseline)"
    assert "No model is configured" in log.read_text()


def test_the_baseline_imports_neither_openai_nor_browsergym(baseline):
    imported = {line.split("|")[-1].strip() for line in baseline[1].read_text().splitlines()}
    assert "uvicorn" in imported
    assert not imported & {"openai", "browsergym"}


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


def test_the_oldest_context_is_forgotten(baseline):
    http, _ = baseline
    actions = [reply_in(send(http, STEP, "oldest"))["action"] for _ in range(2)]
    for _ in range(MAX_CONTEXTS):
        send(http, STEP)
    actions.append(reply_in(send(http, STEP, "oldest"))["action"])
    assert actions == ["click('12')", "finish()", "click('12')"]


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
    while not server.requests:
        time.sleep(0.01)
    assert rpc(http, method, {"id": task["id"]})["status"]["state"] == state
    assert reply_in(send(http, STEP, method))["action"] == "click('12')"


def test_a_wrong_key_asks_green_to_stop_and_is_never_shown(modelled):
    http, server, log = modelled
    server.play(Failure(401, f"Incorrect API key provided: {KEY}"))
    message = send(http, STEP)["status"]["message"]
    assert message["metadata"][STOP_RUN_KEY] is True
    assert "OPENAI_API_KEY" in message["parts"][0]["text"]
    assert KEY[-4:] not in str(message) + log.read_text()


def test_noop_behind_a_token(tmp_path):
    with white(tmp_path, "--agent", "noop", WEBASSAY_TOKEN="sesame") as http:
        assert http.post("/", json={}).status_code == 401
        http.headers["Authorization"] = "Bearer sesame"
        reply = reply_in(send(http, STEP))
    assert (reply["action"], reply["usage"]["model"]) == ("noop(0)", "no model (noop)")


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        ("--model-name gpt-4o", "Set OPENAI_API_KEY"),
        ("--agent noop --agent-class a:B", "not both"),
        ("--base-url ann:hunter2@127.0.0.1/v1", "whole address"),
        ("--base-url {url} --model-name home-made --max-cost 1", "Use --max-tokens"),
        ("--base-url {url} --no-use-axtree", "Add --use-html"),
    ],
)
def test_bad_input_gets_one_line_before_serving(tmp_path, arguments, cure):
    with model_server() as server:
        command = [*WHITE, "--port", "0", *arguments.format(url=server.base_url).split()]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment(), capture_output=True, text=True, timeout=60
        )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cure in done.stderr
    assert "hunter2" not in done.stderr
