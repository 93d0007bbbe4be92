"""Workers run the Playwright that this test run is meant for."""

import json
import os
import re
from pathlib import Path

import psutil

from tests.support.episodes import page_task, playing
from tests.support.processes import ROOT

CURRENT = re.search(r"(?m)^playwright==(.+)", (ROOT / "deploy/overrides.txt").read_text())[1]
EXPECTED = os.environ.get("TEST_PLAYWRIGHT", CURRENT)


async def test_a_worker_runs_the_expected_playwright(new_pool):
    before = psutil.Process().children(recursive=True)
    async with playing(new_pool, page_task("<p>Hello")):
        started = [p for p in psutil.Process().children(recursive=True) if p not in before]
        # Playwright starts the Node program that lies inside the package that was imported.
        [node] = {process.exe() for process in started if "run-driver" in process.cmdline()}
    about = json.loads((Path(node).parent / "package/package.json").read_text())
    assert about["version"].split(".")[:2] == EXPECTED.split(".")[:2], "Run: make install"
