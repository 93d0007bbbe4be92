"""Works the spreadsheet by mouse and keyboard alone, through an agent's coordinate actions."""

import re
from contextlib import asynccontextmanager

from openpyxl.utils.cell import coordinate_to_tuple

from green_service.records.setup import Goto, PageSetup
from green_service.records.task import Reach, Task
from green_service.suites.sheets.checks import SheetContains
from tests.support.episodes import playing

# Where things are on a screen of 1280 by 720, while no column is widened by a long text.
GRID_LEFT, GRID_TOP, CELL_WIDTH, CELL_HEIGHT = 56, 136, 122.4, 27.2
PLACES = {
    "name box": (60, 97),
    "formula bar": (700, 97),
    "format code": (500, 62),
    "next rows": (1205, 62),
    "add sheet": (50, 700),
    "first tab": (135, 700),
    "second tab": (215, 700),
    "sheet name": (1110, 700),
    "corner": (28, 124),
}


def task_with(**rows):
    setup = PageSetup(
        sites={"sheet": {"sheets": rows}}, steps=[Goto(url="http://sheet.localhost/")]
    )
    return Task(
        name="page",
        goal="Look around.",
        setup=setup.dump(),
        reach=Reach(origins=["http://sheet.localhost"]),
        checks=[SheetContains(texts="anything").spec()],
    )


class User:
    def __init__(self, hand):
        self.hand = hand

    @property
    def state(self):
        return self.hand.result.probes["site:sheet"]

    @property
    def cells(self):
        """Each filled cell's formula, or else its text, on the open tab."""
        tab = self.state["current"]
        return self.state["sheets"][tab] | self.state["formulas"][tab]

    @property
    def corner(self):
        return re.search(r"Showing (\w+):", self.hand.tree)[1]

    @property
    def selected(self):
        return self.shown("Name box")

    def shown(self, label):
        return re.search(f"textbox '{label}'(?: value=(['\"])(.*?)\\1)?", self.hand.tree)[2]

    def point(self, place):
        """The middle of a control, of a cell, or of the header of a column (B) or a row (2)."""
        if place in PLACES:
            return PLACES[place]
        top, left = coordinate_to_tuple(self.corner)
        if place.isdigit():
            return 28, self.point(f"A{place}")[1]
        if place.isalpha():
            return self.point(f"{place}1")[0], 124
        row, column = coordinate_to_tuple(place)
        x = GRID_LEFT + (column - left + 0.5) * CELL_WIDTH
        return round(x), round(GRID_TOP + (row - top + 0.5) * CELL_HEIGHT)

    def handle(self, cell):
        x, y = self.point(cell)
        return round(x + CELL_WIDTH / 2 - 4), round(y + CELL_HEIGHT / 2 - 4)

    async def act(self, name, *args):
        await self.hand.do(f"{name}({', '.join(map(repr, args))})")
        assert not self.hand.error

    async def click(self, place):
        await self.act("mouse_click", *self.point(place))

    async def shift_click(self, place):
        await self.act("keyboard_down", "Shift")
        await self.click(place)
        await self.act("keyboard_up", "Shift")

    async def drag(self, start, end):
        await self.act("mouse_drag_and_drop", *self.point(start), *self.point(end))

    async def wheel(self, down, across=0):
        await self.act("scroll_at", 640, 400, across, down)

    async def type(self, text):
        await self.act("keyboard_type", text)

    async def press(self, *keys):
        for key in keys:
            await self.act("keyboard_press", key)


@asynccontextmanager
async def using(pool, task=None, **sheets):
    async with playing(pool, task or task_with(**sheets)) as hand:
        yield User(hand)
