"""`leaderboard`, and `run --models`."""

import json
import shutil
from random import Random

import pytest

from green_service.analysis.leaderboard import rank_runs
from green_service.grading.stats.paired import significant_by_holm
from green_service.store.folder import RunFolder
from tests.support.model_server import Failure, model_server
from tests.support.processes import ROOT, refusal, result_of, webassay
from webassay.errors import InputError

TASK = {
    "goal": "Which number?",
    "setup": [{"load_html_content": "<p>7</p>"}],
    "checks": [{"number": 7}],
}


def test_runs_share_a_rank_unless_the_data_separates_them(rivals):
    runs = [rivals[name] for name in ("wrong", "peeker", "right", "twin")]
    board = result_of("leaderboard", *runs)
    assert [(row["rank"], row["pass_rate"], row["cup_rate"]) for row in board["rows"]] == [
        (1, 100, 0),
        (1, 100, 100),
        (1, 100, 100),
        (4, 0, 0),
    ]
    assert board["tasks"] == [{"task_name": "t", "episodes": 10, "passed": [10, 10, 10, 0]}]
    by_cup = result_of("leaderboard", *runs, "--metric", "cup")["rows"]
    assert [(row["agent"], row["rank"]) for row in by_cup[:2]] == [("right", 1), ("twin", 1)]
    assert [row["rank"] for row in by_cup[2:]] == [3, 3]
    said = webassay("leaderboard", *runs).stdout
    assert said.count("1=") == 3 and "10/10" in said


def test_only_common_episodes_count_and_the_rest_is_named(copy_of):
    right, wrong = copy_of("right"), copy_of("wrong")
    shutil.rmtree(wrong.episode_path(wrong.plan.episodes[0]))
    (wrong.attempts(wrong.plan.episodes[1])[0].path / "end.json").write_text("{")
    board = rank_runs([right, wrong])
    assert (board.episodes, board.rows[0].score) == (8, 8)
    said = " ".join(board.warnings)
    assert "Left out: 2 episodes" in said and "end.json cannot be read" in said


def test_a_lead_over_unscored_episodes_is_a_tie(copy_of):
    right, twin = copy_of("right"), copy_of("twin")
    for grading in twin.path.glob("episodes/*/*/grading-1.json"):
        grading.unlink()
    board = rank_runs([twin, right])
    assert [(row.score, row.rank) for row in board.rows] == [(10, 1), (0, 1)]


def test_runs_that_cannot_be_ranked_get_a_clear_message(rivals, copy_of, tmp_path):
    other = next((ROOT / "tests/fixtures").glob("**/plan.json")).parent
    assert "no played episode in common" in refusal("leaderboard", rivals["right"], other)
    assert "named twice" in refusal("leaderboard", rivals["right"], rivals["right"])
    assert "nowhere" in refusal("leaderboard", rivals["right"], tmp_path / "nowhere")
    with pytest.raises(InputError, match="1 to 100 runs"):
        rank_runs([copy_of("right")] * 101)


def test_many_comparisons_together_go_wrong_no_more_often_than_one():
    assert significant_by_holm([0.04, 0.001, 0.03]) == [False, True, False]
    assert significant_by_holm([0.04, 0.001, 0.02]) == [True, True, True]
    random = Random(0)
    wrong = sum(any(significant_by_holm([random.random() for _ in range(45)])) for _ in range(2000))
    assert wrong / 2000 < 0.06


def by_model(request):
    return "finish('7')" if request.body["model"] == "good" else "finish('8')"


@pytest.fixture
def home(tmp_path):
    (tmp_path / "task.json").write_text(json.dumps(TASK))
    return tmp_path


def test_models_play_the_same_episodes_in_step(home):
    with model_server(by_model) as server:
        flags = ["--base-url", server.base_url, "--seeds", 6, "--concurrency", 1]
        board = result_of("run", "task.json", "--models", "bad,good", *flags, cwd=home)
    assert [(row["model"], row["rank"], row["score"]) for row in board["rows"]] == [
        ("good", 1, 6),
        ("bad", 2, 0),
    ]
    assert board["warnings"] == []
    asked = [request.body["model"] for request in server.requests]
    assert [set(asked[n : n + 2]) for n in range(0, 12, 2)] == [{"good", "bad"}] * 6


def test_a_model_that_stops_holds_up_no_other_and_all_resume_together(home):
    def runs_out(request):
        asked = [each for each in server.requests if each.body["model"] == "bad"]
        is_spent = request.body["model"] == "bad" and len(asked) > 1
        return Failure(401, "The key has expired.") if is_spent else by_model(request)

    with model_server(runs_out) as server:
        flags = ["--base-url", server.base_url, "--seeds", 3, "--concurrency", 1]
        stopped = webassay("run", "task.json", "--models", "good,bad", *flags, cwd=home)
        assert stopped.returncode == 1 and "bad stopped early" in stopped.stderr
        hint = stopped.stderr.partition("Finish them with: webassay")[2].split()
        server.play(by_model)
        board = result_of(*hint, "--base-url", server.base_url, cwd=home)
    assert [request.body["model"] for request in server.requests] == ["bad", "bad"]
    assert (board["episodes"], [row["score"] for row in board["rows"]]) == (3, [3, 0])
    assert {RunFolder.open(run).plan.model for run in (home / "results").glob("2*")} == {
        "good",
        "bad",
    }


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--models", "a,a"], "twice"),
        (["--models", "a,b", "--agent", "noop"], "needs the bundled model agent"),
        (["--models", "a,b", "--model-name", "c"], "--model-name"),
    ],
)
def test_bad_lists_of_models_are_refused_before_anything_is_played(home, flags, said):
    assert said in " ".join(refusal("run", "task.json", *flags, cwd=home).split())
    assert not list(home.glob("results/2*"))


def test_runs_on_different_endpoints_are_not_moved_to_one(copy_of):
    folders = [copy_of("right"), copy_of("twin")]
    for number, folder in enumerate(folders):
        plan = json.loads((folder.path / "plan.json").read_text())
        plan["agent"]["bundled"] = {"agent": "model", "base_url": f"http://127.0.0.1:9/{number}"}
        (folder.path / "plan.json").write_text(json.dumps(plan))
    said = refusal("resume", *(f.path for f in folders), "--base-url", "http://127.0.0.1:9/0")
    assert "different addresses" in said
