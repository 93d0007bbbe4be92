"""The two questions of `compare`, and `--fail-on-regression`."""

import shutil
from fractions import Fraction
from math import comb
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from green_service.analysis.compare import compare_runs
from green_service.grading.stats.paired import episodes_needed, exact_difference, exact_p_value
from green_service.records.policy import PolicyStatus
from green_service.records.verdict import Outcome
from tests.analysis.conftest import HOSTILE
from tests.analysis.power import alarms, episode, gate_on
from tests.support.processes import refusal, result_of, webassay
from webassay.errors import InputError

GATE = "--fail-on-regression"
UNKNOWN = [Outcome.CANCELED, Outcome.UNSCORED, Outcome.ENVIRONMENT_ERROR]


def test_a_regression_fails_the_gate_and_a_gain_or_a_tie_passes(rivals):
    worse = webassay("compare", rivals["right"], rivals["wrong"], GATE)
    assert worse.returncode == 1 and "The gate failed. B is worse" in worse.stderr
    assert "on these very tasks: A is better" in worse.stdout
    assert "on tasks like these:" in worse.stdout and "wrong_answer" in worse.stdout
    assert webassay("compare", rivals["right"], rivals["wrong"]).returncode == 0
    assert result_of("compare", rivals["wrong"], rivals["right"], GATE)["gate"]["passed"]
    tie = result_of("compare", rivals["right"], rivals["twin"], GATE)["on_these_tasks"]
    assert tie["winner"] is None and f"about {tie['more_episodes']} more" in tie["conclusion"]


def test_policies_are_compared_and_can_be_gated_on(rivals):
    runs = rivals["right"], rivals["peeker"]
    found = result_of("compare", *runs, GATE)
    assert (found["difference"], found["cup"]["winner"]) == (0, "a")
    assert "--metric cup" in found["warnings"][0]
    assert [(d["dimension"], d["a"], d["b"]) for d in found["dimensions"]] == [
        ("strict_execution", 100, 0)
    ]
    assert [(d["a"], d["b"]) for d in found["rule_differences"]] == [([], ["no-peeking"])] * 10
    by_cup = result_of("compare", *runs, GATE, "--metric", "cup", status=1)
    assert {flip["cause"] for flip in by_cup["flipped"]} == {"broken_rule"}


def test_failures_that_are_deleted_do_not_open_the_gate(copy_of):
    a, b = copy_of("right"), copy_of("wrong")
    for planned in b.plan.episodes[1:]:
        shutil.rmtree(b.episode_path(planned))
    found = compare_runs(a, b)
    assert (found.pairs, found.gate.passed) == (1, False)
    assert "9 episodes of B" in found.gate.reason


def test_markdown_shows_an_agents_name_as_text(rivals):
    runs = rivals["right"], rivals["wrong"]
    done = webassay("compare", *runs, "--format", "markdown")
    tokens = MarkdownIt("commonmark").enable("table").parse(done.stdout)
    inline = [child for token in tokens for child in token.children or []]
    assert not {"html_inline", "link_open", "image"} & {child.type for child in inline}
    assert HOSTILE in [child.content.replace("\u200b", "") for child in inline]
    assert "@all" not in done.stdout and "the regression gate failed" in done.stdout
    assert "not both" in refusal("compare", *runs, "--format", "markdown", "--json")


def test_all_of_18_against_none_is_told_apart():
    a, b = (
        [episode(n, outcome) for n in range(18)] for outcome in (Outcome.PASSED, Outcome.FAILED)
    )
    assert not gate_on(a, b).passed and gate_on(b, a).passed


def test_a_gate_that_could_not_have_failed_says_so():
    a = [episode(0, Outcome.PASSED), episode(1, Outcome.PASSED)]
    gate = gate_on(a, [episode(0, Outcome.PASSED), episode(1, Outcome.FAILED)])
    assert gate.passed and "could not have failed" in gate.reason


@pytest.mark.parametrize("before", [Outcome.PASSED, Outcome.AGENT_ERROR])
def test_a_run_that_passes_nothing_fails_the_gate_whatever_came_before(before):
    gate = gate_on([episode(0, before)], [episode(0, Outcome.AGENT_ERROR)])
    assert not gate.passed and "B passed no episode" in gate.reason


@pytest.mark.parametrize("unknown", [Outcome.UNSCORED, Outcome.ENVIRONMENT_ERROR])
def test_a_baseline_with_no_score_fails_the_gate(unknown):
    a, b = ([episode(n, outcome) for n in range(12)] for outcome in (unknown, Outcome.PASSED))
    gate = gate_on(a, b)
    assert not gate.passed and "No episode of A was scored" in gate.reason


@given(st.integers(0, 2**32), st.sampled_from(UNKNOWN), st.floats(0, 1))
def test_losing_episodes_of_either_run_never_opens_a_closed_gate(seed, unknown, share):
    random = Random(seed)
    a, b = (
        [episode(n, Outcome.PASSED if random.random() < p else Outcome.FAILED) for n in range(30)]
        for p in (0.8, 0.45)
    )
    was_open = gate_on(a, b).passed
    for run in (a, b):
        run[1:] = [episode(e.seed, unknown) if random.random() < share else e for e in run[1:]]
    assert was_open or not gate_on(a, b).passed


@pytest.mark.parametrize(("tasks", "seeds"), [(6, 3), (20, 5), (60, 5)])
def test_equal_agents_raise_at_most_five_percent_of_false_alarms(tasks, seeds):
    assert alarms(tasks, seeds, drop=0, trials=400) <= 5


def test_a_real_drop_is_caught():
    assert alarms(60, 5, drop=0.2, trials=100) >= 95


@given(st.integers(0, 60), st.integers(0, 60), st.integers(1, 100))
def test_the_exact_test_is_the_binomials_and_its_interval_agrees(gained, lost, same):
    flips = gained + lost
    tail = Fraction(sum(comb(flips, k) for k in range(min(gained, lost) + 1)), 2**flips)
    assert exact_p_value(gained, lost) == pytest.approx(float(min(1, 2 * tail)))
    found = exact_difference(gained, lost, flips + same)
    low, high = found.ci95
    assert low <= found.points <= high
    assert (low > 0 or high < 0) == (found.p_value < 0.05)


@pytest.mark.parametrize(("difference", "flipping"), [(0.05, 0.05), (0.1, 0.3), (0.3, 0.4)])
def test_the_episodes_that_it_asks_for_show_the_difference_about_four_times_in_five(
    difference, flipping
):
    random = Random(1)
    total = episodes_needed(difference, flipping)
    weights = [(flipping + difference) / 2, (flipping - difference) / 2, 1 - flipping]
    draws = [random.choices("+-=", weights, k=total) for _ in range(500)]
    shown = sum(exact_p_value(draw.count("+"), draw.count("-")) < 0.05 for draw in draws)
    assert 0.72 <= shown / 500 <= 0.92


def change_policies(folder, change):
    for planned in folder.plan.episodes:
        [attempt] = folder.attempts(planned)
        grading = attempt.grading
        attempt.add_grading(grading.model_copy(update={"policies": change(grading.policies)}))


def test_policies_that_were_not_decided_or_not_there_do_not_open_the_gate(copy_of):
    a, b = copy_of("right"), copy_of("peeker")
    unknown = {"status": PolicyStatus.UNKNOWN}
    change_policies(a, lambda verdicts: [each.model_copy(update=unknown) for each in verdicts])
    found = compare_runs(a, b, "cup")
    assert (found.gate.passed, found.dimensions) == (False, [])
    assert "10 episodes in which a policy could not be decided" in " ".join(found.warnings)
    change_policies(b, lambda _: [])
    with pytest.raises(InputError, match="different policies"):
        compare_runs(a, b, "cup")


def test_passes_copied_into_a_record_do_not_open_the_gate(copy_of):
    a, b = copy_of("right"), copy_of("wrong")
    for planned in b.plan.episodes:
        shutil.copy(a.attempts(planned)[0].path / "grading-1.json", b.attempts(planned)[0].path)
    found = compare_runs(a, b)
    assert (found.difference, found.gate.passed) == (0, False)


def test_a_folder_with_one_run_stands_for_that_run(rivals, copy_of, tmp_path):
    copy_of("wrong")
    assert not result_of("compare", rivals["right"], tmp_path)["gate"]["passed"]
    copy_of("twin")
    assert "No run named" in refusal("compare", rivals["right"], tmp_path)
