"""What people are used to from other spreadsheets, through an agent's mouse and keyboard."""

import pytest

from tests.suites.sheets.user import using

pytestmark = pytest.mark.sweep

NUMBERS = [[n, n * 10] for n in range(1, 61)]


async def test_an_entry_and_a_selection_outlast_scrolling(pool):
    async with using(pool, Data=NUMBERS) as user:
        await user.click("D2")
        await user.type("hel")
        await user.wheel(26)
        await user.type("l")
        await user.wheel(26 * 30)
        await user.type("o\n")
        assert {cell: text for cell, text in user.cells.items() if cell[0] == "D"} == {
            "D2": "hello"
        }
        assert (user.selected, user.corner) == ("D3", "A2")
        await user.click("next rows")
        await user.shift_click("E30")
        assert user.selected == "D3:E30"
        await user.type("Éa")
        assert (user.cells["D3"], user.corner) == ("Éa", "A3")


async def test_a_formula_points_at_cells_beyond_the_window(pool):
    async with using(pool, Data=NUMBERS, **{"It's far": [[7]]}) as user:
        await user.click("D1")
        await user.type("=SUM(")
        await user.act("mouse_down", *user.point("B2"))
        await user.wheel(26 * 40)
        await user.act("mouse_up", *user.point("B60"))
        await user.type(")+")
        await user.press("Control+PageDown")
        await user.click("B2")
        await user.press("ArrowUp", "ArrowLeft")
        assert user.shown("Formula bar") == "=SUM(B2:B60)+'It''s far'!A1"
        await user.press("Enter")
        assert (user.state["sheets"]["Data"]["D1"], user.selected) == ("18297", "D2")
        before = user.state
        await user.type("=")
        await user.click("second tab")
        await user.click("A1")
        await user.press("Escape")
        assert (user.state, user.shown("A1")) == (before, "1")


async def test_a_click_ends_an_entry_that_awaits_no_reference(pool):
    async with using(pool, Data=[[1]]) as user:
        for cell, text in {"B1": "=A1*2", "B2": "a+", "B3": '="('}.items():
            await user.click(cell)
            await user.type(text)
        await user.click("C1")
        assert (user.cells["B1"], user.cells["B2"], user.selected) == ("=A1*2", "a+", "C1")


async def test_the_window_follows_the_keys_and_small_turns_of_the_wheel(pool):
    async with using(pool, Data=NUMBERS) as user:
        await user.click("B20")
        await user.press("Shift+ArrowDown")
        assert (user.selected, user.corner) == ("B20:B21", "A2")
        for _ in range(5):
            await user.wheel(10)
        await user.wheel(0, across=120)
        assert (user.selected, user.corner) == ("B20:B21", "B4")
        stops = []
        for key in ("ArrowDown", "ArrowDown", "ArrowUp", "ArrowLeft", "Shift+ArrowUp", "Home"):
            await user.press(f"Control+{key}")
            stops.append(user.selected)
        assert stops == ["B60", "B1048576", "B60", "A60", "A1:A60", "A1"]


async def test_whole_columns_rows_and_the_sheet_can_be_selected(pool):
    async with using(pool, Data=[[1, 2, 3], [4, 5, 6]]) as user:
        await user.drag("B", "C")
        assert user.selected == "B:C"
        await user.click("2")
        assert user.selected == "2:2"
        await user.click("name box")
        await user.type("no such cell\n")
        assert "The name box takes" in user.hand.tree
        await user.press("Control+a")
        await user.type("B:B\n")
        await user.press("Delete")
        assert user.cells == {"A1": "1", "C1": "3", "A2": "4", "C2": "6"}
        await user.click("C2")
        await user.press("Control+a")
        assert user.selected == "A1:C2"
        await user.type("7\n")
        assert (user.cells["A1"], user.cells["C2"]) == ("1", "7")
        await user.click("corner")
        await user.press("Delete", "Control+z")
        assert len(user.cells) == 4
        await user.press("Control+Shift+z")
        assert user.cells == {}


async def test_a_column_is_filled_in_each_of_the_usual_ways(pool):
    async with using(pool, Data=[[1], [2], [3]]) as user:
        await user.click("B1")
        await user.type("=A1*2\n")
        await user.press("Control+d")
        await user.act("mouse_dblclick", *user.handle("B2"))
        await user.drag("C1", "C3")
        await user.type("=B1*2")
        await user.press("Control+Enter")
        await user.drag("D1", "D3")
        await user.type("=C1*2\n")
        await user.press("Control+d", "Control+c")
        await user.click("E1")
        await user.press("Control+Shift+v")
        assert [user.cells[f"{c}3"] for c in "BCDE"] == ["=A3*2", "=B3*2", "=C3*2", "24"]


async def test_cells_out_of_view_and_blank_cells_can_be_copied(pool):
    async with using(pool, Data=NUMBERS) as user:
        await user.click("B")
        await user.press("Control+c")
        await user.click("D1")
        await user.press("Control+v")
        await user.click("F1")
        await user.press("Control+c")
        await user.click("D2")
        await user.press("Control+v")
        assert [user.cells.get(cell) for cell in ("D1", "D2", "D60")] == ["10", None, "600"]


async def test_text_that_is_copied_from_the_formula_bar_is_pasted_as_text(pool):
    async with using(pool, Data=[["=B1+6", None, 6]]) as user:
        await user.press("Control+c")
        await user.click("C1")
        await user.click("formula bar")
        await user.press("Control+a", "Control+c", "Enter", "Control+v")
        assert user.cells["C2"] == "6"


async def test_tab_goes_to_the_next_cell_and_other_keys_leave_the_grid(pool):
    async with using(pool, Data=[]) as user:
        await user.click("B3")
        await user.click("formula bar")
        await user.type("one")
        await user.press("Tab")
        await user.type("two\n")
        assert (user.cells, user.selected) == ({"B3": "one", "C3": "two"}, "B4")
        await user.press("Control+g")
        await user.type("D5\nfar\n")
        assert user.cells["D5"] == "far"
        await user.press("F6", "Enter")
        assert list(user.state["sheets"]) == ["Data", "Sheet1"]


async def test_tabs_and_line_breaks_in_inserted_text_act_as_keys(pool):
    async with using(pool, Data=[]) as user:
        await user.click("name box")
        await user.type("B2\t")
        await user.act("keyboard_insert_text", "=1+1\n")
        await user.act("keyboard_insert_text", "a\nb\tc")
        assert user.cells == {"B2": "=1+1", "B3": "a", "B4": "b", "C4": "c"}


async def test_a_name_that_is_taken_is_refused_only_if_the_typing_ends_on_it(pool):
    async with using(pool, Units=[], Other=[]) as user:
        await user.click("second tab")
        await user.click("sheet name")
        await user.type("Units\n")
        assert "was not made" in user.hand.tree
        await user.click("sheet name")
        await user.type("Units 2\n")
        assert list(user.state["sheets"]) == ["Units", "Units 2"]
        assert "was not made" not in user.hand.tree
