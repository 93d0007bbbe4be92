"""Follows docs/guides/your-application.md to the letter, on a real Django project."""

import re
import subprocess
import sys

import httpx
import pytest

from tests.support.processes import (
    PATH_WITH_COMMANDS,
    ROOT,
    environment,
    eventually,
    free_port,
    started,
)

PAGE = (ROOT / "docs/guides/your-application.md").read_text()


def blocks(language, port):
    found = re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)
    return [block.replace("3000", str(port)) for block in found]


def shell(commands, folder):
    env = environment(PATH=PATH_WITH_COMMANDS)
    done = subprocess.run(
        ["sh", "-ec", commands], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def is_up(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/admin/login/", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.mark.sweep
@pytest.mark.timeout(1200)
def test_the_page_leads_to_ten_tasks_that_pass_their_audit(tmp_path):
    port = free_port()
    _, starting, serving, testing = blocks("sh", port)  # Django is installed with the tests.
    shell(starting, tmp_path)
    files = {"python": "intranet/urls.py", "csv": "addresses.csv", "yaml": "tasks.yaml"}
    for language, name in files.items():
        [content] = blocks(language, port)
        (tmp_path / name).write_text(content)
    [exporting] = re.findall(r"export .*\n", starting)

    # Without its reloader, the server is one process, which ends with the block.
    with started(*serving.split()[1:], "--noreload", command=[sys.executable], cwd=tmp_path):
        eventually(lambda: is_up(port))
        printed = shell(exporting + testing, tmp_path)

    assert all(name in printed for name in ("email-buyer", "email-planner", "group-5"))
    assert "Audited 10 tasks in 70 episodes: no findings." in printed
    stored = [file.read_bytes() for file in (tmp_path / "results").rglob("*") if file.is_file()]
    assert b"pick-your-own" not in b"".join(stored)
