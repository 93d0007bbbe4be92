"""Reads from the live page what a task's checks have asked for.

| Name | Value |
|---|---|
| `text`, `html`, `fields` | The visible text, the markup, and the fields' values, over all frames |
| `cookies` | The hashes of each cookie's values |
| `selector:S` | The text or value of the first match, or None |
| `site:NAME` | That site's state |
| `requests` | The step's requests, less images, fonts, styles and scripts. The driver records it |
| `target:S` | Whether the step's action was on or inside a match. `acting.py` records it |
| `submitter:S` | The same, for the default button of that field's form. It comes with `target:S` |
| `notices` | The page's HTTP error status, main heading and alerts, or all its text if that is short |
| `locator:[URL, L]` | What a WebArena-style locator reads, or None. The driver reads a URL other than `last` |
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from playwright.sync_api import Error
from pydantic import JsonValue

from green_service.browser.engine.served_site import ServedSite
from green_service.browser.engine.tab import Tab
from green_service.browser.read.locators import read_locator
from green_service.browser.scripts import script
from green_service.grading.checks.page import cookie_hash
from webassay.text import encodable

_FIRST_TEXT = """([first]) => !first ? null
  : first.matches('input, textarea, select') ? first.value : (first.innerText ?? first.textContent).trim()"""


def read_probes(
    names: list[str], tab: Tab, sites: Mapping[str, ServedSite]
) -> dict[str, JsonValue]:
    """A probe that cannot be read is left out, which leaves its check undecided."""
    values: dict[str, JsonValue] = {}
    for name in names:
        kind, _, argument = name.partition(":")
        if kind in ("text", "html", "fields"):
            values[name] = encodable(_content(tab, kind))
        elif kind == "cookies":
            values[name] = _cookies(tab)
        elif kind == "site" and argument in sites:
            values[name] = sites[argument].state()
        elif kind == "notices":
            values[name] = encodable(tab.page.evaluate(script("notices")))
        elif kind == "locator" and (where := json.loads(argument))[0] == "last":
            try:
                values[name] = read_locator(tab.page, where[1])
            except Error as error:
                if "SyntaxError" not in error.message:
                    raise
        elif kind == "selector":
            try:
                text = tab.page.locator(argument).evaluate_all(_FIRST_TEXT)
                values[name] = text and encodable(text)
            except Error as error:
                if "selector" not in error.message and "SyntaxError" not in error.message:
                    raise
    return values


def _content(tab: Tab, kind: str) -> str:
    parts = [tab.evaluate(script("content"), kind)]
    for frame in tab.page.frames[1:]:
        with suppress(Error):
            parts += [frame.evaluate(script("content"), kind)] if frame.url else []
    return "\n".join(parts)


def _cookies(tab: Tab) -> JsonValue:
    hashes: dict[str, list[JsonValue]] = defaultdict(list)
    for cookie in tab.page.context.cookies():
        hashes[cookie["name"]].append(cookie_hash(cookie["value"]))
    return dict(hashes)
