"""The model agent against a real model. `run.sh` serves one and sets the two variables."""

import json
import os

import pytest

from tests.support.processes import webassay

pytestmark = pytest.mark.timeout(1800)


def assess(task, *arguments):
    endpoint = ["--base-url", os.environ["LLM_BASE_URL"], "--model-name", os.environ["LLM_MODEL"]]
    # One CPU thread reads a prompt far more slowly than the default deadlines allow.
    patience = ["--concurrency", "1", "--step-timeout", "600"]
    env = {"WEBASSAY_MODEL_TIMEOUT": 590}
    return webassay("run", task, "--json", *endpoint, *patience, *arguments, env=env, timeout=1700)


def test_a_real_model_solves_a_task():
    limits = ["--seeds", "3", "--max-steps", "3", "--max-output-tokens", "120"]
    done = assess("miniwob.click-test", "--temperature", "0", *limits)
    print(done.stderr)
    assert done.returncode == 0
    result = json.loads(done.stdout)
    assert result["score"] >= 1
    assert result["outcomes"]["agent_error"] == 0
    assert {episode["model"] for episode in result["episodes"]} == {os.environ["LLM_MODEL"]}


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--model-name", "no-such-model"], "has no model 'no-such-model'"),
        (["--reasoning-effort", "low"], "refuses --reasoning-effort"),
    ],
)
def test_a_real_servers_refusal_stops_the_run_with_its_reason(arguments, reason):
    done = assess("miniwob.click-test", *arguments)
    assert done.returncode != 0
    assert reason in " ".join(done.stderr.split())
