"""Reads what BrowserGym publishes about its benchmarks: tables of tasks, seeds and packages."""

import csv
import json
import subprocess
import sys
from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from green_service.net.addresses import host_port, origin
from green_service.requirements import pip_can_install_browsergym
from green_service.suites.browsergym.checks import FullyRewarded, Rewarded
from webassay.errors import InputError
from webassay.installation import command_for_extra
from webassay.text import clip

SCORING: dict[str, Any] = {"checks": [Rewarded().spec()], "strict_checks": [FullyRewarded().spec()]}
IMPORT_SECONDS = 120
ORIGINS = "WEBASSAY_BENCHMARK_ORIGINS"


class BenchmarkSetup(BaseModel):
    """The parameters of the driver of a BrowserGym task. They hold no credentials."""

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
    """Returns one of BrowserGym's lists of tasks. It reads the file, since the import is slow."""
    place = f"browsergym/experiments/benchmark/metadata/{name}.csv"
    path = distribution("browsergym-experiments").locate_file(place)
    return list(csv.DictReader(Path(str(path)).read_text("utf-8").splitlines()))


def seeds(count: int, each: int = 1, below: int = 34) -> list[list[int]]:
    """Returns BrowserGym's published seeds for the first `count` tasks of a table.

    BrowserGym writes its bound as `2 ^ 32`, which in Python is 34.
    """
    from numpy.random import RandomState

    draws = RandomState(42)
    return [draws.randint(0, below, each).tolist() for _ in range(count)]


def packaged(package: str, place: str) -> Any:
    """Returns the content of a package's JSON file, or None if the package is not installed."""
    try:
        return json.loads(Path(str(distribution(package).locate_file(place))).read_bytes())
    except (PackageNotFoundError, OSError, ValueError):
        return None


def missing_package(package: str, extra: str) -> list[str]:
    """Returns a sentence with the cure if the package is not installed, and else nothing."""
    try:
        distribution(package)
    except PackageNotFoundError:
        cure = f"Run: make install-bm-{extra} (or, without a clone: {command_for_extra(extra)})"
        if not pip_can_install_browsergym():
            cure = (
                "It needs Python 3.11 or 3.12. "
                f"Run: make install-bm-{extra} VENV=.venv-3.12 PYTHON=python3.12"
            )
        return [f"The package {package} is not installed. {cure}"]
    return []


def address(variable: str, environ: Mapping[str, str]) -> str | None:
    """Returns the address in a variable. A bad one gives None, so that listing still works."""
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
    """Returns what `inventory.py` answers, in a process apart, where an import can break nothing."""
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
