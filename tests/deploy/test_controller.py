"""`make agentbeats`, called as the platform calls a controller."""

import os
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from tests.deploy.tools import ANNOUNCE, STAY, TUNNEL_URL, script
from tests.support.callers import result_in, send
from tests.support.processes import ROOT, alive, eventually, free_port, refusal, started, webassay

LAUNCH = (sys.executable, ROOT / "deploy/agentbeats/launch.py")
pytestmark = pytest.mark.slow


@pytest.fixture
def controller(tmp_path):
    stand_in = Path(__file__).with_name("peers") / "controller.py"
    return os.environ.get("REAL_CONTROLLER") or script(
        tmp_path / "agentbeats", f"PYTHONPATH='{ROOT}' exec '{sys.executable}' -P '{stand_in}'"
    )


@contextmanager
def launched(controller, role, *, tunnel=None, cwd=None):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    arguments = ["--controller", controller, "--role", role, "--port", port]
    arguments += [] if tunnel else ["--public-url", url]
    env = {"WEBASSAY_CLOUDFLARED": tunnel or ""}
    with started(*arguments, command=LAUNCH, env=env, cwd=cwd) as server:
        server.url = url
        yield server


def registered(server):
    line = server.process.stdout.readline()
    assert "Register this address" in line, server.log
    return line.split()[-1]


def agent_of(server):
    """The controller's one agent if it is running, with the way to it on loopback as `url`."""
    with suppress(ValueError):  # The real one answers 500 halfway through a reset.
        [(name, agent)] = httpx.get(f"{server.url}/agents", timeout=60).json().items()
        url = f"{server.url}/to_agent/{name}"
        return agent["state"] == "running" and SimpleNamespace(name=name, url=url, listed=agent)


@pytest.mark.sweep
def test_a_reset_then_a_bare_kickoff_gives_a_score(controller, tmp_path):
    tunnel = script(tmp_path / "cloudflared", ANNOUNCE + STAY)
    with (
        launched(controller, "green", tunnel=tunnel, cwd=tmp_path) as green,
        launched(controller, "white") as white,
    ):
        assert (registered(green), registered(white)) == (TUNNEL_URL, white.url)
        first, old_server = agent_of(green), green.members("webassay green")
        card = httpx.get(f"{first.url}/.well-known/agent-card.json", timeout=60).json()
        assert card["url"] == first.listed["url"] == f"{TUNNEL_URL}/to_agent/{first.name}"

        httpx.post(f"{green.url}/agents/{first.name}/reset", timeout=60).raise_for_status()
        assert old_server
        eventually(lambda: not alive(old_server))
        assessor = eventually(lambda: agent_of(green))

        kickoff = f"Assess this:\n<white_agent_url>\n{agent_of(white).url}\n</white_agent_url>\n"
        began = time.monotonic()
        result = result_in(send(assessor, kickoff))
        print(f"The bare kickoff took {time.monotonic() - began:.1f} s.")
        assert (result["score"], result["max_score"]) == (5, 5)
        assert (tmp_path / "results" / result["run_id"] / "result.json").is_file()

        everything = green.family() + white.family()
        green.process.terminate()
        white.process.kill()
        eventually(lambda: not alive(everything))
        assert green.process.wait() == 0


@pytest.mark.sweep
def test_the_operators_settings_reach_the_agent_and_a_bad_one_is_shown(controller, tmp_path):
    (tmp_path / ".env").write_text("WEBASSAY_TASKS=miniwob.click-tset\n")
    with launched(controller, "green", cwd=tmp_path) as green:
        assert green.process.wait(200) == 1
        assert "Did you mean 'miniwob.click-test'?" in green.log


def test_a_controller_that_ends_gives_its_last_words(tmp_path):
    broken = script(tmp_path / "agentbeats", "echo 'No module named a2a' >&2; exit 1")
    url = f"http://127.0.0.1:{(port := free_port())}"
    done = webassay("--controller", broken, "--port", port, "--public-url", url, command=LAUNCH)
    assert (done.returncode, "No module named a2a" in done.stderr) == (1, True)


def test_a_token_is_refused_since_the_platform_sends_none(controller):
    said = refusal("--controller", controller, command=LAUNCH, env={"WEBASSAY_TOKEN": "secret"})
    assert "Unset WEBASSAY_TOKEN" in said
