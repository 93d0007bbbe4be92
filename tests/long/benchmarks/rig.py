"""What the rows of the speed benchmark share: the servers, stock's processes and the measuring."""

import json
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

from tests.long.benchmarks import stock_side
from tests.long.benchmarks.memory import megabytes
from tests.long.benchmarks.solver import TASKS
from tests.support.callers import request_for, result_in, send
from tests.support.processes import ROOT, serving, started

SETTINGS = {"tree only": {"observe": ["axtree"], "screenshots": False}, "default settings": {}}
MAX_STEPS = 20
IN_FLIGHT = 100


@contextmanager
def module_serving(name, *arguments):
    """One of this folder's modules, which prints its address and then serves."""
    module = f"tests.long.benchmarks.{name}"
    with started("-m", module, *arguments, command=[sys.executable], cwd=ROOT) as server:
        greeting = server.process.stdout.readline()
        assert greeting, server.log
        server.url = greeting.split()[-1]
        yield server


class Green:
    """A running green server, with the solver as its usual agent."""

    def __init__(self, server, agent):
        self.server, self.agent = server, agent

    def assess(self, agent=None, **config):
        config = {"tasks": TASKS, "max_steps": MAX_STEPS} | config
        return result_in(send(self.server, request_for(agent or self.agent, **config)))

    def steps(self, result, task="*"):
        """The recorded steps of a task's episodes. The set-up is step 0 of each."""
        run = self.server.folder / "results" / result["run_id"]
        files = sorted(run.glob(f"episodes/*-{task}-seed*/*/steps.jsonl"))
        return [json.loads(line) for file in files for line in file.read_text().splitlines()]

    def seconds_a_step(self, task, steps, **config):
        """Plays one episode. Returns its steps, and the whole run's time for each, less the set-up."""
        result = self.assess(tasks=task, max_steps=steps, browser_timeout=120, **config)
        first, *played = self.steps(result)
        assert len(played) == steps and not any(step.get("error") for step in played), played
        return played, (result["time_used"] - first["environment_seconds"]) / steps


@contextmanager
def warm_green(tasks=()):
    """Green with its first worker started. It offers these tasks beside its own."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--max-concurrency", IN_FLIGHT]
        if tasks:
            Path(folder, "tasks.json").write_text(json.dumps(tasks))
            options += ["--tasks", folder]
        with serving("green", *options) as server, module_serving("solver", 0) as agent:
            green = Green(server, agent)
            green.assess(concurrency=2)
            yield green


@contextmanager
def warm_stock(processes):
    with ProcessPoolExecutor(processes, get_context("spawn"), stock_side.start) as pool:
        list(pool.map(stock_side.play, [(TASKS[0], 0, False)] * processes))
        yield pool


def timed(function, *args, **options):
    began = time.perf_counter()
    return function(*args, **options), time.perf_counter() - began


@contextmanager
def memory_samples(*servers):
    """A list that gets the megabytes of the servers and all their processes, every other second."""
    samples, done = [], threading.Event()

    def sample():
        while not done.wait(2):
            samples.append(megabytes([each for server in servers for each in server.family()]))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()
