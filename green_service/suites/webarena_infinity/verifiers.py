"""Runs one of the benchmark's verifiers on a recorded state, in a process apart."""

import json
import math
import os
import signal
import sys
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from tempfile import TemporaryDirectory
from typing import Literal

from pydantic import BaseModel, JsonValue

from green_service.suites.webarena_infinity import verifier_process

_SPARE_SECONDS = 5


class Finding(BaseModel):
    """What came of running a verifier."""

    kind: Literal["passed", "failed", "raised", "broken"]
    """`broken` is for one that did not load, hung or ended its process."""
    message: str


def run_verifier(source: bytes, state: JsonValue, seconds: float) -> Finding:
    """Runs a verifier in an empty folder, with no variables and none of the installed packages."""
    given = {
        "source": source.decode("utf-8-sig", errors="replace"),
        "state": state,
        "lifetime": math.ceil(seconds) + _SPARE_SECONDS,
    }
    command = [sys.executable, "-I", "-S", verifier_process.__file__]
    with (
        TemporaryDirectory() as folder,
        Popen(
            command,
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            cwd=folder,
            env={},
            start_new_session=True,
        ) as process,
    ):
        try:
            answer, _ = process.communicate(json.dumps(given).encode(), timeout=seconds)
        except TimeoutExpired:
            return Finding(kind="broken", message=f"it ran for over {seconds:g} s")
        finally:
            with suppress(ProcessLookupError, PermissionError):  # It has ended by itself.
                os.killpg(process.pid, signal.SIGKILL)
    if not answer:
        return Finding(kind="broken", message="it ended its process")
    return Finding.model_validate_json(answer)
