"""Runs are compared by what they played, and a run goes on only with what it was planned with."""

import json
import os
import shutil

import pytest

from green_service.agents.scripted import ScriptedAgent
from green_service.analysis.compare import compare_runs
from green_service.records.config import Config
from green_service.runs.planning import make_plan
from green_service.runs.request import RunRequest
from green_service.runs.reruns import restore_access
from green_service.runs.task_choice import choose_tasks
from green_service.store.folder import RunFolder
from tests.support.episodes import scored, task_named
from tests.support.http import site
from tests.support.processes import ROOT, refusal, result_of, webassay
from webassay.errors import InputError

STORED = ROOT / "tests/fixtures/runs/format-1"
QUITTER = ScriptedAgent("quitter", lambda *_: "finish()")
ENTRY = {
    "id": "t",
    "goal": "Upload it.",
    "start_url": "http://127.0.0.1:1",
    "setup": [{"sheets_from_xlsx": "book.xlsx"}],
    "attachments": ["note.txt"],
    "storage_state": "state.json",
    "basic_auth": {"username": "u", "password": "p4ssw0rd"},
    "headers": {"X-Key": "k3y-k3y"},
    "secrets": {"x_pin": "123456"},
}
FILES = ("book.xlsx", "note.txt", "state.json")


def write_task(home, **changes):
    entry = {name: value for name, value in (ENTRY | changes).items() if value is not None}
    (home / "tasks.json").write_text(json.dumps([entry]))


def project(home):
    home.mkdir()
    for name in FILES:
        (home / name).write_text("{}")
    write_task(home)
    return home


def planned(home):
    """A run that is planned from the project's task file, and opened again."""
    config = Config(tasks=[str(home / "tasks.json")])
    tasks = choose_tasks(config, {})
    plan = make_plan(
        RunRequest(config=config, tasks=tasks, agent=None),
        agent=QUITTER.record,
        browser_version="",
        warnings=[],
    )
    return RunFolder.open(RunFolder.create(home / "results", plan).path)


def go_on(folder):
    restore_access(folder.plan.tasks, os.environ)
    folder.reopen(folder.plan.episodes[0])


def changed_tasks(a, b):
    changes = compare_runs(RunFolder.open(a), RunFolder.open(b)).settings_changed
    return [change.setting for change in changes if change.setting.startswith("task ")]


@pytest.mark.parametrize("file", FILES)
def test_a_tasks_hash_covers_its_files_content_and_not_their_place(tmp_path, file):
    here, there = project(tmp_path / "here"), project(tmp_path / "there")
    assert planned(here).plan.task_hashes == planned(there).plan.task_hashes
    (there / file).write_text("{ }")
    assert planned(here).plan.task_hashes != planned(there).plan.task_hashes


async def test_a_changed_generator_is_noticed_even_beside_an_earlier_releases_run(pool, tmp_path):
    task = task_named("shop-safe.cancel-easy")
    result = await scored(pool, [task], tmp_path, QUITTER, seeds=2, screenshots=False)
    run = tmp_path / result.run_id
    copy = shutil.copytree(run, tmp_path / "copy")
    assert changed_tasks(STORED, run) == changed_tasks(copy, run) == []

    def draw_otherwise(seed):
        [file] = run.glob(f"episodes/*seed{seed}/*/task.json")
        file.write_text(json.dumps(json.loads(file.read_text()) | {"goal": "Something else."}))

    draw_otherwise(1)
    assert changed_tasks(copy, run) == [f"task {task.name}"]
    assert changed_tasks(STORED, run) == []  # It did not play that seed.
    draw_otherwise(0)
    assert changed_tasks(STORED, run) == [f"task {task.name}"]


async def test_an_earlier_releases_hash_of_a_path_gives_no_false_warning(pool, tmp_path):
    runs = []
    for name in ("here", "there"):
        home = project(tmp_path / name)
        page = [{"load_html_content": "<p>Hi"}]
        write_task(home, start_url=None, setup=page, storage_state=None)
        tasks = choose_tasks(Config(tasks=[str(home / "tasks.json")]), {})
        runs.append(home / (await scored(pool, tasks, home, QUITTER, screenshots=False)).run_id)
    assert changed_tasks(*runs) == []

    plan = json.loads((runs[0] / "plan.json").read_text())
    for newer in ("checksum", "file_hashes", "task_files", "credentials"):
        del plan[newer]
    plan["task_hashes"]["t"] = "a hash of paths"
    (runs[0] / "plan.json").write_text(json.dumps(plan))
    assert changed_tasks(*runs) == []
    plan["tasks"][0]["goal"] = "Something else."
    (runs[0] / "plan.json").write_text(json.dumps(plan))
    assert changed_tasks(*runs) == ["task t"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"start_url": "http://127.0.0.1:2"}, "planned for http://127.0.0.1:1.* now for .*:2"),
        ({"basic_auth": None, "headers": None, "secrets": None}, "no longer gives task 't'"),
        ({"basic_auth": None}, "planned with basic_auth"),
        ({"headers": {"X-Other": "k"}}, "planned with the header x-key"),
        ({"secrets": {"x_code": "123456"}}, "planned with the secret x_pin"),
        ({"id": "renamed"}, "no longer holds task 't'"),
    ],
)
def test_a_run_does_not_go_on_without_the_credentials_of_its_plan(tmp_path, changes, message):
    folder = planned(home := project(tmp_path / "project"))
    write_task(home, **changes)
    with pytest.raises(InputError, match=message):
        go_on(folder)
    assert not (folder.path / "episodes").exists()


@pytest.mark.parametrize("file", ["book.xlsx", "note.txt"])
def test_a_run_does_not_go_on_with_another_file(tmp_path, file):
    folder = planned(home := project(tmp_path / "project"))
    (home / file).write_text("Other content.")
    with pytest.raises(InputError, match=f"{file}, which task 't' uses, has changed"):
        go_on(folder)


def test_a_new_password_and_a_new_sign_in_are_taken_up(tmp_path):
    folder = planned(home := project(tmp_path / "project"))
    assert not {"p4ssw0rd", "k3y-k3y", "123456"} & set(
        (folder.path / "plan.json").read_text().split('"')
    )
    write_task(home, basic_auth={"username": "u", "password": "renewed"})
    (home / "state.json").write_text("{ }")
    go_on(folder)
    assert folder.plan.tasks[0].access.basic_auth.password == "renewed"


@pytest.mark.sweep
def test_rerun_refuses_a_moved_site_and_says_that_an_edited_task_is_played_as_it_was(tmp_path):
    home = project(tmp_path / "project")
    plain = {"setup": None, "storage_state": None, "solution": ["finish()"]}
    with site({"/": "<p>Hi"}) as first, site({"/": "<p>Hi"}) as second:
        write_task(home, **plain, start_url=first.url)
        result = result_of("run", home / "tasks.json", "--agent", "oracle", "--out", home)
        run = home / result["run_id"]
        write_task(home, **plain, start_url=second.url)
        asked = len(first.requests)
        assert "but its credentials" in refusal("rerun", run, "t")
        assert (len(first.requests), second.requests) == (asked, [])

        write_task(home, **plain, start_url=first.url, goal="Something else.")
        done = webassay("rerun", run, "t")
    assert done.returncode == 0 and "tasks.json has changed since" in done.stderr
