"""webassay beside stock BrowserGym: `make bench`, or `python -m tests.long.benchmarks.speed [ROW...]`.

Both play the same tasks, seeds and actions on the same browser binary, in turn. webassay's times
are those of whole runs, with the A2A hop to an agent in another process and with recording.
"""

import json
import statistics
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
from tests.support.http import site
from tests.support.processes import ROOT, serving, started, webassay

TREE_ONLY = {"observe": ["axtree"], "screenshots": False}
MAX_STEPS = 20


@contextmanager
def solver(seconds_to_think=0):
    with started(
        "-m", "tests.long.benchmarks.solver", seconds_to_think, command=[sys.executable], cwd=ROOT
    ) as agent:
        agent.url = agent.process.stdout.readline().split()[-1]
        yield agent


@contextmanager
def warm_green(*arguments):
    with serving("green", *arguments) as green, solver() as agent:

        def assess(by=agent, **config):
            return result_in(
                send(green, request_for(by, **{"tasks": TASKS, "max_steps": MAX_STEPS} | config))
            )

        assess(concurrency=4)
        yield green, assess


@contextmanager
def warm_stock(processes):
    with ProcessPoolExecutor(processes, get_context("spawn"), stock_side.start) as pool:
        list(pool.map(stock_side.play, [(TASKS[0], 0, False)] * processes * 2))
        yield pool


def timed(function, *args, **options):
    began = time.perf_counter()
    return function(*args, **options), time.perf_counter() - began


def stock_episodes(pool, seeds, with_html):
    jobs = [(task, seed, with_html) for task in TASKS for seed in seeds]
    return timed(lambda: list(pool.map(stock_side.play, jobs)))


def same_actions(result, stock):
    assert result["score"] == result["max_score"] == sum(reward for reward, _ in stock)
    assert [e["details"]["action_history"] for e in result["episodes"]] == [
        actions for _, actions in stock
    ]


def one_at_a_time():
    seeds = [1, 2]
    with warm_green() as (_, assess), warm_stock(1) as pool:
        for label, config in (("tree only", TREE_ONLY), ("default settings", {})):
            stock, theirs = stock_episodes(pool, seeds, with_html=not config)
            result, ours = timed(assess, seeds=seeds, concurrency=1, **config)
            same_actions(result, stock)
            count = len(stock)
            yield f"an episode, {label}: stock {theirs / count:.2f} s, webassay {ours / count:.2f} s, {theirs / ours:.1f}x"


def throughput():
    seeds, rates, tried = [1, 2, 3, 4], [], []
    with warm_green() as (_, assess):
        result, seconds = timed(assess, seeds=seeds, concurrency=8, **TREE_ONLY)
    count = result["max_score"]
    ours = f"webassay {count / seconds:.2f} at 8 in flight ({result['score']}/{count} solved)"
    for processes in (2, 4, 6):
        with warm_stock(processes) as pool:
            stock, theirs = stock_episodes(pool, seeds, with_html=False)
        # Under load stock's actions time out, so it does not always solve them all.
        solved = sum(reward for reward, _ in stock)
        rates.append(count / theirs)
        tried.append(f"{rates[-1]:.2f} in {processes} processes ({solved:g}/{count} solved)")
    yield f"episodes a second: stock {', '.join(tried)}; {ours}; {count / seconds / max(rates):.1f}x"


def big_page(elements):
    row = "<tr><td>Order {0}</td><td><a href='#{0}'>Customer {0}</a></td><td>{0}.00</td></tr>"
    return f"<button>Next page</button><table>{''.join(row.format(n) for n in range(elements // 5))}</table>"


def big_pages():
    sizes, steps = (500, 5000, 50_000), 3
    with (
        site({f"/{n}": big_page(n) for n in sizes}) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        tasks = [
            {"id": f"big-{n}", "goal": "Go on.", "start_url": f"{server.url}/{n}"} for n in sizes
        ]
        Path(folder, "big.json").write_text(json.dumps(tasks))
        with warm_green("--tasks", folder) as (green, assess), warm_stock(1) as pool:

            def step_seconds(size, config):
                result = assess(tasks=f"big-{size}", max_steps=steps, browser_timeout=120, **config)
                [record] = green.folder.glob(f"results/{result['run_id']}/episodes/*/*/steps.jsonl")
                first = json.loads(record.read_text().splitlines()[0])
                assert result["episodes"][0]["steps"] == steps
                return (result["time_used"] - first["environment_seconds"]) / steps

            for label, config in (("tree only", TREE_ONLY), ("default settings", {})):
                theirs = pool.submit(
                    stock_side.step_seconds, f"{server.url}/5000", not config, steps
                ).result()
                small, ours, large = (step_seconds(size, config) for size in sizes)
                yield f"a step on 5,000 elements, {label}: stock {theirs:.2f} s, webassay {ours:.2f} s, {theirs / ours:.1f}x"
                yield f"  on 500, 5,000 and 50,000 elements: {small:.2f}, {ours:.2f} and {large:.2f} s"


@contextmanager
def peak_megabytes(*servers):
    samples, done = [], threading.Event()

    def sample():
        while not done.wait(1):
            samples.append(
                megabytes([process for server in servers for process in server.family()])
            )

    (thread := threading.Thread(target=sample)).start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


def density():
    with warm_green() as (green, assess), solver(2) as slow:
        calm = assess(seeds=13)
        with peak_megabytes(green, slow) as samples:
            crowded = assess(slow, seeds=13, concurrency=32)
    scores = [
        [(e["outcome"], e["details"]["action_history"]) for e in r["episodes"]]
        for r in (calm, crowded)
    ]
    same = "the same" if scores[0] == scores[1] else "NOT the same"
    yield f"32 in flight, 2 s agent: at most {max(samples)} MB; {crowded['score']}/65 passed, {same} as 4 in flight"


def many_episodes():
    with warm_green() as (green, assess):
        for count in (30, 300):
            with peak_megabytes(green) as samples:
                _, seconds = timed(assess, tasks=TASKS[1], seeds=count)
            yield f"{count} episodes: {seconds:.1f} s, at most {max(samples)} MB"


def start_up():
    runs = [timed(webassay, "run", TASKS[0]) for _ in range(5)]
    assert all("passed 1 of 1" in done.stdout for done, _ in runs)
    stock = [
        timed(
            webassay, "-m", "tests.long.benchmarks.stock_side", command=[sys.executable], cwd=ROOT
        )
        for _ in range(3)
    ]
    assert all(done.returncode == 0 for done, _ in stock)
    ours, theirs = (statistics.median(seconds for _, seconds in some) for some in (runs, stock))
    yield f"from the command to click-test's result: {ours:.1f} s (a stock script with no agent process: {theirs:.1f} s)"


ROWS = {
    row.__name__: row
    for row in (one_at_a_time, throughput, big_pages, density, many_episodes, start_up)
}

if __name__ == "__main__":
    for name in sys.argv[1:] or ROWS:
        for line in ROWS[name]():
            print(line, flush=True)
