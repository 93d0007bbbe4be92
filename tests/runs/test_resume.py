"""A run that is stopped, killed or starved loses nothing that had finished."""

import json
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.agents import click_the_button, message, scripted_agent
from tests.support.callers import get, request_for, result_in, said, send
from tests.support.disks import small_disk
from tests.support.http import Response
from tests.support.model_server import Failure, model_server
from tests.support.processes import (
    alive,
    eventually,
    refusal,
    result_of,
    serving,
    started,
    webassay,
)

CLICK = "miniwob.click-test"
STORED_RUNS = Path(__file__).parents[1] / "fixtures/runs"


def paid_click(step):
    return message({"action": click_the_button(step), "usage": {"input_tokens": 10, "cost_usd": 1}})


@contextmanager
def agent_that_stalls_at(number):
    def behave(step):
        return agent.closing.wait() and "" if len(agent.steps) == number else paid_click(step)

    with scripted_agent(behave) as agent:
        yield agent


def attempts(result):
    return [episode["attempts"] for episode in result["episodes"]]


@pytest.mark.parametrize(
    "how", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.sweep), signal.SIGKILL]
)
def test_a_stopped_run_is_resumed_and_leaves_no_process(tmp_path, how):
    with agent_that_stalls_at(3) as agent:
        flags = [
            "--seeds",
            4,
            "--concurrency",
            1,
            "--agent",
            agent.url,
            "--out",
            tmp_path,
            "--json",
        ]
        with started("run", CLICK, *flags) as running:
            eventually(lambda: len(agent.steps) == 3)
            [run], family = tmp_path.iterdir(), running.family()
            if how == signal.SIGINT:
                assert "Another process" in refusal("resume", run)
            running.process.send_signal(how)
            printed = running.process.communicate()[0]
            if how != signal.SIGKILL:
                assert (running.process.returncode, json.loads(printed)["score"]) == (1, 2)
                assert f"webassay resume {run}" in running.log and "Traceback" not in running.log
        eventually(lambda: not alive(family))
        result = result_of("resume", run.name, "--out", tmp_path)
    assert (result["score"], attempts(result), result["usage"]["cost_usd"]) == (4, [1, 1, 2, 1], 4)
    assert len(agent.steps) == 5


def test_a_killed_servers_task_still_answers_and_its_damaged_run_is_finished(tmp_path):
    with agent_that_stalls_at(4) as agent:
        with serving("green", "--out", tmp_path) as green:
            done = send(green, request_for(agent, tasks=CLICK))
            cut = send(
                green, request_for(agent, tasks=CLICK, seeds=4, concurrency=1), blocking=False
            )
            eventually(lambda: len(agent.steps) == 4)
            green.process.kill()
        [run] = tmp_path.glob(f"*{cut['id'][:8]}")
        for record in (
            next(run.glob("episodes/00001*/*/end.json")),
            next(run.glob("episodes/00002*/*/steps.jsonl")),
        ):
            record.write_bytes(record.read_bytes()[:40])

        with serving("green", "--out", tmp_path) as green:
            assert result_in(get(green, done)) == result_in(done)
            assert get(green, cut)["status"]["state"] == "failed" and "interrupted" in said(
                get(green, cut)
            )
            seconds_before = result_in(get(green, cut))["time_used"]
            result = result_of("resume", run)
            assert get(green, cut)["status"]["state"] == "completed"
    assert (result["score"], attempts(result)) == (4, [1, 2, 2, 1])
    assert result["usage"]["input_tokens"] == 50 and result["time_used"] > seconds_before > 0


def test_sigterm_ends_a_busy_server_with_its_browsers(tmp_path):
    with agent_that_stalls_at(1) as agent, serving("green", "--out", tmp_path) as green:
        send(green, request_for(agent, tasks=CLICK), blocking=False)
        eventually(lambda: agent.steps)
        family = green.family()
        green.process.terminate()
        assert green.process.wait(60) == 0
        eventually(lambda: not alive(family))
    assert json.loads(next(tmp_path.glob("*/status.json")).read_text())["state"] == "stopped"


def test_a_full_disk_stops_the_run_resumably(baseline, tmp_path):
    with small_disk(tmp_path, "160k") as remount:
        flags = ["--seeds", 10, "--concurrency", 1, "--agent", baseline.url, "--out", tmp_path]
        stopped = result_of("run", CLICK, *flags, status=1)
        assert "No space left" in stopped["reason"] and 0 < stopped["score"] < 10
        assert remount("size=20m")
        result = result_of("resume", tmp_path / stopped["run_id"])
        assert result["score"] == 10 and set(attempts(result)[: stopped["score"]]) == {1}


@pytest.mark.sweep
def test_a_spending_limit_stops_the_run_and_a_higher_one_lets_it_go_on(tmp_path):
    with scripted_agent(paid_click) as agent:
        flags = ["--seeds", 5, "--concurrency", 1, "--agent", agent.url, "--out", tmp_path]
        first = result_of("run", CLICK, *flags, "--max-cost", 2, status=1)
        run = tmp_path / first["run_id"]
        second = result_of("resume", run, "--max-cost", 99, "--max-tokens", 30, status=1)
    assert (first["score"], first["max_score"], second["score"], len(agent.steps)) == (2, 5, 3, 3)
    assert "max_cost" in first["reason"] and "max_tokens" in second["reason"]


@pytest.mark.sweep
def test_a_provider_out_of_quota_stops_the_run_resumably(tmp_path):
    with model_server("click('13')", Failure(429, "No quota.", "insufficient_quota")) as model:
        key = {"OPENAI_API_KEY": "sk-never-in-a-record"}
        flags = [
            "--base-url",
            model.base_url,
            "--model-name",
            "m",
            "--temperature",
            0.5,
            "--concurrency",
            1,
        ]
        stopped = result_of(
            "run", CLICK, "--seeds", 3, *flags, "--out", tmp_path, env=key, status=1
        )
        assert "no quota" in stopped["reason"] and stopped["outcomes"]["canceled"] == 2
        model.play("click('13')")
        assert result_of("resume", tmp_path / stopped["run_id"], env=key)["score"] == 3
    assert [(r.body["model"], r.body["temperature"]) for r in model.requests] == [("m", 0.5)] * 2
    assert not any(
        b"never-in-a-record" in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file()
    )


@pytest.mark.sweep
def test_rerun_plays_errors_or_chosen_tasks_and_keeps_the_earlier_attempts(tmp_path):
    with scripted_agent(
        lambda step: Response(status=500) if len(agent.steps) == 1 else "finish()"
    ) as agent:
        flags = ["--concurrency", 1, "--agent", agent.url, "--out", tmp_path]
        run = tmp_path / result_of("run", CLICK, "miniwob.click-button", *flags)["run_id"]
        errors = result_of("rerun", run)
        assert "Did you mean" in refusal("rerun", run, "miniwob.click-buton")
        chosen = result_of("rerun", run, "click-button")
    assert (attempts(errors), attempts(chosen)) == ([2, 1], [2, 2])
    assert (
        chosen["outcomes"]["failed"] == 2
        and "A rerun replaced a scored attempt in 2 episodes" in chosen["warnings"][0]
    )
    first = json.loads(next(run.glob("episodes/00000*/attempt-1/end.json")).read_text())
    assert first["stop_reason"] == "agent_failed"


@pytest.mark.parametrize("stored", sorted(STORED_RUNS.iterdir()), ids=lambda path: path.name)
def test_a_run_stored_in_each_format_opens_whole(tmp_path, stored):
    run = shutil.copytree(stored, tmp_path / "moved")
    then, now = json.loads((run / "result.json").read_text()), result_of("resume", run)
    assert holds(now, then)
    assert holds(result_of("grade", run), then)

    plan = json.loads((run / "plan.json").read_text())
    (run / "plan.json").write_text(json.dumps(plan | {"format_version": 99}))
    assert "Upgrade webassay" in refusal("resume", run)


def holds(now, then):
    """Results may gain keys."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return all(holds(*pair) for pair in zip(now, then, strict=True))
    return now == then


def test_a_spending_limit_applies_whatever_else_the_usage_holds(tmp_path):
    usage = {"input_tokens": 308.5, "output_tokens": "a few", "cost_usd": 2}
    with scripted_agent(lambda step: message({"action": "noop(0)", "usage": usage})) as agent:
        flags = ["--max-cost", 1, "--agent", agent.url, "--out", tmp_path]
        done = webassay("run", CLICK, *flags, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, len(agent.steps), result["usage"]["input_tokens"]) == (1, 1, 308)
    assert "max_cost" in result["reason"] and "cannot be used for: output_tokens" in done.stderr
