"""Browsers and workers that are killed or freeze cost no episode its score, and leave nothing."""

import signal
import threading

import psutil
import pytest

from tests.support.agents import click_the_button, scripted_agent
from tests.support.callers import request_for, result_in, send
from tests.support.processes import alive, eventually, serving, started

CLICK = "miniwob.click-test"
PARTS = {
    "worker": "workers.host",
    "driver": "run-driver",
    "browser": "--remote-debugging-pipe",
    "page": "--type=renderer",
}


@pytest.fixture(scope="module")
def own_green():
    with serving("green") as server:
        yield server


def processes(server, part):
    found = server.members(PARTS[part])
    return [p for p in found if part != "browser" or "--type=" not in " ".join(p.cmdline())]


@pytest.mark.parametrize(
    ("part", "how"),
    [
        ("worker", signal.SIGKILL),
        pytest.param("driver", signal.SIGKILL, marks=pytest.mark.sweep),
        pytest.param(
            "browser", signal.SIGKILL, marks=pytest.mark.sweep
        ),  # The soak kills browsers too.
        ("page", signal.SIGKILL),
        pytest.param("worker", signal.SIGSTOP, marks=pytest.mark.sweep),
    ],
)
def test_each_episode_in_a_dead_worker_is_retried(own_green, part, how):
    victims = []

    def strike():
        victims.extend(processes(own_green, part))
        for victim in victims:
            victim.send_signal(how)
        if how == signal.SIGKILL:
            eventually(lambda: not alive(victims))

    both_waiting = threading.Barrier(2, strike, timeout=120)

    def behave(step):
        if not victims:
            both_waiting.wait()
        return click_the_button(step)

    with scripted_agent(behave) as agent:
        limit = 8 if how == signal.SIGSTOP else 60
        request = request_for(agent, tasks=CLICK, seeds=2, concurrency=2, browser_timeout=limit)
        result = result_in(send(own_green, request))
    assert victims and not alive(victims)
    assert [(e["outcome"], e["attempts"] > 1) for e in result["episodes"]] == [("passed", True)] * 2


@pytest.mark.sweep
def test_no_browser_outlives_owners_that_are_all_killed_at_once(tmp_path):
    with (
        scripted_agent(lambda _: agent.closing.wait() and "") as agent,
        started("run", CLICK, "--agent", agent.url) as run,
    ):
        eventually(lambda: agent.steps)
        family = run.family()
        owners = [
            psutil.Process(run.process.pid),
            *processes(run, "worker"),
            *processes(run, "driver"),
        ]
        for how in (signal.SIGSTOP, signal.SIGKILL):
            for owner in owners:
                owner.send_signal(how)
        assert len(family) > len(owners)
        eventually(lambda: not alive(family))
