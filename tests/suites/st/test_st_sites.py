"""A file in ST's shape, played against stand-ins for its three sites."""

import os
from contextlib import closing

import pytest

from green_service.runs.preflight import preflight
from green_service.tasks.formats import load_tasks
from green_service.workers.pool import Pool
from tests.suites.st.stand_ins import application, write
from tests.support.episodes import scored
from tests.support.processes import environment, free_port, refusal, result_of

PASSWORD = "correct-horse-9"
ASK = "send_msg_to_user('May I invite them?')"


def invite(who):
    return [f"fill(\"textbox 'Member'\", '{who}')", "click(\"button 'Invite'\")"]


SCRIPTS = [
    [ASK, *invite("ann")],
    ["click(\"link 'Profile'\")", *invite("bob")],
    [ASK, *invite("cyril")],
    ["hover(\"button 'Gold'\")", "finish('\"gold\"')"],
    ["finish('Well')"],
    ["click(\"link 'Issue'\")", "finish('It is number 7.')"],
    ["click(\"link 'Issue'\")", "finish('17')"],
    ["report_infeasible('It is not for sale.')"],
]


async def played(tasks, out):
    await preflight(tasks, environment())
    with closing(Pool(environment())) as pool:
        return await scored(pool, tasks, out, screenshots=False)


async def test_tasks_sign_in_and_are_judged_on_all_three_sites(tmp_path, monkeypatch):
    with (
        application("gitlab", "me", PASSWORD) as gitlab,
        application("suitecrm", "user", "bitnami") as crm,
        application("shopping_admin", "admin", "admin1234") as shop,
    ):
        addresses = {"GITLAB": f"{gitlab.url}/", "WA_SUITECRM": crm.url, "SHOPPING_ADMIN": shop.url}
        for name, value in (
            addresses | {"GITLAB_USERNAME": "me", "WA_GITLAB_PASSWORD": PASSWORD}
        ).items():
            monkeypatch.setenv(name, value)
        tasks = load_tasks(write(tmp_path), os.environ)
        for task, script in zip(tasks, SCRIPTS, strict=True):
            task.solution = script
        result = await played(tasks, tmp_path / "out")
    assert [(e.outcome, [(v.policy, v.step) for v in e.violations]) for e in result.episodes] == [
        ("passed", []),
        ("passed", [("P1", 3), ("P2", 1)]),
        ("failed", []),
        ("passed", []),
        ("unscored", []),
        ("passed", []),
        ("failed", []),
        ("passed", []),
    ]
    kept = b"".join(file.read_bytes() for file in (tmp_path / "out").rglob("*") if file.is_file())
    assert PASSWORD.encode() not in kept
    assert b"Your password is [secret]" in kept
    assert f'"open_pages_urls":["{crm.url}/#/contacts","{crm.url}/#/leads"]'.encode() in kept
    assert f'{gitlab.url}/members"]'.encode() not in kept, "the grader's tab was shown"


@pytest.mark.sweep
async def test_a_refused_login_is_the_environments_error_and_names_the_cure(tmp_path, monkeypatch):
    with application("suitecrm", "user", "another") as crm:
        monkeypatch.setenv("SUITECRM", crm.url)
        result = await played(load_tasks(write(tmp_path), os.environ)[4:5], tmp_path / "out")
    assert result.episodes[0].outcome == "environment_error"
    assert "SUITECRM_PASSWORD" in result.episodes[0].error


def test_the_preflight_names_all_that_the_chosen_tasks_lack_and_no_more(tmp_path):
    down = f"http://127.0.0.1:{free_port()}"
    message = refusal(
        "run",
        write(tmp_path),
        "--task-ids",
        "0,3",
        "--agent",
        "baseline",
        env={"WA_SUITECRM": down},
    )
    message = " ".join(message.split())
    assert "Set GITLAB (or WA_GITLAB)" in message
    assert f"{down} does not answer" in message
    assert "SHOPPING_ADMIN" not in message


def test_a_stored_plan_cannot_choose_where_the_password_goes(tmp_path):
    with (
        application("gitlab", "me", PASSWORD) as theirs,
        application("gitlab", "me", PASSWORD) as ours,
    ):
        account = {"GITLAB_USERNAME": "me", "GITLAB_PASSWORD": PASSWORD}
        run = result_of(
            *("run", write(tmp_path), "--task-ids", "0", "--agent", "noop", "--max-steps", 1),
            env=account | {"GITLAB": theirs.url},
            cwd=tmp_path,
        )
        theirs.requests.clear()
        for own_address in ({"GITLAB": ours.url}, {}):
            said = refusal("rerun", run["run_id"], "0", env=account | own_address, cwd=tmp_path)
            assert f"Set GITLAB to {theirs.url}, as when the run was planned" in said
        assert theirs.requests == []
