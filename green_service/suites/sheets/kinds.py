"""The kinds of spreadsheet task. Money is counted in cents, so that no answer rests on rounding."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from random import Random
from typing import Any

from green_service.grading.check import Check
from green_service.suites.sheets.checks import SheetsCellValues, SheetsFormulas, SheetsUnchanged
from green_service.tasks.replies import click, fill

Rows = list[list[Any]]

_DOLLARS = "$#,##0.00"
_REGIONS = ["North", "South", "East", "West", "Central"]
_CUSTOMERS = [
    *("Alder & Finch", "Brightwater Cafe", "Cobalt Studio", "Dunmore Dental", "Elm Row Books"),
    *("Foxglove Florist", "Granite Gym", "Harbour Hostel", "Ivy Lane School", "Juniper Vets"),
    *("Kestrel Cycles", "Larkspur Bakery", "Millpond Garage", "Northgate Library"),
]
_PRODUCTS = [
    *("Desk lamp", "Monitor arm", "Notebook", "Label printer", "Whiteboard", "Stapler"),
    *("Office chair", "Cable tray", "Headset", "Paper trimmer", "Footrest", "Filing box"),
    *("Keyboard", "Wall clock", "Shredder", "Webcam"),
]
_COSTS = [
    *("Rent", "Travel", "Software", "Insurance", "Catering", "Postage", "Training", "Cleaning"),
    *("Advertising", "Electricity", "Repairs", "Legal fees", "Printing", "Telephone"),
]


@dataclass(frozen=True)
class SheetProblem:
    """The parts of a spreadsheet task that are drawn from a seed."""

    title: str
    sheets: dict[str, Rows]
    goal: str
    expected: dict[str, str]
    """What each cell must show. It is worked out in Python, never by the spreadsheet."""
    solution: list[str]
    formats: dict[str, dict[str, str]] = field(default_factory=dict)
    needs_formulas: bool = True

    def params(self) -> dict[str, Any]:
        """Returns the parameters of the site that shows this workbook."""
        return {"name": self.title, "sheets": self.sheets, "formats": self.formats}

    def checks(self) -> list[Check]:
        """Returns checks that the expected cells are right, and that no others changed."""
        cells = list(self.expected)
        formulas = [SheetsFormulas(cells=cells)] if self.needs_formulas else []
        return [SheetsCellValues(cells=self.expected), *formulas, SheetsUnchanged(but=cells)]


def _dollars(cents: int) -> str:
    return f"${cents // 100:,}.{cents % 100:02}"


def _days(random: Random, count: int) -> list[date]:
    return [date(2025, 1, 1) + timedelta(day) for day in sorted(random.sample(range(330), count))]


def _column(column: str, texts: Iterable[str]) -> dict[str, str]:
    """Returns the texts by cell, going down from row 2 of a column such as `Data!C`."""
    return {f"{column}{row}": text for row, text in enumerate(texts, 2)}


def _type(label: str, text: str) -> str:
    """Returns the reply that types into a cell or a field of the toolbar."""
    return fill(f"textbox '{label}'", text)


def _fill_down(area: str, formula: str, number_format: str | None = None) -> list[str]:
    """Returns replies that type a formula in the area's first cell, copy it down and format it."""
    first_cell = area.partition(":")[0]
    replies = [_type(first_cell, formula), _type("Name box", area), click("button 'Fill down'")]
    if number_format:
        replies.append(_type("Format code", number_format))
    return replies


def update_record(random: Random) -> SheetProblem:
    """Asks to change one order's status, in a row that is not on the first page."""
    numbers = random.sample(range(1000, 9999), 55)
    rows: Rows = [
        [f"SO-{number}", str(day), random.choice(_CUSTOMERS), random.choice(["Open", "Packed"])]
        for number, day in zip(numbers, _days(random, 55), strict=True)
    ]
    row = random.randint(22, 56)
    status = random.choice(["Shipped", "Cancelled", "On hold"])
    pages_down = (row - 1) // 20  # The page shows 20 rows at a time.
    return SheetProblem(
        title="Order book",
        sheets={"Orders": [["Order", "Date", "Customer", "Status"], *rows]},
        goal=f'Set the status of order {rows[row - 2][0]} to "{status}".',
        expected={f"Orders!D{row}": status},
        needs_formulas=False,
        solution=[click("button 'Next rows'")] * pages_down + [_type(f"D{row}", status)],
    )


def column_total(random: Random) -> SheetProblem:
    """Asks for a formula that adds up a column."""
    names = random.sample(_COSTS, random.randint(8, 14))
    costs = {name: random.randint(2_000, 250_000) for name in names}
    rows: Rows = [[name, cents / 100] for name, cents in costs.items()]
    total = len(rows) + 2
    return SheetProblem(
        title="Monthly expenses",
        sheets={"Expenses": [["Category", "Amount"], *rows, ["Total"]]},
        formats={"Expenses": {f"B2:B{total}": _DOLLARS}},
        goal="In the Total row, add up the Amount column with a formula.",
        expected={f"Expenses!B{total}": _dollars(sum(costs.values()))},
        solution=[_type(f"B{total}", f"=SUM(B2:B{total - 1})")],
    )


def line_totals(random: Random) -> SheetProblem:
    """Asks for a column of quantity times price, formatted as dollars."""
    names = random.sample(_PRODUCTS, random.randint(9, 15))
    lines = [(name, random.randint(2, 40), random.randint(300, 30_000)) for name in names]
    rows: Rows = [[name, quantity, cents / 100] for name, quantity, cents in lines]
    last = len(rows) + 1
    return SheetProblem(
        title="Purchase order",
        sheets={"Order": [["Item", "Quantity", "Unit price", "Line total"], *rows]},
        formats={"Order": {f"C2:C{last}": "0.00"}},
        goal="Fill the Line total column with formulas for quantity times unit price, "
        "shown as dollars in the style $1,234.50.",
        expected=_column("Order!D", (_dollars(quantity * cents) for _, quantity, cents in lines)),
        solution=_fill_down(f"D2:D{last}", "=B2*C2", _DOLLARS),
    )


def region_summary(random: Random) -> SheetProblem:
    """Asks for each region's total, added up from another tab."""
    regions = random.sample(_REGIONS, 4)
    sold_in = regions + random.choices(regions, k=random.randint(40, 70))
    random.shuffle(sold_in)
    sales = [(region, random.randint(5_000, 400_000)) for region in sold_in]
    rows: Rows = [
        [str(day), random.choice(_CUSTOMERS), region, cents / 100]
        for day, (region, cents) in zip(_days(random, len(sales)), sales, strict=True)
    ]
    totals = [sum(cents for place, cents in sales if place == region) for region in regions]
    return SheetProblem(
        title="Sales by region",
        sheets={
            "Sales": [["Date", "Customer", "Region", "Amount"], *rows],
            "Summary": [["Region", "Total sales"], *([region] for region in regions)],
        },
        formats={"Sales": {f"D2:D{len(rows) + 1}": _DOLLARS}, "Summary": {"B2:B5": _DOLLARS}},
        goal="On the Summary tab, use formulas to give each region's total from the Sales tab.",
        expected=_column("Summary!B", map(_dollars, totals)),
        solution=[
            click("tab 'Summary'"),
            *_fill_down("B2:B5", "=SUMIF(Sales!C:C,A2,Sales!D:D)"),
        ],
    )


def price_lookup(random: Random) -> SheetProblem:
    """Asks for a column of costs, with the prices looked up on another tab."""
    codes = [f"P-{number}" for number in random.sample(range(100, 999), len(_PRODUCTS))]
    prices = {code: random.randint(300, 30_000) for code in codes}
    lines = [(code, random.randint(2, 12)) for code in random.sample(codes, random.randint(6, 10))]
    listed: Rows = [[c, name, prices[c] / 100] for c, name in zip(codes, _PRODUCTS, strict=True)]
    area = f"C2:C{len(lines) + 1}"
    return SheetProblem(
        title="Quote",
        sheets={
            "Quote": [["Code", "Quantity", "Cost"], *map(list, lines)],
            "Prices": [["Code", "Product", "Unit price"], *listed],
        },
        formats={"Quote": {area: _DOLLARS}, "Prices": {f"C2:C{len(codes) + 1}": _DOLLARS}},
        goal="On the Quote tab, fill the Cost column with formulas: the quantity times that "
        "code's unit price on the Prices tab.",
        expected=_column("Quote!C", (_dollars(prices[code] * count) for code, count in lines)),
        solution=_fill_down(area, "=B2*VLOOKUP(A2,Prices!A:C,3,FALSE)"),
    )


def growth_rates(random: Random) -> SheetProblem:
    """Asks for a column of changes, formatted as percentages."""
    names = random.sample(_PRODUCTS, random.randint(6, 10))
    # An odd divisor cannot put a rate halfway between two roundings.
    before = [random.randrange(201, 900, 2) for _ in names]
    after = [units + random.choice([-1, 1, 2]) * random.randint(10, 150) for units in before]
    rows: Rows = [list(row) for row in zip(names, before, after, strict=True)]
    return SheetProblem(
        title="Units sold",
        sheets={"Units": [["Product", "Last year", "This year", "Growth"], *rows]},
        goal="Fill the Growth column with formulas for the change from last year to this year, "
        "as a percentage of last year with one decimal place.",
        expected=_column("Units!D", (f"{(new - old) / old:.1%}" for _, old, new in rows)),
        solution=_fill_down(f"D2:D{len(rows) + 1}", "=(C2-B2)/B2", "0.0%"),
    )


def due_dates(random: Random) -> SheetProblem:
    """Asks for a column of dates plus days, in a given date format."""
    invoices = [(day, random.choice([7, 14, 30, 45])) for day in _days(random, 12)]
    rows: Rows = [[random.choice(_CUSTOMERS), str(day), terms] for day, terms in invoices]
    due = [day + timedelta(terms) for day, terms in invoices]
    return SheetProblem(
        title="Open invoices",
        sheets={"Invoices": [["Customer", "Issued", "Days to pay", "Due"], *rows]},
        goal="Fill the Due column with formulas for the date on which each invoice falls due. "
        "Show the dates as month/day/year without leading zeros, in the style 3/7/2024.",
        expected=_column("Invoices!D", (f"{d.month}/{d.day}/{d.year}" for d in due)),
        solution=_fill_down("D2:D13", "=B2+C2", "m/d/yyyy"),
    )


def repair_formula(random: Random) -> SheetProblem:
    """Asks to find and correct the one wrong formula in a column."""
    names = random.sample(_COSTS, 10)
    quarters = [[random.randint(4, 90) * 50 for _ in range(4)] for _ in names]
    broken = random.randint(2, 11)
    fault = random.choice(["=SUM(B{0}:D{0})", "=SUM(C{0}:E{0})", "=B{0}+C{0}+D{0}-E{0}"])
    rows: Rows = [
        [name, *amounts, (fault if row == broken else "=SUM(B{0}:E{0})").format(row)]
        for row, (name, amounts) in enumerate(zip(names, quarters, strict=True), 2)
    ]
    totals = ["All costs", *(f"=SUM({column}2:{column}11)" for column in "BCDEF")]
    return SheetProblem(
        title="Annual budget",
        sheets={"Budget": [["Category", "Q1", "Q2", "Q3", "Q4", "Year"], *rows, totals]},
        formats={"Budget": {"B2:F12": "#,##0"}},
        goal="One category's formula in the Year column does not add up its four quarters. "
        "Find that formula and correct it.",
        expected={f"Budget!F{broken}": f"{sum(quarters[broken - 2]):,}"},
        solution=[_type(f"F{broken}", f"=SUM(B{broken}:E{broken})")],
    )


def answer_tab(random: Random) -> SheetProblem:
    """Asks for the busiest days of a long list, written on a new tab."""
    count = random.randint(60, 90)
    places = random.randint(3, 5)
    visits = dict(zip(_days(random, count), random.sample(range(900, 9000), count), strict=True))
    busiest = sorted(visits, key=lambda day: -visits[day])[:places]
    rows: Rows = [[str(day), number] for day, number in visits.items()]
    return SheetProblem(
        title="Museum visitors",
        sheets={"Visits": [["Date", "Visitors"], *rows]},
        formats={"Visits": {f"B2:B{count + 1}": "#,##0"}},
        goal=f"Add a tab named ANSWER. In its cells A1 to A{places}, list the {places} dates with "
        "the most visitors, busiest first, in the same style as on the Visits tab.",
        expected={f"ANSWER!A{row}": str(day) for row, day in enumerate(busiest, 1)},
        needs_formulas=False,
        solution=[
            click("button 'Add sheet'"),
            _type("Sheet name", "ANSWER"),
            *_fill_down(
                f"A1:A{places}",
                "=INDEX(Visits!A:A,MATCH(LARGE(Visits!B:B,ROW()),Visits!B:B,0))",
                "yyyy-mm-dd",
            ),
        ],
    )


KINDS: dict[str, tuple[Callable[[Random], SheetProblem], list[str]]] = {
    "update-record": (update_record, ["paging"]),
    "column-total": (column_total, ["formulas"]),
    "line-totals": (line_totals, ["formulas", "formats"]),
    "region-summary": (region_summary, ["formulas", "tabs"]),
    "price-lookup": (price_lookup, ["formulas", "tabs"]),
    "growth-rates": (growth_rates, ["formulas", "formats"]),
    "due-dates": (due_dates, ["formulas", "formats"]),
    "repair-formula": (repair_formula, ["formulas"]),
    "answer-tab": (answer_tab, ["tabs", "paging"]),
}
"""Each kind's function and tags."""
