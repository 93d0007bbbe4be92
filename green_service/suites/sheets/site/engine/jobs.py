"""Does one job, within limits of time and memory.

It reads a line of JSON and then the workbook's bytes, and answers in the same form.
"""

import json
import os
import resource
import signal
import sys
import threading
from contextlib import suppress

import ironcalc
from ironcalc import UserModel

from .cells import Json, Refusal
from .edits import apply_edit
from .opening import create_workbook
from .reading import contents, filled_cells, outlines, view

_MAX_MEMORY = 1_500_000_000
# ironcalc recurses along a chain of formulas, such as a running total.
_STACK_BYTES = 256 * 2**20


def run_job(job: Json, snapshot: bytes) -> tuple[Json, bytes]:
    """Returns the job's answer and the workbook's new bytes, or the problem and no bytes."""
    try:
        if "start" in job:
            model = create_workbook(job["start"])
        else:
            model = UserModel.from_bytes(snapshot)
            model.set_selected_sheet(job["sheet"])
        if "edit" in job:
            model = apply_edit(model, job["edit"])
        answer: Json = {"view": view(model, job["top"], job["left"])}
        if job["with_state"]:
            filled = filled_cells(model)
            answer |= {"state": contents(model, filled), "outlines": outlines(model, filled)}
        return answer, model.to_bytes()
    except (ironcalc.WorkbookError, Refusal) as problem:
        return {"problem": str(problem)}, b""


def main() -> None:
    """Limits this process's time and memory, and answers the job on stdin."""
    cpu_seconds, wall_seconds = map(int, sys.argv[1:])
    # The kernel enforces these, even inside Rust and after the parent has died.
    signal.alarm(wall_seconds)
    limits = {resource.RLIMIT_CPU: cpu_seconds, resource.RLIMIT_AS: _MAX_MEMORY}
    limits[resource.RLIMIT_CORE] = 0  # A job that is killed leaves no core dump.
    for limit, value in limits.items():
        with suppress(ValueError, OSError):  # macOS has no memory limit
            resource.setrlimit(limit, (value, value))
    # ironcalc prints remarks to stdout. They go to stderr instead, so they cannot spoil the answer.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def answer() -> None:
        result, snapshot = run_job(json.loads(sys.stdin.buffer.readline()), sys.stdin.buffer.read())
        with answers:
            answers.write(json.dumps(result).encode() + b"\n" + snapshot)

    threading.stack_size(_STACK_BYTES)
    thread = threading.Thread(target=answer)
    thread.start()
    thread.join()
