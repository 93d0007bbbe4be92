"""The speed benchmark's rows on how much one machine holds, coordinates and compares."""

import hashlib
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from green_service.store.folder import RunFolder
from tests.long.benchmarks.leaderboard import copied
from tests.long.benchmarks.report import usage_of
from tests.long.benchmarks.rig import IN_FLIGHT, memory_samples, module_serving, warm_green
from tests.long.benchmarks.solver import TASKS
from tests.support.processes import ROOT, result_of, webassay

COMPARED_EPISODES = 100_000


def verdicts(result):
    return [(e["outcome"], e["details"]["action_history"]) for e in result["episodes"]]


def in_flight(runs):
    """100 episodes in flight, with an agent that takes 5 s and the verdicts of 4 in flight"""
    seeds = IN_FLIGHT // len(TASKS)
    with warm_green() as green, module_serving("solver", 5, IN_FLIGHT) as slow:
        calm = green.assess(seeds=seeds, concurrency=4)
        assert calm["score"] == IN_FLIGHT
        for _ in range(runs):
            with memory_samples(green.server, slow) as samples:
                crowded = green.assess(slow, seeds=seeds, concurrency=IN_FLIGHT)
            assert verdicts(crowded) == verdicts(calm)
            yield {"most MB in all processes (PSS)": max(samples)}


def coordination(runs):
    """Steps a second through one green, with stand-ins for the browsers and 256 in flight"""
    for _ in range(runs):
        done = webassay("-m", "tests.long.benchmarks.scale", command=[sys.executable], cwd=ROOT)
        assert done.returncode == 0, done.stderr
        yield json.loads(done.stdout)


def seconds_to_hash(*folders):
    """The CPU time that it takes only to read and hash every episode's files."""
    began = time.process_time()
    for folder in folders:
        for parent, _, names in os.walk(folder / "episodes"):
            for name in names:
                with open(f"{parent}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                    hashlib.sha256(file.read())
    return time.process_time() - began


def comparison(runs):
    """`webassay compare` on two runs of 50,000 episodes each"""
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        folders = []
        for agent in ("baseline", "noop"):
            options = ["--agent", agent, "--max-steps", 3, "--out", home]
            real = RunFolder.open(home / result_of("run", *TASKS, *options)["run_id"])
            folders.append(copied(real, home / agent, COMPARED_EPISODES // 2))
        for _ in range(runs):
            usage = usage_of("compare", *folders)
            yield {
                "seconds of CPU": usage.ru_utime + usage.ru_stime,
                "most MB": usage.ru_maxrss / 1024,
                "seconds of CPU to read and hash the files, and no more": seconds_to_hash(*folders),
            }
