"""Many episodes while everything goes wrong. `make soak` plays 500, and CI a few."""

import json
import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress
from zlib import crc32

import httpx
import psutil
import pytest

from tests.support.agents import scripted_agent
from tests.support.callers import request_for, send
from tests.support.http import DROP, Response
from tests.support.processes import alive, eventually, result_of, serving, started

EPISODES = int(os.environ.get("SOAK_EPISODES", 20))
EPISODES_BETWEEN_KILLS = max(6, EPISODES // 20)
TASKS = [
    "miniwob.click-button",
    "miniwob.enter-text",
    "miniwob.login-user",
    "miniwob.click-link",
    "miniwob.click-checkboxes",
]
STEP_TIMEOUT = 6
HEAVY_TASK = {
    "id": "heavy",
    "goal": 'Click on the "Go" button.',
    "setup": [
        {
            "load_html_content": "<button onclick='this.id = \"gone\"'>Go</button>"
            + "<p><b>Row</b>" * 10_000
        }
    ],
    "checks": {"element_exists": "#gone"},
    "max_steps": 1,
}
FAULTS = {0: "hang", 1: "HTTP 500", 2: "rubbish"}


def fault_for(goal):
    """By the problem, so that a retry of an episode meets the same agent."""
    return FAULTS.get(crc32(goal.encode()) % 15)


def verdict(episode):
    return episode["outcome"], episode["reward"], episode["details"]["action_history"]


class Storm:
    def __init__(self, out):
        self.out, self.seen, self.kills = out, set(), Counter()
        self.random, self.pauses = random.Random(0), 0

    def finished(self):
        return {
            path: path.stat().st_mtime_ns
            for path in self.out.glob("*/episodes/*-miniwob.*/*/end.json")
        }

    def scored(self):
        return len({path.parents[1] for path in self.finished()})

    def pause(self, owner):
        """Suspends green for longer than a reply may take: by turns alone, and with its browsers."""
        paused = owner.family() if self.pauses % 2 else owner.family()[:1]
        self.pauses += 1
        for how, seconds in ((signal.SIGSTOP, STEP_TIMEOUT + 2), (signal.SIGCONT, 0)):
            for process in paused:
                with suppress(psutil.Error):
                    process.send_signal(how)
            time.sleep(seconds)

    def rage(self, owner, until):
        """Every few episodes, it kills a worker or a browser, and pauses the run."""
        next_pause = self.scored() + 1
        next_kill = self.scored() + EPISODES_BETWEEN_KILLS // 2
        while owner.process.poll() is None and (scored := self.scored()) < until:
            with suppress(psutil.Error):
                self.seen.update(owner.family())
                part = ("workers.host", "--remote-debugging-pipe")[self.kills.total() % 2]
                targets = [p for p in owner.members(part) if "--type=" not in " ".join(p.cmdline())]
                if scored >= next_kill and targets:
                    self.random.choice(targets).send_signal(signal.SIGKILL)
                    self.kills[part] += 1
                    next_kill = self.scored() + EPISODES_BETWEEN_KILLS
                elif scored >= next_pause:
                    self.pause(owner)
                    next_pause = self.scored() + 2 * EPISODES_BETWEEN_KILLS
            time.sleep(0.2)
        owner.process.kill()


@pytest.mark.slow
@pytest.mark.sweep
@pytest.mark.timeout(400 + 4 * EPISODES)
def test_every_episode_is_scored_once_and_as_in_a_calm_run(baseline, tmp_path):
    def unreliable_baseline(step):
        match fault_for(step["goal"]):
            case "hang":
                return agent.closing.wait() and ""
            case "HTTP 500":
                return Response(status=500)
            case "rubbish":
                return "\0 ``` {[(" * 1000
        if hiccups.random() < 0.05:
            return hiccups.choice([DROP, Response(status=503)])
        return Response(relay.post(baseline.url, content=step.request.body).json())

    config = {"tasks": TASKS, "seeds": EPISODES // len(TASKS)}
    calm = result_of(
        "run", *TASKS, "--seeds", config["seeds"], "--agent", baseline.url, timeout=None
    )
    out, heavy_file = tmp_path / "out", tmp_path / "heavy.json"
    heavy_file.write_text(json.dumps([HEAVY_TASK]))
    storm, hiccups, began = Storm(out), random.Random(0), time.monotonic()
    with scripted_agent(unreliable_baseline) as agent, httpx.Client(timeout=60) as relay:
        with serving("green", "--out", out, "--tasks", heavy_file) as green:
            limits = {"step_timeout": STEP_TIMEOUT, "episode_timeout": 15, "browser_timeout": 15}
            send(green, request_for(agent, **config, **limits), blocking=False)
            [run] = eventually(lambda: list(out.glob("[!.]*")))
            # A second assessment keeps a heavy page in the same workers.
            heavy = request_for(baseline, tasks="heavy", seeds=1000, concurrency=1, **limits)
            send(green, heavy, blocking=False)
            storm.rage(green, until=EPISODES // 3)
        kept = storm.finished()
        with started("resume", run) as resuming:
            storm.rage(resuming, until=EPISODES * 2 // 3)
        kept |= storm.finished()
        with started("resume", run) as resuming:
            storm.rage(resuming, until=float("inf"))
            assert resuming.process.returncode == 0, resuming.log
    result = json.loads((run / "result.json").read_text())

    pairs = list(zip(calm["episodes"], result["episodes"], strict=True))
    assert len({(e["task_name"], e["seed"]) for e in result["episodes"]}) == EPISODES
    for expected, got in pairs:
        if fault_for(expected["details"]["goal"]):
            assert got["outcome"] == "agent_error", got
        else:
            assert verdict(got) == verdict(expected), got
    ends = [(path, json.loads(path.read_text())) for path in storm.finished()]
    assert set(Counter(path.parents[1] for path, end in ends if not end["retried"]).values()) == {1}
    assert kept.items() <= storm.finished().items()
    assert storm.kills.total() >= 2 and storm.pauses >= 2 and result["outcomes"]["agent_error"]
    heavy_outcomes = Counter(
        json.loads(end.with_name("grading-1.json").read_text())["outcome"]
        for end in out.glob("*/episodes/*-heavy-*/*/end.json")
        if not json.loads(end.read_text())["retried"]
    )
    assert set(heavy_outcomes) <= {"passed"} and (heavy_outcomes or EPISODES < 100)
    eventually(lambda: not alive(storm.seen))
    print(
        f"\n{EPISODES} episodes in {time.monotonic() - began:.0f} s; calm score {calm['score']}; "
        f"outcomes {result['outcomes']}; kills {dict(storm.kills)}; pauses {storm.pauses}; "
        f"heavy episodes {dict(heavy_outcomes)}; "
        f"{sum(e['attempts'] > 1 for e in result['episodes'])} episodes played again; "
        f"{len(storm.seen)} processes seen, none left"
    )
