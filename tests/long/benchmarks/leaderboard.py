"""A leaderboard of 20 runs of 1,000 episodes, made by copying two real runs' episodes."""

import os
import shutil
import tempfile
from pathlib import Path

from green_service.store.folder import RunFolder
from tests.long.benchmarks.report import measured, with_more_seeds
from tests.support.processes import result_of


def copied(real, into, total):
    big = with_more_seeds(real, into, total)
    shutil.copytree(
        real.path / "blobs", big.path / "blobs", copy_function=os.link, dirs_exist_ok=True
    )
    played = real.plan.episodes
    for planned in big.plan.episodes:
        source = real.episode_path(played[planned.index % len(played)])
        shutil.copytree(source, big.episode_path(planned), copy_function=shutil.copyfile)
    return big.path


def main(runs=20, total=1000):
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        real = [
            RunFolder.open(
                home / result_of("run", "shop-safe", "--agent", agent, "--out", home)["run_id"]
            )
            for agent in ("oracle", "careless")
        ]
        paths = [copied(real[n % 2], home / str(n), total) for n in range(runs)]
        figures = measured("leaderboard", *paths, "--output", home / "board.html")
        print(f"{runs} runs of {total} episodes: {figures}")


if __name__ == "__main__":
    main()
