"""Green and white on an address that strangers can reach."""

import json

import httpx
import pytest

from tests.support.agents import card, click_the_button, scripted_agent
from tests.support.callers import (
    ended,
    get,
    request_for,
    result_in,
    rpc,
    rpc_body,
    said,
    send,
    sending,
)
from tests.support.http import Response, http_server
from tests.support.processes import eventually, refusal, result_of, serving

CLICK = "miniwob.click-test"
AUTHORIZED = {"Authorization": "Bearer open-sesame"}


def listed(server, **headers):
    return rpc(server, "ListTasks", {}, headers={"A2A-Version": "1.0"} | headers)["result"]["tasks"]


@pytest.mark.parametrize("path", ["/", "/message:send", "/v1/message:send"])
def test_a_huge_or_deep_request_is_refused(green, baseline, path):
    for server, size in ((green, 1_000_001), (baseline, 10_000_001)):
        for body in (b" " * size, iter([b" " * size])):  # with a stated length, and without
            assert httpx.post(server.url + path, content=body, timeout=60).status_code == 413
        deep = httpx.post(server.url + path, content='{"a":' * 40, timeout=60)
        assert (deep.status_code, "32 levels" in deep.text) == (400, True)


def test_an_anonymous_caller_lists_nobodys_tasks(green):
    task = send(green, "Hello")
    assert get(green, task)["id"] == task["id"]
    assert listed(green) == []


def test_tokens_guard_both_services_and_stay_out_of_every_record(tmp_path):
    with (
        serving("green", "--out", tmp_path, env={"WEBASSAY_TOKEN": "open-sesame"}) as green,
        serving("white", "--token", "whites-own-token") as white,
    ):
        for server in (green, white):
            declared = httpx.get(f"{server.url}/.well-known/agent-card.json").json()
            assert declared["securitySchemes"]["bearer"]["scheme"] == "bearer"
            assert declared["security"] == [{"bearer": []}]
            assert httpx.get(f"{server.url}/health").status_code == 200
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                body = rpc_body("message/send", sending("Hello"))
                assert httpx.post(server.url, json=body, headers=headers).status_code == 401

        without = send(green, request_for(white, tasks=CLICK, seeds=3), headers=AUTHORIZED)
        assert without["status"]["state"] == "failed" and "agent_token" in said(without)
        request = request_for(white, tasks=CLICK, agent_token="whites-own-token")
        task = send(green, request, headers=AUTHORIZED)
        assert result_in(task)["score"] == 1 and len(listed(green, **AUTHORIZED)) == 2
        by_command = result_of(
            "run",
            CLICK,
            "--agent",
            white.url,
            "--out",
            tmp_path,
            env={"WEBASSAY_AGENT_TOKEN": "whites-own-token"},
        )
        assert by_command["score"] == 1
        stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
        assert "whites-own-token" not in f"{json.dumps(task)}{green.log}{white.log}{stored}"


def test_a_token_goes_to_no_other_server(green):
    with scripted_agent() as other:

        def redirect(request):
            return Response(status=307, headers={"Location": other.url + request.path})

        with http_server(redirect) as named:
            assert (
                result_in(send(green, request_for(named, tasks=CLICK, agent_token="for-named")))[
                    "score"
                ]
                == 1
            )
    assert {request.headers["Authorization"] for request in named.requests} == {"Bearer for-named"}
    assert {request.headers["Authorization"] for request in other.requests} == {None}


def test_no_redirect_or_card_leads_round_the_allow_list():
    def redirect(request):
        return Response(status=307, headers={"Location": outside.url + request.path})

    with (
        scripted_agent() as outside,
        scripted_agent() as inside,
        http_server(redirect) as redirecting,
        scripted_agent(
            card=lambda _: card(outside.url.replace("127.0.0.1", "2130706433"))
        ) as pointing,
    ):
        allowed = ",".join(server.url for server in (inside, redirecting, pointing))
        with serving("green", "--allow-agent", allowed, "--agent-token", "operators") as green:
            assert result_in(send(green, request_for(inside, tasks=CLICK)))["score"] == 1
            for server in (outside, redirecting, pointing):
                assert "operator allows" in json.dumps(
                    send(green, request_for(server, tasks=CLICK))
                )
    assert outside.requests == []
    assert inside.steps[0].request.headers["Authorization"] == "Bearer operators"
    assert "needs --allow-agent" in refusal("green", "--port", 0, "--agent-token", "operators")


@pytest.mark.sweep
def test_a_full_server_refuses_at_once_and_a_queued_assessment_gets_its_turn():
    limits = ["--max-running", 1, "--max-queued", 2, "--max-episodes", 5, "--max-concurrency", 2]
    with (
        serving("green", *limits) as green,
        scripted_agent(lambda _: silent.closing.wait() and "") as silent,
        scripted_agent(click_the_button) as agent,
    ):
        assert "limit is 5" in said(send(green, request_for(agent, tasks=CLICK, seeds=6)))
        running = send(green, request_for(silent, tasks=CLICK), blocking=False)
        eventually(lambda: silent.steps)
        request = request_for(agent, tasks=CLICK, concurrency=9)
        queued = [send(green, request, blocking=False) for _ in range(2)]
        eventually(lambda: all("Queued" in said(get(green, task)) for task in queued))
        assert "server is full" in said(send(green, request))
        for task in (queued[0], running):
            assert (
                rpc(green, "tasks/cancel", {"id": task["id"]})["result"]["status"]["state"]
                == "canceled"
            )
        result = result_in(eventually(lambda: ended(green, queued[1])))
    assert (result["score"], len(agent.steps)) == (1, 1)
    assert result["warnings"] == ["Lowered concurrency to 2, this server's limit."]


def test_errors_give_away_no_exception_text_and_log_no_token(green):
    broken = {"role": "user", "parts": [{"kind": "data", "data": {"agent_token": "hunter2"}}]}
    refused = rpc(green, "message/send", {"message": broken})
    assert refused["error"]["code"] == -32602 and "hunter2" not in f"{refused}{green.log}"
    failed = rpc(green, "tasks/get", {"id": "x", "historyLength": 10**30})["error"]
    assert failed == {"code": -32603, "message": "Internal error. The server's log has more."}


def test_a_message_cannot_ride_on_a_running_task(green):
    with scripted_agent(lambda _: agent.closing.wait() and "") as agent:
        running = send(green, request_for(agent, tasks=CLICK), blocking=False)
        second = sending(request_for(agent, tasks=CLICK))
        second["message"]["taskId"] = running["id"]
        assert "Leave out taskId" in rpc(green, "message/send", second)["error"]["message"]
        rpc(green, "tasks/cancel", {"id": running["id"]})
