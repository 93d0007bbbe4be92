"""The surface of release 0.1.0 (commit 598ec8f) may gain things, and may not lose or change any."""

import json
import sys

import httpx
import pytest

from tests.compatibility.surface import SECTIONS, SNAPSHOT, losses
from tests.support.agents import scripted_agent
from tests.support.processes import result_of, serving, webassay

RELEASED = json.loads(SNAPSHOT.read_text())
SITE = """
from starlette.responses import HTMLResponse
from green_service.sites import Site

class Counter(Site):
    def __init__(self, params):
        self.app = HTMLResponse("<p>Counted</p>")

    def state(self):
        return {"metrics": {"count": 3}}
"""


@pytest.mark.parametrize(
    "section",
    [
        "commands",
        "python",
        "green",
        "white",
        "console",
        "default run",
        "task ids",
        pytest.param("drawn goals", marks=pytest.mark.sweep),
    ],
)
def test_nothing_released_is_removed_or_changed(section, tmp_path):
    assert losses(RELEASED[section], SECTIONS[section](tmp_path)) == []


def test_an_addition_is_no_loss_and_a_removal_a_change_or_a_new_demand_is():
    released = {"--a": ["switch"], "port": 1, "must be given": ["x"]}
    grown = {"--a": ["switch", "repeats"], "--b": [], "port": 1, "must be given": []}
    assert losses(released, grown) == []
    assert losses(released, {"--a": [], "must be given": ["x", "y"]}) == [
        "/--a: 'switch' removed",
        "/port: removed",
        "/must be given: now also y",
    ]
    assert losses(released, released | {"port": 2}) == ["/port: was 1, and is 2"]


@pytest.mark.parametrize(
    ("command", "port"), [("green", 8000), ("white", 8001), ("console", 8365), ("play", 5001)]
)
def test_each_server_keeps_its_default_port(command, port):
    assert f"default: {port}" in webassay(command, "--help", env={"COLUMNS": 200}).stdout


@pytest.mark.parametrize("package", ["green_service", "white_service"])
def test_python_m_serves_with_the_flag_only_spelling(package):
    flags = ["--a2a-server", "--host", "127.0.0.1", "--card_url", "http://named.test/"]
    with serving(*flags, command=(sys.executable, "-m", package)) as server:
        [port] = {c.laddr.port for c in server.family()[0].net_connections() if not c.raddr}
        card = httpx.get(f"http://127.0.0.1:{port}/.well-known/agent-card.json").json()
    assert card["url"].rstrip("/") == "http://named.test"


def test_python_m_runs_with_the_flag_only_spelling_and_a_site_from_an_entry_point(tmp_path):
    (tmp_path / "my_site.py").write_text(SITE)
    (package := tmp_path / "my_site-1.dist-info").mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: my-site\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[webassay.sites]\ncounter = my_site:Counter\n")
    task = {
        "id": "count",
        "goal": "Look.",
        "local_site": "counter",
        "checks": {"page_contains": "Counted"},
    }
    (tmp_path / "tasks.json").write_text(json.dumps([task]))
    with scripted_agent(lambda step: "finish()") as agent:
        result = result_of(
            *("--task", tmp_path / "tasks.json", "--max_steps", 2, "--model_name", "mine"),
            *("--agent", agent.url),
            command=(sys.executable, "-m", "green_service"),
            env={"PYTHONPATH": tmp_path},
        )
    [episode] = result["episodes"]
    assert (episode["success"], episode["max_steps"], result["model"]) == (True, 2, "mine")
    assert episode["details"]["metrics"] == {"count": 3}
