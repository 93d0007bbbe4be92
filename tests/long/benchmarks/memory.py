"""Memory, processes and temporary files of both services over thousands of steps.

Run it with `make bench-memory`.
"""

import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.callers import request_for, result_in, send
from tests.support.processes import serving

ROUNDS, EPISODES, STEPS = 10, 60, 10


def megabytes(processes):
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return round(total / 2**20)


def main():
    with (
        tempfile.TemporaryDirectory() as temp,
        serving("green", env={"TMPDIR": temp}) as green,
        serving("white", "--agent", "noop") as white,
    ):
        print("episodes  steps  green MB  white MB  workers MB  processes  temporary files")
        for done in range(1, ROUNDS + 1):
            request = request_for(
                white, tasks="miniwob.login-user", seeds=EPISODES, max_steps=STEPS
            )
            assert result_in(send(green, request))["outcomes"]["failed"] == EPISODES
            server, *workers = green.family()
            print(
                f"{done * EPISODES:8}{done * EPISODES * STEPS:7}{megabytes([server]):10}"
                f"{megabytes(white.family()):10}{megabytes(workers):12}{len(workers):11}"
                f"{len(list(Path(temp).rglob('*'))):17}",
                flush=True,
            )


if __name__ == "__main__":
    main()
