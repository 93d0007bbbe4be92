"""Playwright MCP and browser-use, as they click links and read pages with no model.

Each function returns the addresses that it saw, and its seconds a step. The first page is not timed.
"""

import asyncio
import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

from green_service.workers.browsers import find_browser
from tests.long.clients.test_browser_use import BROWSER_USE, NO_OUTSIDE_CALLS
from tests.support.environments import kept_environment
from tests.support.processes import ROOT, environment

PLAYWRIGHT_MCP = "0.0.88"
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


def installed_playwright_mcp():
    folder = ROOT / f".cache/playwright-mcp-{PLAYWRIGHT_MCP}"
    program = folder / "node_modules/.bin/playwright-mcp"
    if not program.exists():
        flags = ["--silent", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
        package = f"@playwright/mcp@{PLAYWRIGHT_MCP}"
        subprocess.run(["npm", "install", "--prefix", folder, *flags, package], check=True)
    return program


def playwright_mcp(url, links):
    async def tour(server):
        async with Client(server) as client:

            async def call(tool, **arguments):
                answer = await client.call_tool(f"browser_{tool}", arguments)
                assert not answer.is_error, answer
                return answer.content[0].text

            await call("navigate", url=url)
            page, seen = await call("snapshot"), []
            began = time.perf_counter()
            for link in links:
                await call("click", target=re.search(rf'link "{link}.*?\[ref=(\w+)\]', page)[1])
                page = await call("snapshot")
                seen.append(re.search(r"Page URL: (\S+)", page)[1])
            return seen, (time.perf_counter() - began) / len(links)

    launch = {"executablePath": find_browser(os.environ), "args": [ONLY_LOOPBACK]}
    options = ["--headless", "--isolated", "--no-sandbox", "--viewport-size=1280x720"]
    options += ["--snapshot-mode=none", "--timeout-settle=0", "--config=config.json"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.json").write_text(json.dumps({"browser": {"launchOptions": launch}}))
        program = str(installed_playwright_mcp())
        return asyncio.run(tour(StdioServerParameters(command=program, args=options, cwd=folder)))


def browser_use(url, links):
    python = kept_environment("browser-use", BROWSER_USE)
    script = Path(__file__).with_name("browser_use_side.py")
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [python, "-P", script, find_browser(os.environ), ONLY_LOOPBACK, url, *links],
            env=environment(**NO_OUTSIDE_CALLS, BROWSER_USE_CONFIG_DIR=folder, TMPDIR=folder),
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])
