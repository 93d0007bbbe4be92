import json
import os
from pathlib import Path

import pytest
from pydantic import ValidationError

from green_service.suites.sheets.checks import (
    SheetContains,
    SheetsCellValues,
    SheetsFormulas,
    SheetsUnchanged,
)
from tests.suites.sheets.workbooks import recorded
from tests.support.processes import ROOT


def state(formulas=None, **sheets):
    empty = {name: {} for name in sheets}
    return {"current": next(iter(sheets)), "sheets": sheets, "formulas": empty | (formulas or {})}


def test_the_answer_tab_is_read_in_place_of_the_open_one():
    check = SheetsCellValues(cells={"A1": "right"})
    assert check.verdict(recorded(state(Data={"A1": "right"}))).passed
    assert check.verdict(recorded(state(Data={"A1": "no"}, ANSWER={"A1": " right "}))).passed
    assert not check.verdict(recorded(state(Data={"A1": "right"}, ANSWER={}))).passed


def test_the_score_is_the_share_of_cells_that_match_exactly():
    cells = {"a1": 5, "Data!B1": True, "C1": None, "D1": "1,024", "E1": "x", "Gone!A1": ""}
    shown = {"A1": "5", "B1": "TRUE", "D1": "1024", "E1": "X"}
    verdict = SheetsCellValues(cells=cells).verdict(recorded(state(Data=shown)))
    assert (verdict.passed, verdict.score) == (False, 0.5)
    assert "Data!D1 shows '1024', not '1,024'" in verdict.reason


@pytest.mark.parametrize("field", ["cells", "args", "cell_values"])
def test_cells_may_be_wrapped_in_a_list(field):
    assert SheetsCellValues.model_validate({field: [{"A1": 5}]}).spec()["cells"] == {"A1": "5"}


@pytest.mark.parametrize("cells", [{}, [{}], [], {"total": "5"}, {"A0": "5"}, {"A1:A2": "5"}])
def test_cells_that_could_not_fail_or_be_found_are_refused(cells):
    with pytest.raises(ValidationError):
        SheetsCellValues(cells=cells)


def test_a_text_must_lie_within_one_cell():
    episode = recorded(state(Data={"A1": "Net Income", "B1": "12"}))
    assert SheetContains(texts="net income").verdict(episode).passed
    assert SheetContains(texts=["Net", "Income 12"]).verdict(episode).score == 0.5


@pytest.mark.parametrize(
    ("formula", "passes"),
    [
        *((f, True) for f in ("=B2*2", "=$B$2", "=SUM(Data!$B:$B)", "=SUM(2:2)")),
        *((f, False) for f in ("", "=42", '="B2"', "=LOG10(100)")),
    ],
)
def test_a_formula_must_read_cells(formula, passes):
    episode = recorded(state({"Data": {"A1": formula}}, Data={"A1": "2"}))
    assert SheetsFormulas(cells=["A1"]).verdict(episode).passed is passes


def test_given_cells_must_stay_but_formulas_may_recalculate():
    formulas = {"Data": {"C1": "=A1+B1"}}
    start = state(formulas, Data={"A1": "1", "B1": "2", "C1": "3"})

    def passes(end):
        return SheetsUnchanged(but=["Data!B1"]).verdict(recorded(start, end)).passed

    assert passes(state(formulas, Data={"A1": "1", "B1": "5", "C1": "6", "Z9": "notes"}))
    assert not passes(state(formulas, Data={"A1": "0", "B1": "2", "C1": "2"}))
    assert not passes(state(Data={"A1": "1", "B1": "2", "C1": "3"}))
    assert not passes(state(Other={}))


def test_every_sheetbench_answer_can_be_checked():
    data = Path(os.environ.get("WEBASSAY_TEST_DATA", ROOT / "../shared/data"))
    if not (path := data / "hud/sheetbench_tasks.json").is_file():
        pytest.skip(f"{path} is absent; set WEBASSAY_TEST_DATA")
    answers = [task["args"]["expected_cells"] for task in json.loads(path.read_text())]
    assert len(answers) == 50
    for cells in answers:
        check = SheetsCellValues(cells=cells)
        assert check.verdict(recorded(state(Data={}, ANSWER=cells))).passed
        assert not check.verdict(recorded(state(Data=cells, ANSWER={}))).passed
