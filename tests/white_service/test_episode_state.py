"""`serve_agent` never swaps the agent object of an episode that is still being played."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from tests.support.processes import eventually, result_of, serving
from tests.white_service.calling import reply_in, rpc, send
from webassay.wire import STOP_RUN_KEY

COUNTER = """
import asyncio, os, resource, sys
from webassay import serve_agent

class Counter:
    steps = 0

    async def act(self, observation):
        self.steps += 1
        while observation.goal == "wait" and not os.path.exists("go"):
            open("waiting", "w").close()
            await asyncio.sleep(0.02)
        return f"noop({{self.steps}})"

resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
serve_agent(Counter, port=int(sys.argv[-1]), **{options})
"""


@contextmanager
def counter(**options):
    """An agent whose action tells how many steps its object has seen."""
    command = [sys.executable, "-c", COUNTER.format(options=options)]
    limits = httpx.Limits(max_connections=None)
    with (
        serving(command=command) as server,
        httpx.Client(base_url=server.url, timeout=200, trust_env=False, limits=limits) as http,
    ):
        yield http, server


def step(http, episode, number, goal="count", **configuration):
    return send(http, {"goal": goal, "step": number}, episode, **configuration)


def reason_to_stop(task):
    message = task["status"]["message"]
    assert (task["status"]["state"], message["metadata"][STOP_RUN_KEY]) == (
        "TASK_STATE_FAILED",
        True,
    )
    return message["parts"][0]["text"]


@pytest.mark.sweep
def test_more_episodes_than_one_run_has_in_flight_all_keep_their_state():
    with counter() as (http, _):
        for number in range(2):
            actions = {reply_in(step(http, f"e{n}", number))["action"] for n in range(1100)}
            assert actions == {f"noop({number + 1})"}


def test_an_episode_that_was_dropped_for_room_stops_the_run_and_the_others_play_on():
    with counter(max_episodes=2) as (http, _):
        for episode, number in [("a", 0), ("b", 0), ("a", 1), ("c", 0)]:
            step(http, episode, number)
        for _ in range(2):  # Sending it again must not start a new object either.
            assert "holds 2 episodes at most" in reason_to_stop(step(http, "b", 1))
        assert reply_in(step(http, "a", 2))["action"] == "noop(3)"
        assert reply_in(step(http, "c", 1))["action"] == "noop(2)"


def test_an_idle_episode_is_dropped_and_one_that_is_being_answered_is_not():
    with counter(idle_seconds=3) as (http, server):
        slow = step(http, "slow", 0, "wait", returnImmediately=True)
        eventually((server.folder / "waiting").exists)
        step(http, "idle", 0)
        time.sleep(3.1)
        step(http, "new", 0)
        assert "for 3 s after its last step" in reason_to_stop(step(http, "idle", 1))
        (server.folder / "go").touch()
        eventually(lambda: "artifacts" in rpc(http, "GetTask", {"id": slow["id"]}))
        assert reply_in(step(http, "slow", 1))["action"] == "noop(2)"


def test_a_restart_is_noticed_and_a_recorded_step_can_still_be_sent_by_hand(baseline):
    recorded = {"goal": "Click.", "step": 3, "episode_id": "begun-before-the-restart"}
    with httpx.Client(base_url=baseline.url, timeout=60, trust_env=False) as http:
        assert "restarted" in reason_to_stop(send(http, recorded, recorded["episode_id"]))
        assert reply_in(send(http, recorded))["action"]


@pytest.mark.sweep
def test_a_lost_episode_is_not_counted_against_the_agent_and_is_resumed(tmp_path):
    with counter(max_episodes=1) as (_, agent):
        settings = ["--seeds", 2, "--max-steps", 20, "--concurrency", 2, "--out", tmp_path]
        stopped = result_of("run", "miniwob.click-test", "--agent", agent.url, *settings, status=1)
        resumed = result_of("resume", stopped["run_id"], "--out", tmp_path, "--concurrency", 1)
    assert (stopped["state"], stopped["outcomes"]["agent_error"]) == ("stopped", 0)
    assert "lost the state of an episode" in stopped["reason"]
    assert (resumed["state"], resumed["outcomes"]["failed"]) == ("finished", 2)


def test_more_steps_can_wait_at_once_than_the_shell_allows_open_files():
    with counter() as (http, server), ThreadPoolExecutor(300) as pool:
        tasks = [pool.submit(step, http, f"e{n}", 0, "wait") for n in range(300)]
        try:
            eventually(lambda: server.family()[0].num_fds() > 300)
        finally:
            (server.folder / "go").touch()
        assert {reply_in(task.result())["action"] for task in tasks} == {"noop(1)"}
