from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from green_service.grading.stats.paired import paired_difference
from green_service.grading.stats.rates import (
    clustered_interval,
    pass_at_k,
    pass_hat_k,
    wilson_interval,
)
from tests.analysis.coverage import DESIGNS, coverage

PAIRS = st.lists(
    st.tuples(st.sampled_from("abcdefghijkl"), st.booleans(), st.booleans()),
    min_size=1,
    max_size=80,
)


def separate(gained, lost, same):
    outcomes = [(False, True)] * gained + [(True, False)] * lost + [(True, True)] * same
    return [(str(task), a, b) for task, (a, b) in enumerate(outcomes)]


@pytest.mark.parametrize("tasks", ["abcd", "aaaa"])
def test_unrelated_episodes_and_a_lone_task_get_wilsons_interval(tasks):
    assert clustered_interval(list(zip(tasks, [1, 1, 1, 0], strict=True))) == (30.1, 95.4)


def test_one_failure_does_not_make_a_near_perfect_score_more_certain():
    perfect = [(task, 1.0) for task in "abcde" for _ in range(50)]
    assert clustered_interval(perfect) == wilson_interval(5, 5)
    assert clustered_interval([("a", 0.0), *perfect[1:]])[0] < 65


@pytest.mark.parametrize("k", [1, 2, 5])
def test_pass_at_k_and_pass_hat_k_are_unbiased(k):
    def expected(estimate):
        return sum(comb(5, n) * 0.3**n * 0.7 ** (5 - n) * estimate(5, n, k) for n in range(6))

    assert expected(pass_at_k) == pytest.approx(1 - 0.7**k)
    assert expected(pass_hat_k) == pytest.approx(0.3**k)


def test_k_cannot_exceed_the_plays():
    with pytest.raises(ValueError, match="from 1 to the 3 plays"):
        pass_at_k(3, 1, 4)


@given(PAIRS | st.builds(separate, st.integers(1, 30), st.integers(0, 30), st.integers(0, 30)))
def test_the_interval_and_the_test_agree_and_mirror_when_swapped(pairs):
    found = paired_difference(pairs)
    low, high = found.ci95
    assert -100 <= low <= found.points <= high <= 100 and low < high
    assert (low > 0 or high < 0) == (found.p_value < 0.05)
    swapped = paired_difference([(task, b, a) for task, a, b in pairs])
    assert (swapped.points, swapped.ci95) == (-found.points, (-high, -low))
    assert swapped.p_value == found.p_value


def test_rounding_does_not_hide_a_tiny_but_certain_difference():
    found = paired_difference(separate(8, 0, 30_000))
    assert found.p_value < 0.05 and 0 < found.ci95[0] < found.points < found.ci95[1]


@pytest.mark.parametrize(("gained", "lost"), [(4, 0), (5, 0), (8, 2), (15, 5), (40, 25)])
def test_on_unrelated_pairs_it_is_close_to_the_exact_mid_p_test(gained, lost):
    flips = gained + lost
    exact = (2 * sum(comb(flips, n) for n in range(lost)) + comb(flips, lost)) / 2**flips
    found = paired_difference(separate(gained, lost, 10)).p_value
    assert found == pytest.approx(exact, abs=0.02) and (found < 0.05) == (exact < 0.05)


def test_no_flips_leave_room_for_a_difference():
    found = paired_difference(separate(0, 0, 20))
    assert found.p_value == 1 and 10 < found.ci95[1] < 25


def test_many_seeds_of_one_flipped_task_prove_only_that_task():
    flipped = [("a", False, True)] * 30
    assert paired_difference(flipped).p_value < 0.001
    others = [(task, True, True) for task in "bcdefghij" for _ in range(30)]
    assert paired_difference(flipped + others).p_value > 0.3


@pytest.mark.parametrize("design", DESIGNS)
def test_the_intervals_cover_about_95_percent(design):
    sizes = DESIGNS[design]
    cases = [((0.05, 0.1), 0.7), ((0.5, 0.5), 0.3), ((0.5, 0.7), 0.7), ((0.9, 0.95), 0)]
    found = [coverage(sizes, rates, correlation, trials=200) for rates, correlation in cases]
    for held in zip(*found, strict=True):
        # 200 trials have a standard error of 1.5 points.
        assert min(held) >= 90 and sum(held) / len(held) >= 93.5
        if len(sizes) >= 60:
            assert sum(held) / len(held) <= 98
