"""What becomes of a job when its process ends, and of the jobs that an earlier release queued."""

import json
import shlex
from pathlib import Path

import httpx
import pytest

from green_service.console.jobs import Job, JobQueue
from green_service.records.plan import Status
from tests.support.agents import click_the_button, scripted_agent
from tests.support.processes import eventually
from webassay.errors import InputError


@pytest.mark.parametrize(
    ("released", "now"),
    [
        ("run a b /out/.console/uploads/1/t.yaml --agent noop --trace --out /out", None),
        ("run --agent noop --no-screenshots --exclude=--trace=1 --out /out", None),
        ("run --agent mine --tasks-from /out/b --prompt=-Go --start-url a.test --out /out", None),
        ("run a --agent mine --config /agents.yaml --out /out", None),
        ("run a --seed 3 --seed 7 --out /out", "run a --seeds 3,7 --out /out"),
        ("run a --seed 3 --out /out", "run a --seeds 3, --out /out"),
        ("resume /out/id --max-cost 9", None),
        ("rerun /out/id --task a --task=-b --errors", None),
        ("judge /out/id --task a --judge-mode agent --rejudge-errors --rubrics R1,R2", None),
        ("judge /out/id --rejudge-all --all-tasks", None),
    ],
)
def test_a_job_that_was_stored_as_arguments_runs_the_same_command(released, now):
    job = Job.model_validate({"title": "", "run_id": "id", "arguments": shlex.split(released)})
    stored_again = Job.model_validate_json(job.model_dump_json())

    assert stored_again.request.arguments(Path("/out"), "id") == shlex.split(now or released)


@pytest.mark.parametrize("arguments", [[], [1], None, ["green"], ["run", "--ray", "local"]])
def test_a_queue_with_arguments_that_no_form_made_is_refused(arguments, tmp_path):
    (tmp_path / ".console").mkdir()
    job = {"title": "", "run_id": "id", "arguments": arguments}
    (tmp_path / ".console/queue.json").write_text(json.dumps({"jobs": [job]}))

    with pytest.raises(InputError, match="cannot be read"), JobQueue(tmp_path, 1, {}):
        pass


def test_a_released_status_tells_an_interruption_from_a_stop():
    def was_interrupted(reason):
        stored = json.dumps({"state": "stopped", "reason": reason, "seconds": 1})
        return Status.model_validate_json(stored).was_interrupted

    assert was_interrupted("It was interrupted.")
    assert not was_interrupted("It used 9 tokens, and max_tokens is 5.")


def test_a_run_that_stops_at_its_limit_leaves_the_queue_and_a_refused_resume_stays(console):
    def jobs():
        return json.loads((console.out / ".console/queue.json").read_text())["jobs"]

    def behave(step):
        return json.dumps({"action": click_the_button(step), "usage": {"cost_usd": 2}})

    with scripted_agent(behave) as agent:
        form = {"do": "queue", "tasks": "miniwob.click-test", "agent": "address"}
        form |= {"address": agent.url, "seeds": 2, "concurrency": 1, "max_cost": 1}
        assert httpx.post(f"{console.url}/new", data=form, timeout=60).status_code == 303
        eventually(lambda: not jobs())
    [run] = console.out.glob("2*")
    assert "max_cost" in json.loads((run / "status.json").read_text())["reason"]

    # The agent has gone, and the folder still holds the earlier job's status and result.
    httpx.post(f"{console.url}/runs/{run.name}", data={"do": "resume", "max_cost": 9}, timeout=60)
    eventually(lambda: [job["state"] for job in jobs()] == ["failed"])
    assert "Cannot reach the agent" in jobs()[0]["problem"]
