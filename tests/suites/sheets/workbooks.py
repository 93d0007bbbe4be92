"""Workbook files, and the spreadsheet site without a browser."""

import io
from itertools import count

import httpx
import openpyxl

from green_service.records.episode import EpisodeRecord, Step
from green_service.suites.sheets.site.site import SheetSite


def xlsx(sheets, formats=None):
    """Written by openpyxl, so its formulas have no stored values."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for (name, cell), code in (formats or {}).items():
        workbook[name][cell].number_format = code
    workbook.save(file := io.BytesIO())
    return file.getvalue()


class Page:
    """Sends what the page would."""

    def __init__(self, **params):
        self.site = SheetSite(params)
        transport = httpx.ASGITransport(self.site.app)
        self.client = httpx.AsyncClient(transport=transport, base_url="http://sheet.localhost")
        self._numbers = count(1)

    @property
    def cells(self):
        state = self.site.state()
        return state["sheets"][state["current"]]

    def command(self, op, area="A1", text="", **more):
        number = next(self._numbers)
        return {"number": number, "op": op, "sheet": 0, "area": area, "text": text} | more

    async def post(self, *commands, top=1):
        body = {"page": "one", "commands": commands, "top": top, "left": 1}
        return (await self.client.post("/exchange", json=body)).json()

    async def do(self, *args, **more):
        return await self.post(self.command(*args, **more))


def recorded(*states):
    """An episode whose steps saw these states. The spreadsheet's checks read nothing else."""
    steps = [Step(index=i, probes={"site:sheet": state}) for i, state in enumerate(states)]
    return EpisodeRecord(task=None, steps=steps, end=None, read_blob=None)
