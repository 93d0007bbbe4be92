import json
import threading

import httpx
import pytest

from tests.support.agents import click_the_button, scripted_agent
from tests.support.callers import (
    ended,
    events,
    get,
    request_for,
    result_in,
    rpc,
    rpc_body,
    said,
    send,
    stream,
)
from tests.support.processes import eventually, free_port, refusal, serving

CLICK = "miniwob.click-test"


def test_the_card_and_health_need_no_browser():
    with (
        serving("green", env={"WEBASSAY_BROWSER": "/no/such/browser"}) as green,
        scripted_agent() as agent,
    ):
        card = httpx.get(f"{green.url}/.well-known/agent-card.json").json()
        assert (card["url"], card["capabilities"]["streaming"]) == (green.url, True)
        assert card["skills"] and card["version"] and card["defaultInputModes"]
        assert httpx.get(f"{green.url}/health").json() == {"status": "healthy"}
        assert len(green.family()) == 1
        assert "WEBASSAY_BROWSER" in said(send(green, request_for(agent)))


def test_progress_streams_and_the_result_follows_the_contract(green, baseline):
    request = request_for(baseline, tasks=[CLICK, "miniwob.enter-text"], seeds=2, max_step=3)
    *updates, artifact, last = stream(green, request)
    notes = [said(update) for update in updates]
    assert [note[:3] for note in notes if "passed so far" in note] == ["1/4", "2/4", "3/4", "4/4"]
    assert (last["status"]["state"], last["final"]) == ("completed", True)

    prose, machine = (part["text"] for part in artifact["artifact"]["parts"])
    result = json.loads(machine)
    assert "passed 4 of 4" in prose and "no model" in prose
    assert result["warnings"][0] in notes and "Did you mean 'max_steps'?" in result["warnings"][0]
    assert {
        "schema_version": 1,
        "score": 4,
        "max_score": 4,
        "pass_rate": 100.0,
        "strict_pass_rate": 100.0,
        "pass_rate_ci95": [34.2, 100.0],
        "outcomes": {
            "passed": 4,
            "failed": 0,
            "agent_error": 0,
            "environment_error": 0,
            "unscored": 0,
            "canceled": 0,
        },
    }.items() <= result.items()
    assert {
        "task_name": CLICK,
        "seed": 0,
        "repeat": 0,
        "outcome": "passed",
        "stop_reason": "task_done",
        "success": True,
        "strict_success": True,
        "reward": 1.0,
        "steps": 1,
        "max_steps": 10,
        "model": "no model (baseline)",
    }.items() <= result["episodes"][0].items()
    assert (
        json.loads((green.folder / "results" / result["run_id"] / "result.json").read_text())
        == result
    )


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        ("Hello", "not an assessment request"),
        ('{"participants": {', "not valid JSON"),
        ({"config": {}}, "no participants"),
        (request_for("http://127.0.0.1:9", tasks="miniwob.click-tset"), "'miniwob.click-test'?"),
        (request_for("http://127.0.0.1:9", tasks="\ud800"), "tasks"),
    ],
)
def test_a_bad_request_is_rejected_with_an_example(green, request_, reason):
    task = send(green, request_)
    assert task["status"]["state"] == "rejected"
    assert reason in said(task) and '{"participants": {"agent"' in said(task)


def test_an_unreachable_agent_is_rejected_before_any_episode(green):
    task = send(green, request_for(url := f"http://127.0.0.1:{free_port()}"))
    assert task["status"]["state"] == "rejected"
    assert f"Cannot reach the agent at {url}" in said(task)


def test_a_port_in_use_is_named(green):
    port = green.url.rpartition(":")[2]
    for service in ("green", "white"):
        assert f"Port {port} is in use" in refusal(service, "--port", port)


def test_cancel_stops_a_silent_agents_run_and_keeps_what_finished(green):
    def answer_twice(step):
        return click_the_button(step) if len(agent.steps) <= 2 else agent.closing.wait() and ""

    with scripted_agent(answer_twice) as agent:
        task = send(green, request_for(agent, tasks=CLICK, seeds=20, concurrency=1), blocking=False)
        eventually(lambda: len(agent.steps) == 3)
        canceled = rpc(green, "tasks/cancel", {"id": task["id"]})["result"]
        assert canceled["status"]["state"] == "canceled"
        assert (
            "cannot be canceled"
            in rpc(green, "tasks/cancel", {"id": task["id"]})["error"]["message"]
        )
        result = result_in(get(green, task))
        assert (result["score"], result["max_score"], result["outcomes"]["canceled"]) == (2, 20, 18)
        with scripted_agent() as other:  # By the time this has run, a straggler would have called.
            assert result_in(send(green, request_for(other, tasks=CLICK)))["score"] == 1
        assert len(agent.steps) == 3


def test_a_dropped_stream_loses_nothing(green):
    resubscribed = threading.Event()

    def pause_after_two(step):
        if len(agent.steps) > 2:
            resubscribed.wait(120)
        return click_the_button(step)

    with scripted_agent(pause_after_two) as agent:
        first = stream(green, request_for(agent, tasks=CLICK, seeds=6, concurrency=1))
        task = next(first)
        next(update for update in first if said(update).startswith("2/6"))
        first.close()
        again = events(green.url, rpc_body("tasks/resubscribe", {"id": task["id"]}))
        assert said(next(again)["result"]).startswith("2/6")
        resubscribed.set()
        assert list(again)[-1]["result"]["status"]["state"] == "completed"
        assert result_in(get(green, task))["score"] == 6


def test_four_assessments_overlap_while_the_card_answers(green):
    everyone = threading.Barrier(5, timeout=120)

    def wait_for_the_others(step):
        everyone.wait()
        return click_the_button(step)

    with scripted_agent(wait_for_the_others) as agent:
        tasks = [send(green, request_for(agent, tasks=CLICK), blocking=False) for _ in range(4)]
        eventually(lambda: everyone.n_waiting == 4)
        assert httpx.get(f"{green.url}/.well-known/agent-card.json").status_code == 200
        everyone.wait()
        assert [result_in(eventually(lambda t=t: ended(green, t)))["score"] for t in tasks] == [
            1
        ] * 4
