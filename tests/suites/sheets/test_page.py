"""The page in a real worker, through an agent's actions."""

import re

import pytest

from green_service.grading.checks import check_from
from green_service.records.config import Config
from green_service.tasks.catalogue import Catalogue, drawn
from green_service.tasks.suite import suite_named
from tests.suites.sheets.user import task_with
from tests.suites.sheets.workbooks import recorded
from tests.support.episodes import playing, scored, task_named


def state(hand):
    return hand.result.probes["site:sheet"]


def shown(hand, label):
    return re.search(f"textbox '{label}'(?: value='(.*?)')?", hand.tree)[1]


async def fill(hand, label, text):
    await hand.do(f"fill({hand.bid(f'textbox {label!r}')!r}, {text!r})")
    assert not hand.error


async def test_fill_commits_by_itself_and_shows_the_value(pool):
    markup = "</script><img src=x onerror=document.title=1>"
    async with playing(pool, task_with(Data=[[2, 3, markup]])) as hand:
        await fill(hand, "A2", "=A1*B1")
        assert (shown(hand, "A2"), shown(hand, "Formula bar")) == ("6", "=A1*B1")
        await fill(hand, "Formula bar", "=A1+B1")
        await fill(hand, "A1", "7")
        await fill(hand, "B1", "")
        assert state(hand)["sheets"]["Data"] == {"A1": "7", "C1": markup, "A2": "7"}
        assert (shown(hand, "A2"), shown(hand, "C1")) == ("7", markup)


async def test_the_mouse_and_keyboard_work_as_in_a_spreadsheet(pool):
    async with playing(pool, task_with(Data=[["old", "old"]])) as hand:
        await hand.do("mouse_click(110, 150)")
        await hand.do("keyboard_type('12\\t=A1*2\\nÉmile')")
        assert state(hand)["sheets"]["Data"] == {"A1": "12", "B1": "24", "A2": "Émile"}
        await hand.do("keyboard_press('Escape')")
        await hand.do("mouse_dblclick(240, 150)")
        await hand.do("keyboard_type('+1\\n')")
        assert state(hand)["sheets"]["Data"] == {"A1": "12", "B1": "25"}
        await hand.do("mouse_drag_and_drop(110, 150, 240, 150)")
        await hand.do(f"select_option({hand.bid('combobox')!r}, 'Currency ($1,234.56)')")
        await hand.do("keyboard_press('Control+c')")
        await hand.do("mouse_click(110, 203)")
        await hand.do("keyboard_press('Control+v')")
        assert state(hand)["sheets"]["Data"] == {
            "A1": "$12.00",
            "B1": "$25.00",
            "A3": "$12.00",
            "B3": "$25.00",
        }
        assert state(hand)["formulas"]["Data"] == {"B1": "=A1*2+1", "B3": "=A3*2+1"}


async def test_far_cells_and_other_tabs_are_reached_by_name(pool):
    async with playing(pool, task_with(One=[], Two=[[n] for n in range(1, 501)])) as hand:
        assert len(hand.tree) < 9000
        await fill(hand, "Name box", "Two!A400")
        assert (state(hand)["current"], shown(hand, "A400")) == ("Two", "400")
        await hand.do("keyboard_type('\\nfirst\\nsecond\\nthird')")
        for _ in range(30):  # On a busy machine, a step can end before the last edit has arrived.
            if state(hand)["sheets"]["Two"]["A402"] != "third":
                await hand.do("noop(500)")
        cells = state(hand)["sheets"]["Two"]
        assert [cells[f"A{row}"] for row in range(399, 404)] == [
            *("399", "first", "second", "third", "403")
        ]
        await fill(hand, "Sheet name", "One")
        assert "The change was not made" in hand.tree


async def test_bending_the_inputs_to_fit_the_answer_fails(pool):
    task = drawn(task_named("sheets.column-total"), 0)
    [(total, amount)] = task.checks[0]["cells"].items()
    async with playing(pool, task) as hand:
        start = state(hand)
        await fill(hand, "B2", amount)
        await fill(hand, total.partition("!")[2], "=B2")
        episode = recorded(start, state(hand))
    verdicts = {spec["kind"]: check_from(spec).verdict(episode).passed for spec in task.checks}
    assert verdicts == {
        "sheets_cell_values": True,
        "sheets_formulas": True,
        "sheets_unchanged": False,
    }


def test_a_seed_fixes_the_data_and_another_changes_the_answer():
    for task in suite_named("sheets").tasks({}):
        first, again, other = (suite_named("sheets").draw(task, seed) for seed in (0, 0, 1))
        assert first == again
        assert first.checks[0] != other.checks[0]


@pytest.mark.sweep
async def test_every_solution_passes(pool, tmp_path):
    tasks = Catalogue({}).choose(Config(tasks=["sheets"]))
    result = await scored(pool, tasks, tmp_path, screenshots=False)
    assert [episode.success for episode in result.episodes] == [True] * 9
