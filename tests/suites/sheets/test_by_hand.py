"""Every task, solved by mouse and keys with copy, paste and pointing."""

import re

import pytest

from green_service.grading.checks import check_from
from green_service.suites.sheets.kinds import KINDS
from green_service.tasks.catalogue import drawn
from tests.suites.sheets.user import using
from tests.suites.sheets.workbooks import recorded
from tests.support.episodes import task_named


def last_row(user):
    return max(int(cell[1:]) for cell in user.cells)


async def write(user, *parts):
    """Types the first part, clicks the second, and so on."""
    for index, part in enumerate(parts):
        await (user.click(part) if index % 2 else user.type(part))


async def copy_down(user, column, last):
    await user.click(f"{column}2")
    await user.press("Control+c")
    await user.drag(f"{column}3", f"{column}{last}")
    await user.press("Control+v")


async def format_column(user, column, code):
    await user.click(column)
    await user.click("format code")
    await user.type(f"{code}\n")


async def update_record(user, goal):
    order, status = re.search(r'order (\S+) to "(.+)"', goal).groups()
    await user.click("F2")
    await user.type(f"{status}\n")
    await user.press("ArrowUp", "Control+x", "Control+f")
    await user.type(f"{order}\n")
    await user.press("Escape")
    await user.click(user.selected.replace("A", "D"))
    await user.press("Control+v")


async def column_total(user, goal):
    total = last_row(user)
    await user.click("D2")
    await user.type("=SUM(")
    await user.drag("B2", f"B{total - 1}")
    await user.type(")\n")
    await user.press("ArrowUp", "Control+x")
    await user.click(f"B{total}")
    await user.press("Control+v", "Control+Shift+4")


async def line_totals(user, goal):
    await user.click("D2")
    await write(user, "=", "B2", "*", "C2", "\n")
    await copy_down(user, "D", last_row(user))
    await format_column(user, "D", "$#,##0.00")


async def region_summary(user, goal):
    await user.click("second tab")
    await user.click("B2")
    await write(user, "=SUMIF(", "first tab")
    await user.click("C")
    await write(user, ",", "second tab")
    await user.click("A2")
    await write(user, ",", "first tab")
    await user.click("D")
    await user.type(")\n")
    await copy_down(user, "B", 5)


async def price_lookup(user, goal):
    await user.click("C2")
    await write(user, "=", "B2", "*VLOOKUP(", "A2", ",", "second tab")
    await user.drag("A2", "C17")
    await user.press("F4")
    await user.type(",3,FALSE)\n")
    await copy_down(user, "C", last_row(user))


async def growth_rates(user, goal):
    await user.click("D2")
    await user.type("=")
    await user.press("ArrowLeft")
    await user.type("/")
    await user.press("ArrowLeft", "ArrowLeft")
    await user.type("-1\n")
    await copy_down(user, "D", last_row(user))
    await format_column(user, "D", "0.0%")


async def due_dates(user, goal):
    await user.click("D2")
    await user.click("formula bar")
    await write(user, "=", "B2", "+", "C2", "\n")
    await user.press("ArrowUp", "Control+Shift+3", "Control+c", "Control+Shift+ArrowDown")
    await user.press("Control+v")


async def repair_formula(user, goal):
    await user.click("F2")
    await user.type("=SUM(")
    await user.click("B2")
    await user.shift_click("E2")
    await user.type(")\n")
    await copy_down(user, "F", 11)


async def answer_tab(user, goal):
    places = int(re.search(r"A1 to A(\d)", goal)[1])
    await user.click("D1")
    await write(user, "=INDEX(", "A", ",MATCH(LARGE(", "B", ",ROW()),", "B", ",0))\n")
    await user.press("ArrowUp")
    await user.click("format code")
    await user.type("yyyy-mm-dd\n")
    await user.act("mouse_drag_and_drop", *user.handle("D1"), *user.point(f"D{places}"))
    await user.press("Control+x")
    await user.click("add sheet")
    await user.press("Control+v")
    await user.click("sheet name")
    await user.type("ANSWER\n")


WAYS = {
    "update-record": update_record,
    "column-total": column_total,
    "line-totals": line_totals,
    "region-summary": region_summary,
    "price-lookup": price_lookup,
    "growth-rates": growth_rates,
    "due-dates": due_dates,
    "repair-formula": repair_formula,
    "answer-tab": answer_tab,
}
QUICK = ["line-totals"]


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=[] if kind in QUICK else pytest.mark.sweep) for kind in KINDS]
)
async def test_the_task_is_solved_by_mouse_and_keys(pool, kind):
    task = drawn(task_named(f"sheets.{kind}"), 0)
    async with using(pool, task) as user:
        start = user.state
        await WAYS[kind](user, task.goal)
        episode = recorded(start, user.state)
    verdicts = [check_from(spec).verdict(episode) for spec in task.checks]
    assert [verdict.reason for verdict in verdicts if not verdict.passed] == []
