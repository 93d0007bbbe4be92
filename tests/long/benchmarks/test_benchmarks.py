"""The benchmarks still run. Their figures are not judged here."""

import json
import sys

import pytest

from tests.long.benchmarks.speed import summary
from tests.support.processes import ROOT, webassay


def test_several_runs_are_given_as_their_median_and_range():
    assert summary([7.0, 1.5, 120.2]) == "7.00 (1.50 to 120)"
    assert summary([12.34]) == "12.3"


@pytest.mark.sweep
def test_the_stand_in_browsers_still_fit_the_scheduler():
    done = webassay("-m", "tests.long.benchmarks.scale", 2, command=[sys.executable], cwd=ROOT)

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["Quick, steps a second"] > 0
