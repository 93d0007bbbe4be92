"""Follows docs/tutorial/ to the letter, and the README's first screen.

A block marked `sh` is run. One marked `text` holds lines that the commands before it must print.
A block that follows "Save this as `NAME`:" is written to that file. One marked `bash` is not run.
"""

import os
import re
import signal
import socket
import subprocess
from contextlib import suppress

import pytest

from tests.support.model_server import model_server
from tests.support.processes import PATH_WITH_COMMANDS, ROOT, environment

BLOCK = re.compile(r"(?:Save\s+this\s+as\s+`([^`]+)`:\s+)?```(\w*)\n(.*?)```", re.DOTALL)
PORTS = (8300, 8301)
GIT_USER = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_AUTHOR_NAME": "test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
}


def as_script(text, model_url, outputs):
    """Returns a shell script, and the lines that each of its output files must hold."""
    script = ["set -e"]
    expected = {}
    for number, (file, language, body) in enumerate(BLOCK.findall(text)):
        if file:
            script.append(f"cat > {file} <<'END OF FILE'\n{body}END OF FILE")
        elif language == "sh":
            if "model_agent.py" in body:
                body = f"OPENAI_API_KEY=none OPENAI_BASE_URL={model_url} {body}"
            output = outputs / f"{number}.txt"
            expected[output] = []
            script.append(f"{{\n{body}}} > {output}")
        elif language == "text":
            expected[output] += body.splitlines()
    return "\n".join(script), expected


def without_times(text):
    return re.sub(r"in [\d.]+ s\.", "in some seconds.", text)


def follow(text, folder, model_url=""):
    """Runs the text's commands in one shell, and compares what they print with what it shows."""
    (work := folder / "work").mkdir()
    script, expected = as_script(text, model_url, folder)
    env = environment(PATH=PATH_WITH_COMMANDS, **GIT_USER)
    log = folder / "stderr.log"
    with log.open("w") as stderr:
        shell = subprocess.Popen(
            ["bash", "-c", script],
            cwd=work,
            env=env,
            stdin=subprocess.DEVNULL,
            stderr=stderr,
            start_new_session=True,
        )
    try:
        assert shell.wait() == 0, log.read_text()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGTERM)  # The tutorial leaves a server running.

    assert any(expected.values())
    for output, lines in expected.items():
        printed = [line.rstrip() for line in without_times(output.read_text()).splitlines()]
        for line in lines:
            assert without_times(line) in printed


def click_the_button(request):
    element_id = re.search(r"\[(\w+)\] button", request.text)[1]
    return f"There is one button, so I press it.\n```\nclick('{element_id}')\n```"


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_tutorial_prints_what_it_shows(tmp_path):
    for port in PORTS:
        socket.create_server(("127.0.0.1", port)).close()  # It raises if another server is there.
    pages = sorted((ROOT / "docs/tutorial").glob("*.md"))
    with model_server(click_the_button) as model:
        follow("\n".join(page.read_text() for page in pages), tmp_path, model.base_url)

    assert len(model.requests) == 1  # The answer was understood, and ended the episode.


def test_the_first_screen_of_the_readme_prints_what_it_shows(tmp_path):
    first_screen, _, _ = (ROOT / "README.md").read_text().partition("\n## ")
    follow(first_screen, tmp_path)
