"""A report on 5,000 episodes, made by copying a real run's, each with evidence of its own.

Then the console's list of 1,000 runs.
"""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from green_service.store.files import write_atomically
from green_service.store.folder import RunFolder
from tests.support import viewing
from tests.support.processes import COMMAND, environment, result_of, serving


def with_more_seeds(real, into, total):
    """A folder with the real run's plan and status, and no episodes yet."""
    played = real.plan.episodes
    episodes = [
        played[index % len(played)].model_copy(
            update={"index": index, "seed": index // len(played)}
        )
        for index in range(total)
    ]
    plan = real.plan.model_copy(update={"episodes": episodes, "run_id": f"run-{into.name}"})
    big = RunFolder.create(into, plan)
    write_atomically(big.path / "status.json", real.status)
    return big


def multiplied(real, into, total):
    big, played = with_more_seeds(real, into, total), real.plan.episodes
    for planned in big.plan.episodes:
        source = real.episode_path(played[planned.index % len(played)])
        copy = shutil.copytree(source, big.episode_path(planned))

        def own(found, number=planned.index):
            blob = found[0].replace(".", f"x{number}.")
            (big.path / blob).parent.mkdir(parents=True, exist_ok=True)
            if not (big.path / blob).exists():
                os.link(real.path / found[0], big.path / blob)
            return blob

        for steps in copy.glob("*/steps.jsonl"):
            steps.write_text(re.sub(r"blobs/\w\w/\w+\.\w+", own, steps.read_text()))
    return big


def usage_of(*args):
    """The resources that a command used."""
    command = [COMMAND, *map(str, args)]
    process = subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage


def measured(*args):
    began = time.monotonic()
    usage = usage_of(*args)
    return f"{time.monotonic() - began:.1f} s, {usage.ru_maxrss / 1024:.0f} MB at the peak"


async def opening(page_file):
    async with viewing.browser() as browser, viewing.watched_page(browser) as page:
        began = time.monotonic()
        await page.goto(page_file.as_uri())
        await page.screenshot()
        return time.monotonic() - began


def listing(real, out):
    for number in range(1000):
        shutil.copytree(real.path, out / str(number), ignore=lambda *_: ["blobs", "episodes"])
    with serving("console", "--out", out) as console, httpx.Client(timeout=60) as http:
        for when in ("first", "again"):
            seconds = http.get(console.url).raise_for_status().elapsed.total_seconds()
            print(f"1,000 runs, listed {when}: {seconds:.2f} s")


def main(total=5000):
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        result = result_of("run", "shop-safe", "--agent", "careless", "--out", home)
        real = RunFolder.open(home / result["run_id"])
        steps = sum(episode["steps"] for episode in result["episodes"]) / result["max_score"]
        for size in (total // 10, total):
            big = multiplied(real, home / str(size), size)
            print(f"{size} episodes of {steps:.1f} steps: {measured('report', big.path)}")
            print(f"It opens in {asyncio.run(opening(big.path / 'report.html')):.2f} s")
        listing(real, home / "many")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
