"""The speed benchmark's rows on MiniWoB, beside stock BrowserGym."""

import sys

from tests.long.benchmarks import stock_side
from tests.long.benchmarks.rig import SETTINGS, timed, warm_green, warm_stock
from tests.long.benchmarks.solver import TASKS
from tests.support.processes import ROOT, webassay

STOCK_PROCESSES = (4, 6, 8)


def stock_episodes(pool, seeds, with_html):
    longest_first = TASKS[::-1]
    jobs = [(task, seed, with_html) for seed in seeds for task in longest_first]
    return timed(lambda: list(pool.map(stock_side.play, jobs)))


def one_at_a_time(runs):
    """Seconds for an episode, one at a time"""
    with warm_green() as green, warm_stock(1) as pool:
        for seed in range(1, runs + 1):
            figures = {}
            for label, config in SETTINGS.items():
                stock, theirs = stock_episodes(pool, [seed], with_html=not config)
                result, ours = timed(green.assess, seeds=[seed], concurrency=1, **config)
                assert result["score"] == sum(reward for reward, _ in stock) == len(TASKS)
                played = [episode["details"]["action_history"] for episode in result["episodes"]]
                assert played == [actions for _, actions in reversed(stock)]
                figures[f"{label}, stock"] = theirs / len(TASKS)
                figures[f"{label}, webassay"] = ours / len(TASKS)
                figures[f"{label}, ratio"] = theirs / ours
            yield figures


def stock_rate(processes, seeds):
    """Its episodes a second, and how many it solved. Under load its actions can time out."""
    with warm_stock(processes) as pool:
        played, seconds = stock_episodes(pool, seeds, with_html=False)
    return len(played) / seconds, sum(reward for reward, _ in played)


def throughput(runs):
    """Episodes a second over 40 episodes: stock at its best, and webassay at 8 in flight"""
    seeds = list(range(1, 9))
    best = max(STOCK_PROCESSES, key=lambda processes: stock_rate(processes, seeds[:3]))
    with warm_green() as green:
        green.assess(seeds=seeds[:4], concurrency=8)  # This starts a worker for each core.
        for _ in range(runs):
            stock, solved = stock_rate(best, seeds)
            figures = {f"stock, in {best} processes": stock, "episodes that stock solved": solved}
            for label, config in SETTINGS.items():
                result, seconds = timed(green.assess, seeds=seeds, concurrency=8, **config)
                assert result["score"] == result["max_score"]
                figures[f"{label}, webassay"] = result["score"] / seconds
                figures[f"{label}, ratio"] = result["score"] / seconds / stock
            yield figures


def start_up(runs):
    """Seconds from the command to click-test's result"""
    script = ["-m", "tests.long.benchmarks.stock_side"]
    for _ in range(runs):
        stock, theirs = timed(webassay, *script, command=[sys.executable], cwd=ROOT)
        done, ours = timed(webassay, "run", TASKS[0])
        assert stock.returncode == 0 and "passed 1 of 1" in done.stdout
        yield {"a stock script, with no agent process": theirs, "webassay run": ours}
