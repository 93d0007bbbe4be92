"""A faulty site costs only its own episode, and the log says where the fault is."""

import json

from tests.support.processes import webassay

SITE = """
import sys
from starlette.responses import HTMLResponse
from green_service.sites import Site

class Faulty(Site):
    def __init__(self, params):
        self.fault, self.visits = params["fault"], 0
        if self.fault == "start":
            raise KeyError("no such table")

    async def app(self, scope, receive, send):
        self.visits += scope["path"] == "/"
        await HTMLResponse("<a href=/>Again</a>")(scope, receive, send)

    def state(self):
        if self.fault == "state" and self.visits > 1:
            return {"seen": {1, 2}}
        if self.fault == "exit":
            sys.exit(3)
        return {"pair": (1, 2), 7: "\\ud800", "metrics": {"visits": self.visits, "mood": "fine"}}

    def close(self):
        if self.fault == "close":
            raise OSError("the database is locked")
"""


def install_site(folder):
    (folder / "faulty.py").write_text(SITE)
    (about := folder / "faulty-1.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: faulty\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[webassay.sites]\nfaulty = faulty:Faulty\n")


def test_each_fault_of_a_site_stays_in_its_own_episode(tmp_path):
    install_site(tmp_path)
    faults = ["close", "state", "start", "exit", "none"]
    tasks = [
        {
            "id": fault,
            "goal": "Look again.",
            "local_site": "faulty",
            "site_params": {"fault": fault},
            "checks": {"page_contains": "Again"},
            "solution": ["click('link')", *["noop(500)"] * 6 * (fault == "none")],
        }
        for fault in faults
    ]
    (tmp_path / "t.json").write_text(json.dumps(tasks))
    done = webassay(
        *("run", tmp_path / "t.json", "--agent", "oracle", "--concurrency", 5, "--json"),
        env={"PYTHONPATH": tmp_path},
    )
    assert done.returncode == 0, done.stderr
    episodes = json.loads(done.stdout)["episodes"]
    assert [(e["outcome"], e["attempts"]) for e in episodes] == [
        ("passed", 1),
        *[("environment_error", 3)] * 3,
        ("passed", 1),
    ]
    assert "state as JSON: TypeError" in episodes[1]["error"]
    assert "KeyError: 'no such table'" in episodes[2]["error"]
    assert episodes[4]["details"]["metrics"] == {"visits": 2}
    for line in ('raise OSError("the database is locked")', 'raise KeyError("no such table")'):
        assert line in done.stderr


def test_a_broken_install_is_not_blamed_on_the_browser(tmp_path):
    (tmp_path / "greenlet.py").write_text("raise ImportError('built for another Python')\n")
    done = webassay("run", "miniwob.click-test", "--agent", "noop", env={"PYTHONPATH": tmp_path})
    last_line = done.stderr.strip().splitlines()[-1]
    assert done.returncode == 2
    assert "ImportError: built for another Python" in last_line
    assert "WEBASSAY_BROWSER" not in done.stderr
    assert 'greenlet.py", line 1' in done.stderr
