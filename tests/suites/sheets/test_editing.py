"""The site's route, with the real engine."""

import asyncio
import base64

import pytest

from tests.suites.sheets.workbooks import Page, xlsx

ENDLESS = "=SUM(MAP(SEQUENCE(20000),LAMBDA(n,SUM(SEQUENCE(100000)*n))))"


async def test_an_entry_typed_in_pieces_is_one_change():
    page = Page(sheets={"A": [["old"]]})
    for text in ("5%", "5"):
        await page.do("type", text=text, draft="entry")
    assert page.cells == {"A1": "5"}
    await page.do("undo")
    assert page.cells == {"A1": "old"}
    await page.do("redo")
    assert page.cells == {"A1": "5"}


async def test_requests_that_overtake_each_other_do_each_command_once():
    page = Page()
    add, write = page.command("add_sheet"), page.command("type", text="x", sheet=1)
    await page.post(add, write)
    await page.post(add)
    assert page.site.state()["sheets"] == {"Sheet1": {}, "Sheet2": {"A1": "x"}}


async def test_keystrokes_that_wait_together_are_one_change_and_lose_no_other():
    page = Page()
    commands = [page.command("type", "A1", "first")]
    commands += [page.command("type", "B1", "second"[:end], draft="entry") for end in range(1, 7)]
    commands += [page.command("type", "C1", "third"), page.command("undo")]
    await asyncio.gather(*(page.post(*commands[:end]) for end in range(1, len(commands) + 1)))
    assert page.cells == {"A1": "first", "B1": "second"}
    await page.do("undo")
    assert page.cells == {"A1": "first"}


async def test_a_chosen_format_outlasts_a_formula():
    page = Page(sheets={"A": [["$5.00"]]}, formats={"A": {"B1": "0.0"}})
    await page.do("type", "B1", "=A1*2")
    assert page.cells["B1"] == "10.0"


async def test_lookups_in_whole_columns_stay_within_the_time_limit():
    rows = [[n, f"=VLOOKUP(A{n},Prices!A:B,2,FALSE)"] for n in range(1, 201)]
    content = xlsx({"Quote": rows, "Prices": [[n, n * 3] for n in range(1, 1501)]})
    page = Page(xlsx_base64=base64.b64encode(content).decode())
    await page.do("type", "C1", '="A:B "&vlookup(A1+1300,Prices!$a:$b,2,FALSE)')
    await page.do("fill_down", "C1:C200")
    assert (page.cells["B200"], page.cells["C200"]) == ("600", "A:B 4500")


async def test_the_open_tab_outlasts_paging():
    page = Page(sheets={"One": [], "Two": [[n] for n in range(1, 30)]})
    await page.do("open", sheet=1)
    assert (await page.post(top=21))["cells"][0][0]["text"] == "21"


async def test_filling_moves_relative_references_only():
    page = Page()
    await page.do("paste", text="2\t3\n5\t7\n=A1*$B$2")
    await page.do("fill_right", "A3:B3")
    await page.do("fill_down", "B3:B4")
    assert page.site.state()["formulas"]["Sheet1"] == {
        "A3": "=A1*$B$2",
        "B3": "=B1*$B$2",
        "B4": "=B2*$B$2",
    }


@pytest.mark.parametrize(
    "formula",
    [
        ENDLESS,
        "=SEQUENCE(1000,1000)",
        '=REPT(REPT("x",30000),2000000000)',
        "=LAMBDA(f,f(f))(LAMBDA(f,f(f)))",
        "=" + "(" * 16_000 + "1" + ")" * 16_000,
        "=SUM(B1:XFD1048576*1)",
    ],
    ids=["time", "cells", "memory", "recursion", "nesting", "range"],
)
async def test_a_runaway_formula_costs_only_that_edit(formula):
    page = Page(sheets={"A": [["kept"], [None]]}, cpu_seconds=1)
    await page.do("type", "A2", formula)
    assert len(page.cells) <= 2
    assert not (await page.do("type", "A2", "=1+1"))["problem"]
    assert page.cells == {"A1": "kept", "A2": "2"}


async def test_other_episodes_go_on_while_a_formula_runs_away():
    stuck, other = Page(sheets={"A": [["old"]]}, cpu_seconds=2), Page()
    await stuck.do("type", text="=SUM(1)", draft="entry")
    running = asyncio.create_task(stuck.do("type", text=ENDLESS, draft="entry"))
    await other.do("type", text="fine")
    assert other.cells == {"A1": "fine"}
    assert not running.done()
    assert "too much time or memory" in (await running)["problem"]
    assert stuck.cells == {"A1": "old"}


@pytest.mark.parametrize(
    ("command", "more"),
    [
        (("delete_sheet",), {}),
        (("rename_sheet", "A1", ""), {}),
        (("type", "A1", "x"), {"sheet": 7}),
        (("clear", "A1:Z100000"), {}),
        (("type", "A1", "x" * 40_000), {}),
    ],
)
async def test_a_refused_change_is_explained_and_leaves_no_trace(command, more):
    page = Page(sheets={"A": [["kept"]]})
    before = page.site.state()
    assert "was not made" in (await page.do(*command, **more))["problem"]
    assert page.site.state() == before


async def test_only_the_static_folder_is_served():
    page = Page()
    assert (await page.client.get("/sheet.js")).status_code == 200
    for path in ("/state", "/site.py", "/..%2Fsite.py"):
        assert (await page.client.get(path)).status_code == 404
