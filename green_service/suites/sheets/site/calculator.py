"""Runs the engine, in a new process for each job.

A formula can loop for hours, exhaust memory or overflow the stack. None of that may touch the
worker, which other episodes share. Between jobs a workbook is only bytes, so a job that dies
loses nothing, and there is no process to clean up when an episode ends.
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from green_service.suites.sheets.site.engine.cells import Json
from webassay.errors import WebassayError
from webassay.text import clip

# The engine is imported as a package of its own, so that `green_service` is not loaded with it.
_START_ENGINE = (
    f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); "
    "from engine.jobs import main; main()"
)
# CPU time is the real limit, since it does not depend on how busy the machine is.
_WALL_SECONDS = 120


class EditRefused(WebassayError):
    """Raised when the engine would not or could not do a job. The message is a bare reason."""


@dataclass(frozen=True)
class Calculation:
    """A job's result: the workbook's bytes and the page's view, and the rest if it was asked for."""

    snapshot: bytes
    view: Json
    state: Json
    outlines: list[Json]
    """Where each sheet's filled cells are."""


def calculate(job: Json, snapshot: bytes, cpu_seconds: int) -> Calculation:
    """Runs a job on a workbook's bytes, and blocks until it is done. Raises EditRefused."""
    line = json.dumps(job, default=str)
    done = subprocess.run(
        [sys.executable, "-P", "-c", _START_ENGINE, str(cpu_seconds), str(_WALL_SECONDS)],
        input=line.encode() + b"\n" + snapshot,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        check=False,
    )
    if done.returncode < 0:
        raise EditRefused("it takes too much time or memory to calculate")
    if done.returncode or not done.stdout:
        raise EditRefused("the spreadsheet engine failed on it")
    header, _, snapshot = done.stdout.partition(b"\n")
    answer = json.loads(header)
    if "problem" in answer:
        raise EditRefused(clip(answer["problem"], 200).rstrip("."))
    return Calculation(
        snapshot, answer["view"], answer.get("state", {}), answer.get("outlines", [])
    )
