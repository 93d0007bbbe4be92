"""The judge against a real model. It shows that they are wired up, and nothing about accuracy."""

import json
import os

import pytest

from tests.support.processes import result_of

pytestmark = pytest.mark.timeout(1800)


def test_a_real_model_gives_a_structured_verdict(tmp_path):
    task = {
        "goal": "Give the price of tea.",
        "setup": [{"load_html_content": "<h1>Tea costs 4 pounds</h1>"}],
        "rubrics": ["The final message gives the price."],
        "solution": ["finish('4 pounds')"],
    }
    (tmp_path / "tasks.json").write_text(json.dumps([task]))
    model = os.environ["LLM_MODEL"]
    judge = ["--judge-base-url", os.environ["LLM_BASE_URL"], "--judge-model", model]
    run = ["run", "tasks.json", "--agent", "oracle", "--auto-judge", "--judge-timeout", 600]
    [episode] = result_of(*run, *judge, cwd=tmp_path, timeout=1700)["episodes"]
    [judgement] = episode["details"]["judgements"]
    print(json.dumps(judgement, indent=1))
    assert episode["outcome"] in ("passed", "failed")
    assert judgement["model"] == model
    assert judgement["usage"]["input_tokens"] > 100
