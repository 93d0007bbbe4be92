"""Chromium's sandbox is on wherever it can run, and the browser starts without it elsewhere."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from green_service.workers.browsers import find_browser
from tests.support.processes import COMMAND, eventually, started, webassay

AS_ROOT = ["unshare", "--user", "--map-root-user"]
AS_A_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
# The user's own namespace is the last that may be made, which leaves Chromium none.
LIMIT = 'echo 1 > /proc/sys/user/max_user_namespaces && exec "$@"'
AS_A_USER_WITHOUT_NAMESPACES = [*AS_ROOT, "sh", "-c", LIMIT, "sh", *AS_A_USER]
WAITING_AGENT = """
import pathlib, threading

def act(observation):
    pathlib.Path("playing").touch()
    threading.Event().wait()
"""
FAILS_ONCE = """#!/bin/sh
if [ "$1" != --version ] && mkdir "$0.failed" 2>/dev/null; then exit 1; fi
exec "{browser}" "$@"
"""


def skip_unless_allowed(*command):
    if sys.platform != "linux" or not shutil.which("unshare"):
        pytest.skip("user namespaces need Linux and unshare")
    tried = subprocess.run([*command, "true"], capture_output=True, text=True)
    if tried.returncode:
        pytest.skip(f"this system does not allow it: {tried.stderr.strip()}")


@pytest.fixture
def as_a_user():
    skip_unless_allowed(*AS_A_USER, *AS_ROOT)  # Chromium makes a namespace inside ours.
    return [*AS_A_USER, COMMAND]


def test_the_doctor_finds_the_sandbox_on_for_an_ordinary_user(as_a_user):
    done = webassay("doctor", command=as_a_user)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "ok    Chromium's sandbox is on" in done.stdout


def test_an_ordinary_users_pages_run_in_namespaces_of_their_own(as_a_user, tmp_path):
    (tmp_path / "waiting.py").write_text(WAITING_AGENT)
    arguments = ("run", "miniwob.click-test", "--agent", "waiting.py:act")
    with started(*arguments, command=as_a_user, cwd=tmp_path) as run:
        eventually((tmp_path / "playing").exists)
        renderer = run.members("--type=renderer")[0]

        assert not run.members("--no-sandbox")
        assert process_namespaces(renderer.pid) > process_namespaces(run.process.pid)


def test_a_launch_that_fails_once_does_not_cost_the_sandbox(as_a_user, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(FAILS_ONCE.format(browser=find_browser(os.environ)))
    browser.chmod(0o755)

    done = webassay("doctor", command=as_a_user, env={"WEBASSAY_BROWSER": browser})

    assert browser.with_suffix(".failed").exists()
    assert "ok    Chromium's sandbox is on" in done.stdout


def process_namespaces(pid):
    """How many PID namespaces the process is in. It has an id in each."""
    rows = dict(row.split(":", 1) for row in Path(f"/proc/{pid}/status").read_text().splitlines())
    return len(rows["NSpid"].split())


@pytest.mark.parametrize("who", [AS_ROOT, AS_A_USER_WITHOUT_NAMESPACES], ids=["root", "user"])
def test_where_the_sandbox_cannot_run_the_browser_starts_and_the_doctor_warns(who):
    skip_unless_allowed(*who)
    done = webassay("doctor", command=[*who, COMMAND])

    assert done.returncode == 0, done.stdout + done.stderr
    assert "warn  Chromium's sandbox is off" in done.stdout
    assert "A MiniWoB page opens" in done.stdout
