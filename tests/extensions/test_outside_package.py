"""The package of docs/guides/extending.md, really installed, and packages that are broken or clash."""

import json
import sys
from pathlib import Path

import pytest

from green_service import SuiteTask, build_task, fill_task
from tests.support.agents import scripted_agent
from tests.support.environments import uv
from tests.support.processes import ROOT, refusal, result_of, webassay

TALLY = Path(__file__).with_name("tally")


@pytest.fixture(scope="module")
def with_tally(tmp_path_factory):
    """The variables under which a command finds the package."""
    target = tmp_path_factory.mktemp("installed")
    uv("pip", "install", "--python", sys.executable, "--no-deps", "--target", target, TALLY)
    return {"PYTHONPATH": target}


def register(folder, package, source, **groups):
    """Leaves in a folder what installing a package of one module would."""
    (folder / f"{package}.py").write_text(source)
    metadata = folder / f"{package}-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n")
    sections = [f"[webassay.{group}]\n{lines}\n" for group, lines in groups.items()]
    (metadata / "entry_points.txt").write_text("".join(sections))
    return {"PYTHONPATH": folder}


def test_the_docs_show_the_package_that_is_tested():
    page = (ROOT / "docs/guides/extending.md").read_text()
    for name in ("pyproject.toml", "tally.py"):
        assert (TALLY / name).read_text() in page


def test_its_suite_is_run_regraded_and_reported(with_tally, tmp_path):
    here = {"env": with_tally, "cwd": tmp_path}
    assert "tally.count-up" in webassay("tasks", "tally", **here).stdout
    result = result_of("run", "tally", "--agent", "oracle", "--seeds", 2, **here)
    assert [episode["outcome"] for episode in result["episodes"]] == ["passed", "passed"]
    assert len({episode["details"]["goal"] for episode in result["episodes"]}) == 2
    [plan] = tmp_path.rglob("plan.json")
    assert json.loads(plan.read_text())["versions"]["tally"] == "1.0"

    assert result_of("grade", result["run_id"], **here)["score"] == 2
    # A report needs only the record, and so is written where the package is not installed.
    assert webassay("report", result["run_id"], "--output", "r.html", cwd=tmp_path).returncode == 0
    assert "the counter showed" in (tmp_path / "r.html").read_text()
    without = json.loads(webassay("grade", result["run_id"], "--json", cwd=tmp_path).stdout)
    assert [episode["outcome"] for episode in without["episodes"]] == ["unscored", "unscored"]
    assert "No check named 'tally_shows' is installed" in json.dumps(without)


def test_its_suite_passes_the_audit(with_tally):
    report = result_of("audit", "tally", "--seeds", 1, env=with_tally)
    assert (report["tasks"], report["findings"], report["not_checked"]) == (1, [], [])


def leave_if_asked(step):
    is_on_counter = step["url"] == "http://tally.localhost/"
    return (
        "goto('http://tally.localhost/elsewhere')"
        if step["goal"] == "Leave." and is_on_counter
        else "finish()"
    )


def test_its_check_and_site_work_in_a_task_file_and_a_missing_probe_is_unscored(
    with_tally, tmp_path
):
    on_site = {"local_site": "tally", "site_params": {"start": 7}}
    entries = [
        on_site | {"checks": {"all": [{"tally_shows": 7}]}},
        on_site | {"checks": {"tally_shows": 8}},
        on_site | {"goal": "Leave.", "checks": {"tally_shows": 7}},
        # The probe raises here, since the task has no such site.
        {"setup": {"load_html_content": "<output>7</output>"}, "checks": {"tally_shows": 7}},
    ]
    file = tmp_path / "mine.json"
    file.write_text(json.dumps({"defaults": {"goal": "Look."}, "tasks": entries}))
    with scripted_agent(leave_if_asked) as agent:
        done = webassay("run", file, "--agent", agent.url, "--json", env=with_tally)
    outcomes = [episode["outcome"] for episode in json.loads(done.stdout)["episodes"]]
    assert outcomes == ["passed", "failed", "failed", "unscored"]


FAULTY = """
from green_service import Suite

class Unlistable(Suite):
    def tasks(self, environ):
        raise KeyError("data")

    def recognises(self, document):
        raise KeyError("format")

class Greedy(Unlistable):
    variables = "MY_KEY"
"""


def test_a_broken_package_is_named_and_breaks_no_other(tmp_path):
    register(tmp_path, "dead", "import absent", suites="dead = dead:S", checks="dead = dead")
    suites = "unlistable = faulty:Unlistable\ngreedy = faulty:Greedy\nodd = json:loads"
    env = register(tmp_path, "faulty", FAULTY, suites=suites)
    listing = webassay("tasks", env=env)
    assert "miniwob.click-test" in listing.stdout
    for said in [
        "The suite 'dead' of the package dead failed to load (ModuleNotFoundError",
        "The suite 'unlistable' failed to list its tasks (KeyError: 'data'), at ",
        "`variables` must be a list",
        "json:loads is not a subclass of Suite",
    ]:
        assert said in listing.stderr
    assert "No module named 'absent'" in refusal("run", "dead.one", "--agent", "noop", env=env)

    (tmp_path / "mine.yaml").write_text("{goal: Look., checks: {url_contains: x}}")
    from_file = webassay("tasks", tmp_path / "mine.yaml", env=env)
    assert "mine.0" in from_file.stdout
    assert "The checks 'dead' of the package dead failed to load" in from_file.stderr


RIVAL = """
from typing import Literal
from green_service import Check, Suite

class Mine(Suite):
    def tasks(self, environ):
        return []

class Always(Check):
    kind: Literal["url_contains"] = "url_contains"

class Twice(Check):
    kind: Literal["twice"] = "twice"
"""


def test_a_bundled_name_cannot_be_taken_and_a_name_of_two_packages_is_refused(tmp_path):
    register(tmp_path, "one", RIVAL, suites="shop = one:Mine\nmine = one:Mine", checks="a = one")
    env = register(tmp_path, "two", RIVAL, suites="mine = two:Mine", checks="b = two:Twice")
    listing = webassay("tasks", "shop", env=env)
    assert "shop.add-1" in listing.stdout
    assert "Ignored the suite 'shop' of the package one" in listing.stderr
    assert "register a suite named 'mine'" in refusal("tasks", "mine", env=env)

    (tmp_path / "mine.yaml").write_text("{goal: Look., checks: [{url_contains: x}, twice]}")
    said = refusal("tasks", tmp_path / "mine.yaml", env=env)
    assert "Ignored the check 'url_contains' of the package one" in said
    assert "checks.1: Both" in said


def test_fields_that_could_not_take_effect_are_refused():
    with pytest.raises(ValueError, match="max_steps: give it in the suite's `tasks`"):
        fill_task(SuiteTask(name="t"), goal="Look.", max_steps=3)
    with pytest.raises(ValueError, match="only in a task file"):
        build_task("t", goal="Look.", start_url="http://127.0.0.1:1", headers={"X-Key": "k"})
