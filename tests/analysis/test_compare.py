import json
import shutil
from datetime import UTC, datetime

import pytest

from green_service.agents.scripted import ScriptedAgent
from green_service.analysis.compare import compare_runs
from green_service.analysis.differences import changed_settings
from green_service.analysis.overrides import override
from green_service.analysis.scores import EpisodeScore
from green_service.records.judgement import Judgement
from green_service.records.result import EpisodeResult
from green_service.records.verdict import Verdict
from green_service.store.folder import RunFolder
from tests.support.episodes import page_task, scored
from tests.support.processes import ROOT, refusal, result_of, webassay
from webassay.errors import InputError


@pytest.fixture(scope="module")
async def runs(pool, tmp_path_factory):
    """One task, five seeds. A gives no usable reply, and B passes."""
    out = tmp_path_factory.mktemp("runs")
    tasks = [page_task("<p>7</p>", checks=[{"number": 7}])]
    results = [
        await scored(pool, tasks, out, agent, seeds=5, screenshots=False)
        for agent in (
            ScriptedAgent("mumbler", lambda *_: "Hmm."),
            ScriptedAgent("reader", lambda *_: "finish('7')"),
        )
    ]
    return [out / result.run_id for result in results]


@pytest.fixture
def copies(runs, tmp_path):
    return [RunFolder.open(shutil.copytree(run, tmp_path / run.name)) for run in runs]


def test_it_names_the_winner_and_counts_errors_as_failures(runs):
    found = result_of("compare", *runs)
    assert (found["pairs"], found["difference"], found["winner"]) == (5, 100, "b")
    assert found["p_value"] < 0.05 and found["ci95"][0] > 0
    assert [(f["seed"], f["a"], f["b"]) for f in found["flipped"]] == [
        (seed, "agent_error", "passed") for seed in range(5)
    ]
    assert found["settings_changed"] == found["warnings"] == []
    assert (found["a"]["steps"], found["b"]["steps"]) == (15, 5)


def test_the_terminal_shows_both_sides_and_a_page_is_written(runs, tmp_path):
    page = tmp_path / "new" / "page.html"
    done = webassay("compare", runs[1].name, runs[0].name, "--out", runs[0].parent, "--html", page)
    assert done.returncode == 0, done.stderr
    assert "A is better, by 100 points" in done.stdout and "about t alone" in done.stdout
    assert "5/5 (100%)" in done.stdout and "mumbler" in page.read_text()


def test_unplayed_episodes_are_left_out_and_unscored_ones_stay(copies):
    a, b = copies
    shutil.rmtree(a.attempts(a.plan.episodes[0])[0].path)
    (b.attempts(b.plan.episodes[1])[0].path / "grading-1.json").write_text("{")
    found = compare_runs(a, b)
    assert (found.pairs, found.b.score, found.a.unpaired, found.b.unpaired) == (4, 3, 1, 1)
    assert found.winner is None and "cannot tell" in found.conclusion
    said = " ".join(found.warnings)
    assert "Left out of A: 1 episode unplayed" in said
    assert "Counted as failed in B: 1 episode unscored" in said


def test_a_lead_over_unscored_episodes_names_no_winner(copies):
    a, b = copies
    for grading in a.path.glob("episodes/*/*/grading-1.json"):
        grading.unlink()
    for found in (compare_runs(a, b), compare_runs(b, a)):
        assert found.winner is None and "lead rests on 5 episodes" in found.conclusion


def test_overrides_are_named(copies):
    a, b = copies
    override(a, a.plan.episodes[0], True, "Close enough.")
    assert compare_runs(a, b).warnings == ["A person overrode a verdict in 1 episode of A."]


def test_settings_are_compared_by_their_effect(copies):
    a, b = copies
    b.plan.config.max_steps, b.plan.config.model_name = b.plan.tasks[0].max_steps, "other"
    assert compare_runs(a, b).settings_changed == []
    b.plan.config.max_steps, b.plan.config.step_timeout, b.plan.observe = 3, 5, ["som"]
    b.plan.task_hashes["t"], b.plan.versions["browser"] = "edited", "999"
    found = compare_runs(a, b)
    changed = {change.setting: change.b for change in found.settings_changed}
    assert changed == {
        "observe": ["som"],
        "max_steps": 3,
        "step_timeout": 5,
        "version of browser": "999",
        "task t": "edited",
    }
    assert "More than the agent differs" in found.warnings[0]


def test_another_judge_is_a_changed_setting(copies):
    def judged(model):
        episode = EpisodeResult(task_name="t", seed=0, repeat=0, max_steps=1, model="m")
        fields = {"judged": datetime.now(UTC), "mode": "single", "prompt_version": "1"}
        episode.details.judgements = [
            Judgement(verdict=Verdict.of(True, ""), model=model, **fields)
        ]
        return [EpisodeScore.of(episode)]

    [change] = changed_settings(copies[0].plan, judged("x"), copies[1].plan, judged("y"))
    assert (change.setting, change.a, change.b) == ("judge_model", "x", "y")


def test_runs_with_nothing_in_common_are_refused(copies):
    with pytest.raises(InputError, match="no played episode in common"):
        compare_runs(copies[0], RunFolder.open(ROOT / "tests/fixtures/runs/format-1"))


def test_the_page_cannot_replace_a_record(copies):
    a, b = (copy.path for copy in copies)
    assert "part of the record" in refusal("compare", a, b, "--output", b / "plan.json")
    assert json.loads((b / "plan.json").read_text())["run_id"] == b.name
