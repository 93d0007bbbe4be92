"""Holds the baseline's rules, each of which proposes actions in order of preference.

A rule's docstring is sent as the reasoning for its actions.
"""

import re
from collections.abc import Iterator

from webassay.calls import Call
from white_service.baseline.goal import Goal
from white_service.baseline.page import Page


def fill_fields(goal: Goal, page: Page) -> Iterator[Call]:
    """Type a value that the goal quotes into the field that it belongs to."""
    values = [quote for quote in goal.quotes if quote.to_type]
    free = [field for field in page.fields if not field.read_only]
    if len(values) == 1 and goal.says("both|each|every|all"):
        values *= len(free)
    for value in values[: len(free)]:
        labelled = (field for field in free if value.noun in field.label.lower().split())
        field = next(labelled, free[0])
        free.remove(field)
        yield Call("fill", [field.bid, value.text])


def tick_boxes(goal: Goal, page: Page) -> Iterator[Call]:
    """Tick a box that the goal names."""
    for box in page.having_role("checkbox", "radio"):
        if goal.names(box.name) and not box.checked:
            yield Call("click", [box.bid])


def choose_option(goal: Goal, page: Page) -> Iterator[Call]:
    """Choose the option that the goal names."""
    lists = page.having_role("combobox")
    named = [option.name for option in page.having_role("option") if goal.names(option.name)]
    option = max(named, key=len, default=None)
    if len(lists) == 1 and option and lists[0].value != option:
        yield Call("select_option", [lists[0].bid, option])
        # These two are for a task that does not allow select_option.
        yield Call("click", [lists[0].bid])
        yield Call("keyboard_type", [f"{option}\n"])


def click_quoted(goal: Goal, page: Page) -> Iterator[Call]:
    """Click what the goal quotes."""
    for text in (quote.text for quote in goal.quotes if quote.text and not quote.to_type):
        bids = [
            *(control.bid for control in page.controls if control.name == text),
            *(bid for bid, shown in page.html_texts.items() if shown == text),
            *(control.bid for control in page.controls if control.name.lower() == text.lower()),
        ]
        if bids:
            yield Call("click", [bids[0]])


def click_mentioned(goal: Goal, page: Page) -> Iterator[Call]:
    """Click the control that the goal mentions."""
    mentioned = [c for c in page.controls if c.name and goal.says(re.escape(c.name))]
    if mentioned:
        yield Call("click", [max(mentioned, key=lambda control: len(control.name)).bid])


def click_the_only_one(goal: Goal, page: Page) -> Iterator[Call]:
    """Click the only element of the kind that the goal asks for."""
    kinds = {
        "button": page.having_role("button"),
        "link": page.having_role("link"),
        "text ?box|field": page.fields,
    }
    for kind, elements in kinds.items():
        if len(elements) == 1 and goal.says(f"(?:click|press|focus)(?: on| into)? the (?:{kind})"):
            yield Call("click", [elements[0].bid])
