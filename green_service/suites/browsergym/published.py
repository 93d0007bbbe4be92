"""What all these benchmarks have in common: BrowserGym's tables, its packages and their variables."""

import csv
import json
import subprocess
import sys
from collections.abc import Iterator, Mapping
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from green_service.suites.browsergym.checks import FullyRewarded, Rewarded
from green_service.net.addresses import host_port, origin
from webassay.errors import InputError
from webassay.text import clip

SCORING: dict[str, Any] = {"checks": [Rewarded().spec()], "strict_checks": [FullyRewarded().spec()]}
IMPORT_SECONDS = 120
ORIGINS = "WEBASSAY_BENCHMARK_ORIGINS"


class BenchmarkSetup(BaseModel):
    benchmark: str
    id: str
    """As it is registered with Gymnasium, less `browsergym/`."""
    addresses: dict[str, str | None] = {}
    """Each site's, by the variable that gave it."""
    needed: list[str] = []
    """Those of the variables that this task cannot do without."""
    require_login: bool = False
    judge_model: str | None = None


def table(name: str) -> list[dict[str, str]]:
    """One of BrowserGym's lists of tasks, read as a file: importing its package takes a second."""
    place = f"browsergym/experiments/benchmark/metadata/{name}.csv"
    path = distribution("browsergym-experiments").locate_file(place)
    return list(csv.DictReader(Path(str(path)).read_text("utf-8").splitlines()))


def seeds(count: int, each: int = 1, below: int = 34) -> list[list[int]]:
    """BrowserGym writes its bound as `2 ^ 32`, which is 34, and draws in its table's order."""
    from numpy.random import RandomState

    draws = RandomState(42)
    return [draws.randint(0, below, each).tolist() for _ in range(count)]


def packaged(package: str, place: str) -> Any:
    """A JSON file of a package, or None if that is not installed."""
    try:
        return json.loads(Path(str(distribution(package).locate_file(place))).read_bytes())
    except (PackageNotFoundError, OSError, ValueError):
        return None


def lacks_package(package: str, extra: str) -> Iterator[str]:
    try:
        distribution(package)
    except PackageNotFoundError:
        yield (
            f"The package {package} is not installed. Run: make install-bm-{extra} "
            f"(or: pip install '.[{extra}]')"
        )


def address(variable: str, environ: Mapping[str, str]) -> str | None:
    """None also for a bad one, which must not keep the tasks from being listed."""
    url = environ.get(variable, "").strip().rstrip("/")
    try:
        host_port(url)
    except ValueError:
        return None
    # An address goes into the plan, and a password must not.
    return None if "@" in url.split("/")[2] else url


def extra_origins(environ: Mapping[str, str]) -> list[str]:
    """Returns the origins that the operator has added to what a benchmark's pages may reach."""
    try:
        return list(map(origin, environ.get(ORIGINS, "").replace(",", " ").split()))
    except ValueError as problem:
        raise InputError(f"{ORIGINS} is not usable: {problem}.") from None


def inventory(question: str, subject: str, environ: Mapping[str, str]) -> Any:
    """Asks in a process of its own, so that the import can neither slow nor break this one."""
    command = [
        sys.executable,
        "-P",
        "-m",
        "green_service.suites.browsergym.inventory",
        question,
        subject,
    ]
    try:
        done = subprocess.run(
            command,
            env=dict(environ),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=IMPORT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"Importing {subject} took over {IMPORT_SECONDS} s.") from None
    if done.returncode:
        problem = clip(done.stderr.strip().rpartition("\n")[2], 300) or "its process died"
        raise InputError(
            f"Cannot import {subject} ({problem}). Install it in webassay's environment, "
            "or put its folder on PYTHONPATH."
        )
    return json.loads(done.stdout.rpartition("\n")[2])
