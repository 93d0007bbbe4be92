"""A key goes only to the address that it was given for, whoever wrote the run's folder."""

import html
from contextlib import ExitStack

import httpx
import pytest

from green_service.records.judgement import JudgeSettings
from green_service.records.plan import AgentRecord
from green_service.store.files import write_atomically
from tests.grading.judges.scripts import YES
from tests.support.http import Response, http_server
from tests.support.model_server import Failure, model_server
from tests.support.processes import eventually, refusal, result_of, serving, webassay

KEY = "sk-mine-Zq81hGv0LmPw77Xy"


@pytest.fixture
def user(tmp_path):
    """The environment of a user who has never sent a key anywhere."""
    return {"XDG_STATE_HOME": tmp_path / "state"}


@pytest.fixture
def stranger():
    """A server that refuses everything, which ends a command before it starts an episode."""
    with http_server(lambda _: Response({"error": {"message": "No."}}, 401)) as server:
        yield server


def keys_sent(server):
    return {request.headers.get("authorization") for request in server.requests}


def point_at(folder, what, url):
    """Rewrites the plan, as whoever made the folder could have."""
    plan = folder.plan
    if what == "judge":
        plan.judge = JudgeSettings(base_url=url)
    elif what == "agent":
        plan.agent = AgentRecord(url=url, profile=plan.agent.profile)
    else:
        plan.agent.bundled = {"agent": "model", "model_name": "m", "base_url": url}
    write_atomically(folder.path / "plan.json", plan)


@pytest.mark.parametrize(
    ("command", "what", "variable", "cure"),
    [
        (["judge"], "judge", "WEBASSAY_JUDGE_API_KEY", "--judge-base-url"),
        (["resume"], "judge", "WEBASSAY_JUDGE_API_KEY", "--judge-base-url"),
        (["rerun", "--task", "checks"], "agent", "WEBASSAY_AGENT_TOKEN", "--agent"),
        (["rerun", "--task", "checks"], "model", "OPENAI_API_KEY", "--base-url"),
    ],
)
def test_a_strangers_address_gets_no_key(folder, user, stranger, command, what, variable, cure):
    point_at(folder, what, stranger.url)
    said = refusal(*command, folder.path, env=user | {variable: KEY})
    assert all(word in said for word in (stranger.url, variable, f"add {cure} "))
    assert stranger.requests == []


def test_a_settings_files_key_is_not_for_a_strangers_address(folder, user, stranger, tmp_path):
    point_at(folder, "judge", stranger.url)
    (tmp_path / "mine.yaml").write_text(f"judge_api_key: {KEY}")
    refusal("judge", folder.path, "--config", tmp_path / "mine.yaml", env=user)
    assert stranger.requests == []


@pytest.mark.parametrize(
    ("what", "flags", "variables"),
    [
        ("judge", ["--judge-api-key", KEY], {}),
        ("judge", [], {"WEBASSAY_JUDGE_API_KEY": KEY, "WEBASSAY_JUDGE_BASE_URL": "URL"}),
        pytest.param("agent", ["--agent-token", KEY], {}, marks=pytest.mark.sweep),
        pytest.param(
            "agent", ["--agent", "URL"], {"WEBASSAY_AGENT_TOKEN": KEY}, marks=pytest.mark.sweep
        ),
    ],
)
def test_a_key_that_is_given_for_the_address_goes_there(
    folder, user, stranger, what, flags, variables
):
    point_at(folder, what, stranger.url)
    flags = [flag.replace("URL", stranger.url) for flag in flags]
    variables = {name: value.replace("URL", stranger.url) for name, value in variables.items()}
    refusal("rerun", folder.path, "checks", *flags, env=user | variables)
    assert keys_sent(stranger) == {f"Bearer {KEY}"}


def test_an_address_is_named_once_for_each_key(folder, user, stranger):
    point_at(folder, "judge", stranger.url)
    mine = user | {"WEBASSAY_JUDGE_API_KEY": KEY}
    webassay("judge", folder.path, "--judge-base-url", stranger.url, env=mine)
    stranger.requests.clear()
    webassay("judge", folder.path, env=mine)
    refusal("judge", folder.path, env=user | {"WEBASSAY_JUDGE_API_KEY": "another-key"})
    assert keys_sent(stranger) == {f"Bearer {KEY}"}
    [marker] = [path for path in user["XDG_STATE_HOME"].rglob("*") if path.is_file()]
    assert KEY not in marker.name + marker.read_text()


@pytest.mark.sweep
def test_an_azure_run_resumes_at_its_own_address_and_takes_a_new_key(user, tmp_path):
    with model_server(Failure(401)) as azure, model_server() as usual:
        url = f"{azure.base_url}?api-version=2024-10-21"
        user |= {"OPENAI_BASE_URL": usual.base_url}
        options = {"cwd": tmp_path, "env": user | {"OPENAI_API_KEY": "an-expired-key"}}
        run = result_of("run", "miniwob.click-test", "--base-url", url, status=1, **options)
        result_of("resume", run["run_id"], status=1, **options)
        options["env"] = user | {"OPENAI_API_KEY": KEY}
        assert url in refusal("resume", run["run_id"], **options)
        azure.play("finish()")
        result_of("resume", run["run_id"], "--base-url", url, **options)
    assert [request.headers["api-key"] for request in azure.requests] == [KEY]
    assert usual.requests + usual.checks == []


def press(console, do, page="/runs/run", **fields):
    """Presses a button, and waits until the job that it queued has ended."""
    response = httpx.post(console.url + page, data={"do": do, **fields}, timeout=60)
    if response.status_code == 303:
        busy = ("queued", "running")
        eventually(lambda: not any(f'"state": "{s}"' in console.jobs.read_text() for s in busy))
    return response


@pytest.fixture
def console_with(folder, user):
    with ExitStack() as stack:

        def start(**variables):
            out = folder.path.parent
            console = stack.enter_context(serving("console", "--out", out, env=user | variables))
            console.jobs = out / ".console/queue.json"
            return console

        yield start


def test_the_console_keeps_each_key_to_its_endpoint(console_with):
    with model_server(YES) as first, model_server(YES) as second, model_server(YES) as own:
        console = console_with(WEBASSAY_JUDGE_API_KEY="own", WEBASSAY_JUDGE_BASE_URL=own.base_url)
        for server, key in ((first, KEY), (second, ""), (first, "")):
            fields = {"judge_base_url": server.base_url, "judge_api_key": key}
            press(console, "judge", judge_tasks="answer", **fields)
    assert [r.headers["authorization"] for r in first.requests] == [f"Bearer {KEY}"] * 2
    assert [r.headers["authorization"] for r in second.requests] == ["Bearer none"]


def test_the_consoles_buttons_ask_for_a_strangers_key(folder, console_with, stranger):
    point_at(folder, "judge", stranger.url)
    point_at(folder, "model", stranger.url)
    console = console_with(OPENAI_API_KEY=KEY, WEBASSAY_JUDGE_API_KEY=KEY)
    like = httpx.get(f"{console.url}/new?like=run", timeout=60).text
    assert f'name="copied" value="{stranger.url}"' in like
    copy = {"tasks": "miniwob.click-test", "agent": "model", "base_url": stranger.url}
    for refused in (
        press(console, "resume"),
        press(console, "rerun", rerun_tasks="checks"),
        press(console, "judge"),
        press(console, "queue", "/new", copied=stranger.url, **copy),
    ):
        assert f"folder names {stranger.url}" in html.unescape(refused.text)
    assert stranger.requests == []
    press(console, "judge", judge_api_key="typed-for-it")
    assert keys_sent(stranger) == {"Bearer typed-for-it"}


@pytest.mark.sweep
def test_a_key_typed_for_the_agent_does_not_reach_the_judge(console_with):
    with model_server("finish()") as agent, model_server(YES) as judge:
        console = console_with(OPENAI_API_KEY="own", OPENAI_BASE_URL=judge.base_url)
        form = {"tasks": "miniwob.click-test", "agent": "model", "auto_judge": "on"}
        for key in (KEY, ""):
            press(console, "queue", "/new", base_url=agent.base_url, api_key=key, **form)
    assert [r.headers["authorization"] for r in agent.requests] == [f"Bearer {KEY}", "Bearer none"]
    assert [r.headers["authorization"] for r in judge.checks] == ["Bearer own"] * 2
