import json
from zipfile import ZipFile

import pytest

from green_service.episode.tracing import is_private, keep_trace
from green_service.records.worker_messages import EpisodeSpec
from tests.support.episodes import page_task, scored, task_from

PAGE = "<input aria-label=Name><button onclick=\"if (confirm('Sure?')) this.after('Saved')\">Save</button>"
FIELDS = {
    "checks": [{"page_contains": "Saved"}],
    "solution": ['fill("textbox", "Ada")', 'click("button")', "accept_dialog()"],
}
SITE = {"start_url": "http://127.0.0.1:3000"}


async def test_a_trace_holds_the_actions_and_leaves_the_episode_as_it_was(pool, tmp_path):
    tasks = [page_task(PAGE, **FIELDS)]
    plain = await scored(pool, tasks, tmp_path / "plain")
    traced = await scored(pool, tasks, tmp_path / "traced", trace=True)
    assert traced.score == plain.score == 1
    assert traced.episodes[0].details.action_history == plain.episodes[0].details.action_history
    [file] = tmp_path.rglob("trace.zip")
    assert file.parent.name == "attempt-1" and traced.run_id in file.parts
    with ZipFile(file) as archive:
        events = [json.loads(line) for line in archive.read("trace.trace").splitlines()]
    calls = {event["method"]: event["params"] for event in events if event["type"] == "before"}
    assert calls["keyboardInsertText"]["text"] == "Ada" and "mouseDown" in calls
    assert any(event["type"] == "frame-snapshot" for event in events)


async def test_a_task_with_secrets_is_played_without_one(pool, tmp_path):
    task = page_task(PAGE, secrets={"x_pin": "open-sesame"}, **FIELDS)
    result = await scored(pool, [task], tmp_path, trace=True)
    assert result.score == 1 and "No trace is kept for 1 task" in result.warnings[0]
    assert not list(tmp_path.rglob("trace.zip"))


async def test_the_worker_itself_refuses_to_trace_secrets_and_the_reason_is_kept(pool, tmp_path):
    task = page_task(PAGE, secrets={"x_pin": "open-sesame"})
    spec = EpisodeSpec(task=task, seed=0, channels={"axtree"}, episode_timeout=600, trace=True)
    async with pool.environment(spec, 90) as env:
        assert not (await env.reset()).stop_reason
        await keep_trace(env, tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["no-trace.txt"]
    assert "secrets" in (tmp_path / "no-trace.txt").read_text()


@pytest.mark.parametrize(
    "fields",
    [
        {"storage_state": "state.json"},
        {"headers": {"X-Key": "k"}},
        {"basic_auth": {"username": "u", "password": "p"}},
        {"setup": [{"set_cookies": {"cookies": [{"name": "session", "value": "s"}]}}]},
    ],
)
def test_every_way_of_signing_in_makes_a_task_private(fields):
    assert is_private(task_from(**SITE, **fields)) and not is_private(task_from(**SITE))
