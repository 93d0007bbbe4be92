"""Whatever an agent does, the run ends and the blame is right."""

import time

import pytest

from tests.support.agents import card, click_the_button, message, scripted_agent, task
from tests.support.callers import request_for, result_in, said, send
from tests.support.http import DROP, Response, http_server
from tests.support.processes import result_of, webassay

CLICK = "miniwob.click-test"


def assess(green, agent, **config):
    return result_in(send(green, request_for(agent, **{"tasks": CLICK} | config)))


def endings(result):
    return [(episode["outcome"], episode["stop_reason"]) for episode in result["episodes"]]


def in_turn(*behaviours):
    """Each behaviour answers one step, and after them the agent clicks the button."""
    waiting = list(behaviours)

    def behave(step):
        behaviour = waiting.pop(0) if waiting else click_the_button
        return behaviour(step) if callable(behaviour) else behaviour

    return behave


def test_errors_stay_in_the_denominator(green):
    with scripted_agent(in_turn("finish()", Response("Oops", 500))) as agent:
        result = assess(green, agent, seeds=10)
    assert (result["score"], result["max_score"], result["pass_rate"]) == (8, 10, 80)
    assert (result["outcomes"]["failed"], result["outcomes"]["agent_error"]) == (1, 1)
    assert {episode["attempts"] for episode in result["episodes"]} == {1}


def test_rubbish_costs_its_own_episode_only(green):
    rubbish = [
        Response("<html>"),
        Response({"jsonrpc": "2.0", "id": 1, "result": 5}),
        Response({"jsonrpc": "2.0", "id": 1, "error": {"code": -32603, "message": "\ud800"}}),
        Response("[" * 100_000),
        Response(b"x" * 1_000_000 for _ in range(25)),
        Response(b"\x1f\x8b", headers={"Content-Encoding": "gzip"}),
        Response(status=307, headers={"Location": "file:///etc/hostname"}),
        task("failed", said="Out of ideas."),
    ]
    with scripted_agent(in_turn(*rubbish, "Hm.", message(), "click(")) as agent:
        result = assess(green, agent, seeds=len(rubbish) + 2, concurrency=1)
    assert endings(result) == [
        *[("agent_error", "agent_failed")] * len(rubbish),
        ("agent_error", "unusable_replies"),
        ("passed", "task_done"),
    ]
    assert "over 20000000 bytes" in result["episodes"][4]["error"]
    assert "Out of ideas." in result["episodes"][7]["error"]


def test_a_slow_agent_is_waited_for(green):
    with scripted_agent(lambda step: time.sleep(8) or click_the_button(step)) as agent:
        assert assess(green, agent)["score"] == 1


def test_the_deadline_is_for_the_whole_reply(green):
    def drip():
        while not agent.closing.wait(0.2):
            yield b" "

    def on_other(method, params):
        asked.append(method)
        return task("working")

    asked = []
    behave = in_turn(lambda _: agent.closing.wait() and "", Response(drip()), task("working"))
    with scripted_agent(behave, on_other=on_other) as agent:
        result = assess(green, agent, seeds=3, step_timeout=3)
    assert endings(result) == [("agent_error", "agent_timeout")] * 3
    assert (asked[0], asked[-1]) == ("tasks/get", "tasks/cancel")


def test_an_episode_has_a_deadline_of_its_own(green):
    with scripted_agent(lambda _: "noop(1000)") as agent:
        result = assess(green, agent, max_steps=1000, episode_timeout=6)
    assert endings(result) == [("agent_error", "episode_timeout")]


def test_a_busy_or_briefly_unreachable_agent_gets_the_same_message_again(green):
    obstacles = [
        Response(status=429, headers={"Retry-After": "1"}),
        Response(status=503),
        DROP,
        Response(status=502),
    ]
    with scripted_agent(in_turn(*obstacles)) as agent:
        [episode] = assess(green, agent)["episodes"]
    assert (episode["outcome"], episode["steps"], episode["attempts"]) == ("passed", 1, 1)
    assert len(agent.steps) == 5 and len({step.message["messageId"] for step in agent.steps}) == 1


def test_an_agent_cannot_earn_a_retry_by_dropping_one_step(green):
    with scripted_agent(lambda _: DROP) as agent:
        assert endings(assess(green, agent, step_timeout=1)) == [("agent_error", "agent_timeout")]


def test_an_agent_that_is_gone_stops_the_run_resumably(green):
    def card_until_gone(url):
        return DROP if len(agent.steps) > 2 else card(url)

    with scripted_agent(
        in_turn(*[click_the_button] * 2, *[DROP] * 999), card=card_until_gone
    ) as agent:
        stopped = send(
            green, request_for(agent, tasks=CLICK, seeds=4, concurrency=1, step_timeout=4)
        )
    result = result_in(stopped)
    assert stopped["status"]["state"] == "failed"
    assert "is gone" in said(stopped) and f"webassay resume {result['run_id']}" in said(stopped)
    assert [outcome for outcome, _ in endings(result)] == [
        "passed",
        "passed",
        "canceled",
        "canceled",
    ]

    run = green.folder / "results" / result["run_id"]
    with scripted_agent(card=lambda url: card(url, name="Another")) as impostor:
        assert "cannot mix" in webassay("resume", run, "--agent", impostor.url).stderr
    with scripted_agent() as moved:
        assert result_of("resume", run, "--agent", moved.url)["score"] == 4
    assert len(moved.steps) == 2


def test_a_card_in_snake_case_is_read_and_a_broken_one_is_explained(green):
    def snake_case(url):
        return {
            "name": "S",
            "url": url,
            "protocol_version": "1.0.0",
            "preferred_transport": "JSONRPC",
            "skills": None,
        }

    with scripted_agent(card=snake_case) as agent:
        assert assess(green, agent)["score"] == 1
    for served, reason in [
        ({"name": "S"}, "no 'url'"),
        (card("http://localhost", skills="none"), "skills"),
        (card("http://localhost", preferredTransport="GRPC"), "neither JSONRPC"),
        ("<html>", "not JSON"),
        (Response(status=404), "Is it an A2A server?"),
    ]:
        with http_server(lambda _, served=served: served) as server:
            assert reason in said(send(green, request_for(server)))


def test_an_agent_at_a_path_is_called_there_whatever_its_card_says(green):
    with scripted_agent(card=lambda _: card("http://0.0.0.0:9009/")) as agent:
        assert assess(green, f"{agent.url}/purple/")["score"] == 1
    assert [request.path for request in agent.requests] == [
        "/purple/.well-known/agent-card.json",
        "/purple/",
    ]


@pytest.mark.sweep
def test_the_doctor_plays_a_step_and_explains_a_bad_reply():
    with scripted_agent(in_turn(click_the_button, "I would click(13), maybe.")) as agent:
        well, unwell = (webassay("doctor", "--agent", agent.url) for _ in range(2))
    assert well.returncode == 0 and "click('13')" in well.stdout and "A2A 0.3" in well.stdout
    assert (
        unwell.returncode == 1 and "holds no action" in unwell.stdout and "maybe" in unwell.stdout
    )


def test_a_dead_route_or_a_refused_token_stops_the_run_at_once(green):
    for status, cure in ((403, "agent_token"), (404, "Its card sends callers to")):
        with scripted_agent(lambda _, status=status: Response(status=status)) as agent:
            result = assess(green, agent, seeds=3, concurrency=1)
        assert (result["state"], result["outcomes"]["canceled"]) == ("stopped", 3)
        assert cure in result["reason"]


def test_an_agent_with_one_task_may_repeat_its_action(green):
    with scripted_agent(lambda _: task("input-required", artifact=["noop(0)"])) as agent:
        assert endings(assess(green, agent, max_steps=4)) == [("failed", "step_limit")]


def test_absurd_usage_cannot_break_the_totals(green):
    with scripted_agent(
        lambda _: message({"action": "noop(0)", "usage": {"cost_usd": 9e9}})
    ) as agent:
        assert assess(green, agent, max_steps=2)["usage"]["cost_usd"] == 18e9
