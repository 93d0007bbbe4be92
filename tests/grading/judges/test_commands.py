import json
import shlex
import signal

import pytest

from tests.grading.judges.scripts import NO, YES, agreeable, attempt_at, judged
from tests.support.model_server import Answer, Failure
from tests.support.processes import eventually, refusal, result_of, started, webassay

TASK = {
    "goal": "Say hello.",
    "setup": [{"load_html_content": "<p>Hello</p>"}],
    "rubrics": ["It says hello."],
    "solution": ["finish('Hello')"],
}


def test_judge_shows_its_figures_and_gates_on_the_pass_rate(folder, server):
    flags = ["--all-tasks", "--fail-under", 90, "--concurrency", 2]
    done = webassay("judge", folder.path, *flags, env={"OPENAI_BASE_URL": server.base_url})
    assert done.returncode == 1
    assert "87.5% (7 of 8), is below --fail-under 90" in done.stderr
    for text in ("Rubrics, over 3 episodes: 100%", "checks and judge: 50%", "The judge's tokens"):
        assert text in done.stdout


def test_ctrl_c_loses_no_judgement_and_says_how_to_go_on(folder, server):
    server.play(YES, Answer(YES, delay=300))
    flags = ["--judge-base-url", server.base_url, "--concurrency", 1, "--json"]
    with started("judge", folder.path, *flags) as judging:
        eventually(lambda: len(server.requests) == 2)
        judging.process.send_signal(signal.SIGINT)
        result = json.loads(judging.process.stdout.read())
        assert judging.process.wait() == 1
        assert "stopped after 1 of 8 verdicts. It was interrupted." in judging.log
        assert f"Run: webassay judge {folder.path}" in judging.log
    assert result["judge_usage"]["input_tokens"] == 100
    assert len(attempt_at(folder, "rubrics").judgements) == 1


async def test_going_on_does_not_change_the_judge_unasked(folder, server):
    await judged(folder, server, "answer", settings={"model": "mine"})
    message = refusal("judge", folder.path, env={"OPENAI_BASE_URL": server.base_url})
    assert "last judged by mine" in message and len(server.requests) == 1


@pytest.mark.sweep
def test_a_failed_judging_repeats_no_answer_and_its_hint_goes_on_with_the_same_judge(
    folder, server
):
    server.play(YES, Failure(401, "No."))
    flags = ["--judge-model", "my model", "--judge-base-url", server.base_url]
    failed = webassay("judge", folder.path, *flags, "--concurrency", 1)
    assert failed.returncode == 1 and "FINAL-WORDS" not in failed.stdout + failed.stderr
    hint = shlex.split(failed.stderr.partition("Run: webassay")[2].splitlines()[0])
    assert hint == ["judge", str(folder.path), *flags]
    server.play(agreeable)
    assert result_of(*hint)["outcomes"]["unscored"] == 0


def test_a_stopped_run_that_will_judge_itself_is_only_told_to_resume(server, tmp_path):
    (tmp_path / "tasks.json").write_text(json.dumps([TASK]))
    server.play("finish('Hello')")
    agent = ["--base-url", server.base_url, "--model-name", "mine", "--max-tokens", 1]
    judge = ["--auto-judge", "--judge-base-url", server.base_url]
    done = webassay(
        "run", "tasks.json", "--seeds", 2, "--concurrency", 1, *agent, *judge, cwd=tmp_path
    )
    assert "1 unscored" in done.stdout
    assert "webassay resume" in done.stderr and "webassay judge" not in done.stderr


def test_override_changes_the_result(folder):
    result = result_of("override", folder.path, "checks", "--fail", "--note", "The wrong tea.")
    assert (result["score"], result["agreement"][0]["between"]) == (0, ["checks", "override"])


@pytest.mark.sweep
def test_auto_judge_is_checked_first_judges_a_rerun_too_and_records_no_key(server, tmp_path):
    (tmp_path / "tasks.json").write_text(json.dumps([TASK]))
    settings = {"auto_judge": True, "judge_base_url": server.base_url, "fail_under": 100}
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    run = ["run", "tasks.json", "--agent", "oracle", "--config", "settings.json"]
    options = {"cwd": tmp_path, "env": {"WEBASSAY_JUDGE_API_KEY": "sk-CANARY"}}
    server.play(Failure(401, "sk-CANARY is wrong."))
    message = refusal(*run, **options)
    assert "refused the API key" in message and "CANARY" not in message
    assert not (tmp_path / "results").exists()

    server.play(YES)
    result = result_of(*run, "--judge-model", "mine", **options)
    assert (result["score"], result["warnings"]) == (1, [])
    server.play(NO)
    again = result_of("rerun", result["run_id"], "tasks.0", **options)
    assert (again["outcomes"]["failed"], again["judge_usage"]["input_tokens"]) == (1, 200)
    assert server.requests[-1].body["model"] == "mine"
    assert server.requests[-1].headers["authorization"] == "Bearer sk-CANARY"
    files = [path for path in (tmp_path / "results").rglob("*") if path.is_file()]
    assert not any(b"CANARY" in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--fail-under", "nan"], "fail_under"),
        (["--judge-model", "mine"], "--judge-model has no effect without --auto-judge"),
    ],
)
def test_bad_scoring_settings_are_refused_before_a_run(flags, message):
    assert message in refusal("run", "miniwob.click-test", *flags)
