"""`export --format chat`, with `--only passed` and `--no-images`."""

import json

import pytest

from tests.analysis.conftest import NO_PEEKING
from tests.support.agents import bid_of
from tests.support.model_server import model_server
from tests.support.processes import result_of, webassay

PIN, KEY = "pin-48151623", "sk-test-Zq81hGv0LmPw77Xy"
PAGE = """<input aria-label=Pin oninput="document.title = this.value">
<button onclick="this.className = 'peeked'">Peek</button>"""
TASKS = {
    "defaults": {
        "setup": [{"load_html_content": PAGE}],
        "checks": [{"response_is": "7"}],
        "policies": [NO_PEEKING],
        "secrets": {"x_pin": "${CARD_PIN}"},
    },
    "tasks": [{"id": name, "goal": f"Be {name}."} for name in ("good", "wrong", "nosy")],
}


def model(request):
    if "Step 2 of" in request.text or "FIRST" in request.text:
        return f"SECOND\n```finish('{8 if 'Be wrong' in request.text else 7}')```"
    if "Be nosy" in request.text:
        return f"FIRST\n```click('{bid_of('button', request.text)}')```"
    return f"FIRST\n```fill('{bid_of('textbox', request.text)}', 'x_pin')```"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    home = tmp_path_factory.mktemp("chat")
    (home / "tasks.json").write_text(json.dumps(TASKS))
    with model_server(model) as server:
        env = {"CARD_PIN": PIN, "OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": server.base_url}
        env["WEBASSAY_USE_SCREENSHOT"] = "1"
        result = result_of("run", "tasks.json", cwd=home, env=env)
    return home / "results" / result["run_id"], server.requests


def exported(run, *flags):
    done = webassay("export", run, "--format", "chat", "--output", "-", *flags)
    assert done.returncode == 0, done.stderr
    assert PIN not in done.stdout and KEY not in done.stdout
    return [json.loads(line)["messages"] for line in done.stdout.splitlines()]


def test_each_line_is_what_the_model_was_sent_and_what_it_said(played):
    run, requests = played
    lines = exported(run)
    assert all(request.images == 1 for request in requests)
    assert sorted(json.dumps(messages[:-1], sort_keys=True) for messages in lines) == sorted(
        json.dumps(request.body["messages"], sort_keys=True) for request in requests
    )
    assert [messages[-1]["content"].split()[0] for messages in lines] == ["FIRST", "SECOND"] * 3


def test_only_passed_leaves_out_failures_and_broken_rules(played):
    lines = exported(played[0], "--only", "passed", "--no-images")
    assert len(lines) == 2 and all("Be good" in json.dumps(messages) for messages in lines)
    assert "image_url" not in json.dumps(lines)


def test_atif_can_go_without_images(played, tmp_path):
    webassay("export", played[0], "--format", "atif", "--no-images", "--output", tmp_path / "atif")
    files = [path for path in (tmp_path / "atif").rglob("*.*") if path.name[0] != "."]
    assert [path.name for path in files] == ["trajectory.json"] * 3
    assert not any('"image"' in path.read_text() for path in files)


def test_an_answer_that_was_asked_for_again_is_not_taught(tmp_path):
    with model_server("MALFORMED", "finish()") as server:
        flags = ["--base-url", server.base_url, "--out", tmp_path]
        result = result_of("run", "miniwob.click-test", *flags)
    [messages] = exported(tmp_path / result["run_id"])
    assert [message["role"] for message in messages] == ["system", "user", "assistant"]
    assert messages[-1]["content"] == "finish()"
