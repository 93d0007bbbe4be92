"""Checks that need only a made-up record."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from green_service.grading.reading.numbers import numbers_in
from tests.support.records import graded


@pytest.mark.parametrize(
    ("value", "answer", "outcome"),
    [
        (0, "$0.00", "passed"),
        (170, "1700", "failed"),
        (170, "17.0", "failed"),
        (1024, "It comes to $1,024.00.", "passed"),
        (1024, "The 3 items cost 1024 dollars", "passed"),
        (1024, "1024 or 1025", "failed"),
        (1024, "1,0245", "failed"),
        (-5, "-$5", "passed"),
        (5, "-5", "failed"),
        (3, "3", "passed"),
        (3, "What do 3 items of size 9 cost?", "failed"),
        (12, "A12", "failed"),
        (5, "5 million", "failed"),
        (5000, "5k", "passed"),
        (1024, "Rs.1024", "passed"),
        (1024, "1024 or USD2000", "failed"),
        (12, "", "failed"),
    ],
)
def test_a_number_is_read_as_people_write_it(value, answer, outcome):
    assert (
        graded({"number": value}, answer, goal="What do 3 items of size 9 cost?").outcome == outcome
    )


@given(
    st.decimals(-(10**12), 10**12, places=2),
    st.sampled_from(["{:f}", "{:,f}", "about {:,f}.", "({:f})"]),
)
def test_any_amount_reads_back(amount, form):
    assert numbers_in(form.format(amount)) == {Decimal(amount)}


@pytest.mark.parametrize(
    ("reached", "outcome"),
    [
        ("http://a.test/thanks", "passed"),
        ("http://a.test/thanksgiving", "failed"),
        ("http://a.test/search?q=http://a.test/thanks", "failed"),
        ("http://a.test/thanks?x=1", "failed"),
    ],
)
def test_an_exact_address_is_exact(reached, outcome):
    for wanted in ("http://a.test/thanks", "/thanks"):
        assert graded({"url_match": wanted}, url=reached).outcome == outcome


def test_partial_credit_is_opt_in_and_never_a_success():
    checks = [{"response_includes": ["PARIS", "Rome"]}, {"url_contains": "a.test"}]
    whole, partial = (
        graded(checks, "paris", "http://a.test", partial_credit=on) for on in (False, True)
    )
    assert (whole.outcome, whole.reward, partial.outcome, partial.reward) == (
        "failed",
        0,
        "failed",
        0.75,
    )


YES, NO, UNRECORDED = {"response_is": "a"}, {"response_is": "b"}, {"element_exists": "#x"}


@pytest.mark.parametrize(
    ("check", "outcome"),
    [
        (UNRECORDED, "unscored"),
        ({"not": UNRECORDED}, "unscored"),
        ({"not": NO}, "passed"),
        ({"not": [NO, YES]}, "failed"),
        ({"any": [UNRECORDED, YES]}, "passed"),
        ({"any": [UNRECORDED, NO]}, "unscored"),
        ({"all": [UNRECORDED, NO]}, "failed"),
        ({"all": [YES, {"not": {"any": [NO]}}]}, "passed"),
        ([], "unscored"),
    ],
)
def test_what_is_undecided_never_becomes_a_pass(check, outcome):
    assert graded(check, "a").outcome == outcome


def test_a_check_that_raises_is_unscored():
    grading = graded({"cookie_exists": "a"}, probes={"cookies": 5})
    assert (grading.outcome, grading.verdicts[0].reason) == (
        "unscored",
        "the check raised TypeError",
    )


def test_a_runaway_pattern_is_stopped():
    grading = graded({"response_match": "^(a|aa|a?)+(\\1|b)*$"}, "a" * 5000 + "!")
    assert grading.outcome == "unscored" and "ran for over" in grading.verdicts[0].reason


def test_a_task_with_rubrics_waits_for_its_judge():
    assert graded(YES, "a", rubrics=["It is polite."]).outcome == "unscored"
    assert graded(NO, "a", rubrics=["It is polite."]).outcome == "failed"
