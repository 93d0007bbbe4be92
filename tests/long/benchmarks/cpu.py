"""The speed benchmark's row on where a MiniWoB episode's CPU time goes."""

from collections import Counter
from contextlib import suppress

import psutil

from tests.long.benchmarks import stock_side
from tests.long.benchmarks.miniwob import stock_episodes
from tests.long.benchmarks.rig import SETTINGS, warm_green, warm_stock
from tests.long.benchmarks.solver import TASKS

SEEDS = list(range(1, 5))
KINDS = {
    "--type=renderer": "renderers",
    "--type=zygote": "renderers",  # It starts them, and gets the time of those that have ended.
    "--type=": "Chromium's other processes",
    "--remote-debugging": "Chromium's other processes",
    "run-driver": "Playwright's Node",
    "workers.host": "workers",
    "benchmarks.solver": "the agent",
    "webassay green": "green",
}
"""A process is of the first kind whose text is in its command line."""


def seconds_so_far():
    """The CPU time of this process's descendants, by kind, and of the whole machine.

    Only the latter counts a browser's processes that outlive it, as stock's do.
    """
    machine = psutil.cpu_times()
    seconds = Counter(machine=machine.user + machine.system)
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            command = " ".join(process.cmdline())
            kind = next((kind for text, kind in KINDS.items() if text in command), "others")
            seconds[kind] += sum(process.cpu_times()[:4])
    return seconds


def milliseconds_an_episode(function, *args, **options):
    before = seconds_so_far()
    result = function(*args, **options)
    used = seconds_so_far()
    used.subtract(before)
    episodes = len(SEEDS) * len(TASKS)
    return result, Counter({kind: 1000 * seconds / episodes for kind, seconds in used.items()})


def play_bare(pool, jobs):
    pool.submit(stock_side.play_bare, jobs).result()


def cpu_by_process(runs):
    """Milliseconds of CPU for an episode"""
    with warm_green() as green, warm_stock(4) as pool, warm_stock(1) as bare:
        green.assess(seeds=SEEDS, concurrency=8)  # This starts a worker for each core.
        play_bare(bare, [(task, 1) for task in TASKS])
        for _ in range(runs):
            (played, _), used = milliseconds_an_episode(stock_episodes, pool, SEEDS, False)
            figures = {"stock": used["machine"]}
            tasks = TASKS[::-1] * len(SEEDS)
            jobs = [(task, len(actions)) for task, (_, actions) in zip(tasks, played, strict=True)]
            _, used = milliseconds_an_episode(play_bare, bare, jobs)
            figures["bare Playwright"] = used["machine"]
            for label, config in SETTINGS.items():
                _, used = milliseconds_an_episode(
                    green.assess, seeds=SEEDS, concurrency=8, **config
                )
                figures[f"{label}, webassay"] = used["machine"]
                figures |= {f"{label}, {kind}": used[kind] for kind in KINDS.values()}
            yield figures
