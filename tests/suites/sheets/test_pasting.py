"""Copying, cutting and filling through the site's route, with the real engine."""

import base64
import io

import openpyxl
from openpyxl.workbook.defined_name import DefinedName

from tests.suites.sheets.workbooks import Page, xlsx


async def carry(page, source, target, op="copy", paste="paste", sheet=0):
    await page.do(op, source, "shown")
    return await page.do(paste, target, "shown", sheet=sheet)


def formulas(page):
    return page.site.state()["formulas"]


async def test_a_copy_moves_its_references_and_repeats_over_the_selection():
    page = Page(
        sheets={"A": [[2, "=A1*$A$1"], [3, "x"], [4], [5], [6]]}, formats={"A": {"B1": "0.0"}}
    )
    await carry(page, "B1:B2", "B3:B7")
    assert formulas(page)["A"] == {"B1": "=A1*$A$1", "B3": "=A3*$A$1", "B5": "=A5*$A$1"}
    assert [page.cells.get(f"B{row}") for row in (5, 6, 7)] == ["12.0", "x", None]
    await page.do("undo")
    assert "B3" not in page.cells


async def test_a_copy_keeps_each_kind_of_value_and_the_state_at_the_time_of_copying():
    content = xlsx({"A": [["007", True, 1 / 3, "=1/0", None, "2025-03-07"], ["old"] * 6]})
    page = Page(xlsx_base64=base64.b64encode(content).decode())
    first = [page.cells.get(f"{column}1") for column in "ABCDEF"]
    await page.do("copy", "A1:F1", "shown")
    await page.do("clear", "A1:F1")
    await page.do("paste_values", "A2", "shown")
    await page.do("type", "A3", "=AND(ISTEXT(A2),B2,C2*3=1,ISERROR(D2),ISBLANK(E2),ISTEXT(F2))")
    assert [page.cells.get(f"{column}2") for column in "ABCDEF"] == first
    assert (page.cells["A3"], list(formulas(page)["A"])) == ("TRUE", ["A3"])


async def test_other_text_on_the_clipboard_is_typed_in_and_repeated():
    page = Page(sheets={"A": [["=1+1"]]})
    await page.do("copy", "A1", "2")
    await page.do("paste", "B1:B3", "other")
    assert page.cells == {"A1": "2", "B1": "other", "B2": "other", "B3": "other"}


async def test_a_cut_moves_cells_once_and_their_readers_follow():
    page = Page(sheets={"A": [[2, "=A1*3", "=SUM(A1:B1)+SUM(A1:A9)"]], "B": [["=A!$B$1"]]})
    await carry(page, "A1:B1", "A2:F9", "cut")
    assert page.cells == {"C1": "10", "A2": "2", "B2": "6"}
    assert formulas(page) == {
        "A": {"B2": "=A2*3", "C1": "=SUM(A2:B2)+SUM(A1:A9)"},
        "B": {"A1": "=A!$B$2"},
    }
    await page.do("paste", "A3", "shown")
    assert (page.cells["B2"], page.cells["B3"]) == ("6", "6")


async def test_a_cut_to_another_sheet_changes_no_result():
    page = Page(sheets={"Gone": [], "My data": [[2, "=A1*3", "=B1+1"]], "To": [[50]]})
    await page.do("cut", "B1", "shown", sheet=1)
    await page.do("delete_sheet", sheet=0)
    await page.do("paste", "B5", "shown", sheet=1)
    assert formulas(page) == {"My data": {"C1": "=To!B5+1"}, "To": {"B5": "='My data'!A1*3"}}
    assert page.site.state()["sheets"]["My data"] == {"A1": "2", "C1": "7"}


async def test_a_named_range_follows_a_cut():
    workbook = openpyxl.load_workbook(io.BytesIO(xlsx({"Data": [[4, "=Rate*2"]]})))
    workbook.defined_names["Rate"] = DefinedName("Rate", attr_text="Data!$A$1")
    workbook.save(file := io.BytesIO())
    page = Page(xlsx_base64=base64.b64encode(file.getvalue()).decode())
    await carry(page, "A1", "A2", "cut")
    assert page.cells == {"B1": "8", "A2": "4"}


async def test_a_spilled_result_goes_with_its_formula_or_else_as_values():
    page = Page(sheets={"A": [["=SEQUENCE(3)"]]})
    await carry(page, "A1:A3", "B1", "cut")
    await carry(page, "B2:B3", "C1")
    assert page.cells == {"B1": "1", "B2": "2", "B3": "3", "C1": "2", "C2": "3"}
    assert formulas(page)["A"] == {"B1": "=SEQUENCE(3)"}


async def test_a_selection_to_the_edge_of_the_sheet_ends_with_the_data():
    page = Page(sheets={"A": [[1, "=A1*2"], [2], [3]]})
    await page.do("format", "B2:B1048576", "0.0")
    await carry(page, "B1", "C1:C1048576")
    await page.do("fill_down", "B1:B1048576")
    assert list(formulas(page)["A"]) == ["B1", "C1", "B2", "C2", "B3", "C3"]


async def test_a_paste_that_leaves_the_sheet_is_refused():
    page = Page(sheets={"A": [[1], [2]]})
    assert "does not fit" in (await carry(page, "A1:A2", "A1048576", "cut"))["problem"]
    assert page.cells == {"A1": "1", "A2": "2"}


async def test_a_cut_that_lands_on_a_cell_breaks_the_references_to_that_cell():
    page = Page(sheets={"A": [[1, 2, "=A1+B1", "=SUM(A1:B2)"]]})
    await carry(page, "A1", "B1", op="cut")
    assert formulas(page)["A"] == {"C1": "=B1+#REF!", "D1": "=SUM(A1:B2)"}


async def test_one_date_minus_another_is_a_number_of_days():
    page = Page(sheets={"A": [["2026-03-18", "2026-03-08", 3]]})
    for cell, formula in {"A2": "=A1-B1", "B2": "=B1-A1", "C2": "=A1-C1"}.items():
        await page.do("type", cell, formula)
    assert [page.cells[cell] for cell in ("A2", "B2", "C2")] == ["10", "-10", "2026-03-15"]
