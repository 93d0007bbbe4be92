"""An episode that resets a site never overlaps another on it, in one command or in two."""

import yaml

from tests.support.http import Response, site
from tests.support.processes import eventually, result_of, started

PAGE = "<button onclick=\"fetch('/save', {method: 'POST'})\">Save</button>"
WORKER = {"id": "works", "solution": ["click(\"button 'Save'\")", "noop(4000)"]}
IDLER = {"id": "idles", "solution": ["noop(2000)"], "reset": "/reset"}


def application():
    saved = []
    return site(
        {
            "/": PAGE,
            "/save": lambda _: saved.append(1) or Response(),
            "/reset": lambda _: saved.clear() or Response(),
            "/state": lambda _: {"saved": len(saved)},
        }
    )


def write(file, url, *tasks):
    check = {"http": {"url": "/state", "json": {"saved": 1}, "wait": 0}}
    shared = {"goal": "Save.", "start_url": url, "checks": check}
    file.write_text(yaml.safe_dump({"defaults": shared, "tasks": list(tasks)}))
    return "run", file, "--agent", "oracle", "--concurrency", 2


def test_a_reset_makes_its_site_shared(tmp_path):
    with application() as server:
        result = result_of(
            *write(tmp_path / "t.yaml", server.url, WORKER | {"reset": "/reset"}, IDLER)
        )
    assert [episode["outcome"] for episode in result["episodes"]] == ["passed", "failed"]


def test_another_command_s_reset_waits_for_an_episode_that_has_none(tmp_path):
    with application() as server:
        slow = WORKER | {"solution": [WORKER["solution"][0], *["noop(5000)"] * 2]}
        working = write(tmp_path / "a.yaml", server.url, slow)
        other_name = server.url.replace("127.0.0.1", "localhost")
        with started(*working, "--fail-under", 100) as first:
            eventually(lambda: any(request.path == "/save" for request in server.requests))
            second = result_of(*write(tmp_path / "b.yaml", other_name, IDLER))
            assert (first.process.wait(90), second["score"]) == (0, 0)
