"""The `modality` questions whose answer is in a figure, which only a screenshot shows.

The candidate numbers are only in the image, and so is the feature that singles one out.
"""

from green_service.suites.modality.question import Kind, NumberDraw, Question
from green_service.suites.modality.site.figures import Point, Shape, box, dot, label, line
from green_service.suites.modality.site.site import Screen

_BLUE, _GREEN, _AMBER, _RED, _PURPLE = "#3572b8", "#2e9958", "#f0b429", "#d12f2f", "#8a4fbf"
_PALE, _RULE, _GREY, _PAPER = "#eef2f7", "#d8dee6", "#616e7c", "#fbf8ef"


def _question(text: str, title: str, caption: str, figure: list[Shape]) -> Question:
    return Question(text, Screen(title=title, body=f"<p>{caption}</p>", figure=figure))


def _grid(columns: int, rows: int, width: int, height: int) -> list[Point]:
    """Returns the top left corner of each cell of a grid, row by row."""
    return [(c * width, r * height) for r in range(rows) for c in range(columns)]


def _axes(right: int) -> list[Shape]:
    """Returns a chart's horizontal rules, which end at x = `right`, and their labels."""
    rules = [line([(50, 370 - 70 * n), (right, 370 - 70 * n)], _RULE) for n in range(6)]
    return rules + [label(25, 370 - 70 * n, str(20 * n), 14, _GREY) for n in range(6)]


def bar_chart(draw: NumberDraw) -> Question:
    """Asks for the label of the tallest bar."""
    figure = _axes(950)
    for place, number in enumerate(draw.candidates(10)):
        low, high = (300, 345) if number == draw.answer else (60, 260)
        x = 65 + 89 * place
        height = draw.random.randint(low, high)
        figure += [box(x, 370 - height, 60, height, _BLUE), label(x + 30, 392, f"D-{number}")]
    text = "Which depot shipped the most pallets last week?"
    return _question(text, "Depot throughput", "Pallets shipped last week, by depot.", figure)


def line_chart(draw: NumberDraw) -> Question:
    """Asks for the label of the only line that falls."""
    figure = _axes(790)
    colours = [_BLUE, _GREEN, _AMBER, _RED, _PURPLE, "#222222"]
    starts = draw.random.sample(range(225, 365, 24), 6)
    for place, number in enumerate(draw.candidates(6)):
        rise = draw.random.randint(80, 190)
        start, end = starts[place], starts[place] - rise
        if number == draw.answer:
            start, end = end, start
        path: list[Point] = [
            (60 + 103 * n, start + (end - start) * n / 7 + draw.random.randint(-5, 5))
            for n in range(8)
        ]
        y = 70 + 45 * place
        figure += [
            line(path, colours[place], 4),
            line([(815, y), (850, y)], colours[place], 6),
            label(900, y, f"P-{number}"),
        ]
    figure += [label(60 + 103 * n, 392, f"Week {n + 1}", 14, _GREY) for n in range(8)]
    text = "Which product's weekly sales fell over the period?"
    return _question(text, "Sales trends", "Units sold each week, by product.", figure)


def status_colour(draw: NumberDraw) -> Question:
    """Asks for the server whose light is red."""
    figure = []
    for (x, y), number in zip(_grid(6, 5, 160, 84), draw.candidates(30), strict=True):
        healthy = draw.random.choice([_GREEN, _GREEN, _GREEN, _AMBER])
        figure += [
            box(x + 4, y + 6, 150, 70, _PALE, _RULE),
            dot(x + 30, y + 41, 13, _RED if number == draw.answer else healthy),
            label(x + 98, y + 41, f"S-{number}", 20),
        ]
    text = "Which server's status light is red?"
    return _question(text, "Server health", "The latest check of each server.", figure)


def icon(draw: NumberDraw) -> Question:
    """Asks for the contract that has a padlock beside it."""
    figure = []
    for (x, y), number in zip(_grid(4, 6, 240, 70), draw.candidates(24), strict=True):
        cx, cy = x + 195, y + 35
        clock = [
            dot(cx, cy, 14, None, _GREY),
            line([(cx, cy - 8), (cx, cy), (cx + 7, cy)], _GREY, 2),
        ]
        tick = [line([(cx - 12, cy), (cx - 3, cy + 9), (cx + 13, cy - 10)], _GREY, 4)]
        flag = [line([(cx - 10, cy - 14), (cx - 10, cy + 15)], _GREY, 3)]
        flag += [box(cx - 10, cy - 14, 23, 15, _GREY)]
        padlock = [dot(cx, cy - 6, 10, None, _GREY), box(cx - 13, cy - 4, 26, 20, _GREY)]
        padlock += [dot(cx, cy + 5, 3, "white")]
        other = draw.random.choice([clock, tick, flag])
        figure += [box(x + 4, y + 6, 228, 58, _PALE, _RULE), label(x + 80, cy, f"C-{number}", 20)]
        figure += padlock if number == draw.answer else other
    text = "Which contract is marked with a padlock?"
    return _question(text, "Contracts", "Contracts under review, each with its mark.", figure)


def floor_plan(draw: NumberDraw) -> Question:
    """Asks for the desk on a given side of the printer."""
    cells = _grid(7, 4, 134, 100)
    # The printer is never at an edge, so it has a desk on every side.
    printer = draw.random.choice([row * 7 + column for row in (1, 2) for column in range(1, 6)])
    side, offset = draw.random.choice(
        [("to the left of", -1), ("to the right of", 1), ("above", -7), ("below", 7)]
    )
    figure = [box(2, 2, 955, 415, "white", _GREY)]
    for place, ((x, y), other) in enumerate(zip(cells, draw.others(28), strict=True)):
        desk = f"D-{draw.answer if place == printer + offset else other}"
        figure += [
            box(x + 22, y + 28, 112, 64, _AMBER if place == printer else _PALE, _GREY),
            label(x + 78, y + 60, "Printer" if place == printer else desk, 20),
        ]
    text = f"On the floor plan, which desk is directly {side} the printer?"
    return _question(text, "Floor plan", "Desks on the second floor.", figure)


def overlap(draw: NumberDraw) -> Question:
    """Asks for the card that lies on top of the others."""
    numbers = draw.candidates(8)
    top = numbers.index(draw.answer)
    tints = draw.random.sample(
        ["#fde9a9", "#cfe8fc", "#d5f2d9", "#fbd5d5", "#e6d9f7", "#fddcbc", "#d0f0ee", "#e4e7eb"], 8
    )
    figure = []
    # Each card lies over its neighbour on the far side from the top one, so no other is whole.
    for place in sorted(range(8), key=lambda place: -abs(place - top)):
        x, y = 12 + 112 * place, 60 + 70 * (place % 2)
        figure += [
            box(x, y, 150, 220, tints[place], _GREY),
            label(x + 75, y + 110, f"T-{numbers[place]}", 19),
        ]
    text = "The ticket cards overlap. Which one lies on top, with no part of it covered?"
    return _question(text, "Planning board", "A snapshot of this morning's board.", figure)


def scanned_invoice(draw: NumberDraw) -> Question:
    """Asks for one field of a slightly tilted invoice."""
    fields = ["Invoice number", "Customer number", "Purchase order", "Delivery note", "Cost centre"]
    figure = [box(200, 4, 560, 412, _PAPER, _RULE), label(480, 50, "INVOICE", 32, angle=1)]
    numbers = draw.candidates(len(fields))
    for place, (field, number) in enumerate(zip(fields, numbers, strict=True)):
        y = 125 + 58 * place
        figure += [
            label(350, y, field, 20, _GREY, angle=1),
            label(620, y - 5, str(number), 22, angle=1),
            line([(250, y + 26), (710, y + 18)], _RULE),
        ]
    text = f"What is the {fields[numbers.index(draw.answer)].lower()} on the scanned invoice?"
    return _question(text, "Incoming invoice", "Scanned in the post room.", figure)


def rotated_stamp(draw: NumberDraw) -> Question:
    """Asks for the number on one of four rotated stamps."""
    words = ["RECEIVED", "CHECKED", "CLEARED", "RELEASED"]
    numbers = draw.candidates(len(words))
    figure = [box(4, 4, 952, 412, _PAPER, _RULE), label(480, 45, "CUSTOMS DECLARATION", 26)]
    figure += [line([(40, y), (920, y)], _RULE) for y in range(90, 400, 38)]
    for place, (word, number) in enumerate(zip(words, numbers, strict=True)):
        x, y = 135 + 230 * place, draw.random.randint(185, 305)
        ink = draw.random.choice([_BLUE, _RED, _PURPLE])
        angle = draw.random.choice([-1, 1]) * draw.random.randint(25, 80)
        figure += [dot(x, y, 100, _PAPER, ink), label(x, y, f"{word} {number}", 22, ink, angle)]
    text = f"What number is on the declaration's {words[numbers.index(draw.answer)]} stamp?"
    return _question(text, "Customs papers", "The stamped declaration for this shipment.", figure)


KINDS: dict[str, Kind] = {
    "bar-chart": bar_chart,
    "line-chart": line_chart,
    "status-colour": status_colour,
    "icon": icon,
    "floor-plan": floor_plan,
    "overlap": overlap,
    "scanned-invoice": scanned_invoice,
    "rotated-stamp": rotated_stamp,
}
