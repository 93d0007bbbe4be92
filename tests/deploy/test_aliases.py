"""`/sendMessage` and its kin, on both services."""

import json

import httpx
import pytest

from tests.support.agents import scripted_agent
from tests.support.callers import events, get, request_for
from tests.support.processes import eventually, serving

CLICK = "miniwob.click-test"
STEP = {"goal": "Click the button.", "axtree_txt": "[12] button 'OK'"}
PATHS = ("/sendMessage", "/sendMessageStream", "/getTask", "/cancelTask")


def body(request):
    text = request if isinstance(request, str) else json.dumps(request)
    return {"message": {"parts": [{"kind": "text", "text": text}]}, "context": {}}


def post(server, path, fields, **options):
    return httpx.post(server.url + path, content=json.dumps(fields), timeout=240, **options)


def finished(server, task):
    def ended():
        now = post(server, "/getTask", {"taskId": task["id"]}).json()["task"]
        return now["status"] not in ("submitted", "working") and now

    return eventually(ended)


def kinds(stream):
    return [event["task"]["status"] if "task" in event else event["type"] for event in stream]


@pytest.fixture(params=["green", "baseline"])
def service(request):
    return request.getfixturevalue(request.param)


def test_green_takes_a_request_and_gives_its_result_later(green, baseline):
    request = request_for(baseline, task_name=CLICK, max_steps=5)
    task = post(green, "/sendMessage", body(request)).json()["task"]
    assert task["status"] == "submitted"
    done = finished(green, task)
    [artifact] = done["artifacts"]
    assert (done["status"], artifact["name"]) == ("completed", "assessment_results")
    assert artifact["mimeType"] == "application/json"
    expected = {"task_name": CLICK, "success": True, "reward": 1.0, "steps": 1, "max_steps": 5}
    assert expected.items() <= artifact["data"].items()
    assert {"model", "details", "score"} <= artifact["data"].keys()
    assert get(green, task)["status"]["state"] == "completed"
    assert post(green, "/cancelTask", {"taskId": task["id"]}).json()["task"] == done


def test_greens_stream_is_the_task_twice_then_logs_the_artifact_and_the_task(green, baseline):
    request = request_for(baseline, tasks=CLICK, seeds=2, misspelt=1)
    stream = list(events(f"{green.url}/sendMessageStream", body(request)))
    assert kinds(stream) == ["submitted", "working", *["log"] * 4, "artifact", "completed"]
    assert "misspelt" in stream[2]["message"] and stream[5]["message"].startswith("2/2")
    assert stream[-1]["task"]["artifacts"] == [stream[-2]["artifact"]]
    assert stream[-2]["artifact"]["data"]["score"] == 2


def test_cancel_stops_the_run(green):
    with scripted_agent(lambda _: agent.closing.wait() and "") as agent:
        task = post(green, "/sendMessage", body(request_for(agent, tasks=CLICK))).json()["task"]
        eventually(lambda: agent.steps)
        canceled = post(green, "/cancelTask", {"taskId": task["id"]}).json()["task"]
    assert (canceled["id"], canceled["status"]) == (task["id"], "cancelled")
    assert get(green, task)["status"]["state"] == "canceled"


@pytest.mark.parametrize("fields", [body(STEP), {"message": {"parts": [{"data": STEP}]}}])
def test_white_answers_a_step(baseline, fields):
    done = finished(baseline, post(baseline, "/sendMessage", fields).json()["task"])
    assert done["artifacts"][0]["data"]["action"] == "click('12')"
    stream = list(events(f"{baseline.url}/sendMessageStream", fields))
    assert kinds(stream) == ["submitted", "working", "artifact", "completed"]


def test_a_message_that_means_nothing_is_rejected_with_a_reason(service):
    task = finished(service, post(service, "/sendMessage", body("Hello \ud800")).json()["task"])
    *_, last = events(f"{service.url}/sendMessageStream", body("Hello"))
    for ended in (task, last["task"]):
        assert ended["status"] == "rejected" and '{"' in ended["message"]


def test_an_unknown_task_is_404(service):
    for path in ("/getTask", "/cancelTask"):
        response = post(service, path, {"taskId": "no-such-task"})
        assert (response.status_code, list(response.json())) == (404, ["error"])


def test_a_malformed_body_is_400(service):
    parts = [[], "text", [5], [{"text": 5}], [{"text": None}], [{"kind": "file"}]]
    bodies = [b"", b"{", b"\xff", b"[]", b"{}", b'{"taskId": 5}', b'{"taskId": "\\ud800"}']
    bodies += [json.dumps({"message": {"parts": given}}) for given in parts]
    bodies += [json.dumps({"message": {"parts": [{"text": "Hello"}], "contextId": 5}})]
    with httpx.Client(base_url=service.url, timeout=60) as http:
        for path in PATHS:
            for content in bodies:
                response = http.post(path, content=content)
                assert response.status_code == 400, (path, content)
                assert response.json()["error"]
    assert "Traceback" not in service.log


@pytest.mark.parametrize(("name", "limit"), [("green", 1_000_000), ("white", 10_000_000)])
def test_the_token_and_the_limits_cover_the_aliases(name, limit):
    fields = body("Hello") | {"taskId": "no-such-task"}
    deep = "[" * 500 + "]" * 500
    with (
        serving(name, env={"WEBASSAY_TOKEN": "right"}) as server,
        httpx.Client(base_url=server.url, timeout=60) as http,
    ):

        def status(path, token, **content):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            return http.post(path, headers=headers, **content).status_code

        for path in PATHS:
            assert status(path, None, json=fields) == status(path, "wrong", json=fields) == 401
            assert status(path, "right", json=fields) == (200 if "send" in path else 404)
            assert status(path, "right", json=fields | {"more": "x" * limit}) == 413
            nested = http.post(path, content=deep, headers={"Authorization": "Bearer right"})
            assert (nested.status_code, "nests" in nested.text) == (400, True)
