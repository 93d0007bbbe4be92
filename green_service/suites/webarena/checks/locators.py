"""Reads a WebArena-style locator from a page."""

import json
from collections import defaultdict
from contextlib import closing, suppress

from playwright.sync_api import BrowserContext, Error, Page
from playwright.sync_api import TimeoutError as TimedOut
from pydantic import JsonValue

from green_service.browser.engine.tab import REQUEST_MS
from green_service.suites.webarena.checks.contents import MEMBER_ROLE
from webassay.text import encodable

_FIELD_VALUE = "([first]) => first ? String(first.value ?? first.textContent) : null"
_MEMBER_ROLE = """(account) => {
  const cells = [...document.querySelectorAll("td[data-label='Account']")];
  const named = (cell) => cell.querySelector(".gl-avatar-labeled-sublabel")?.innerText.trim();
  const row = cells.find((cell) => named(cell) === `@${account}`)?.closest("tr");
  return row?.querySelector("td.col-max-role span")?.innerText ?? null;
}"""
_EXPRESSION = """() => {
  try {
    const value = (%s
    );
    return value === null || value === undefined ? null : String(value);
  } catch { return null; }
}"""


def read_locator(page: Page, locator: str) -> str | None:
    """None when the page has no such element."""
    if not locator:
        text = page.content()
    elif locator.startswith("//"):
        text = page.locator(locator).evaluate_all(_FIELD_VALUE)
    elif helper := MEMBER_ROLE.fullmatch(locator):
        text = page.evaluate(_MEMBER_ROLE, helper[1])
    else:
        text = page.evaluate(_EXPRESSION % locator.rstrip("; "))
    return None if text is None else encodable(text)


def read_elsewhere(names: list[str], context: BrowserContext) -> dict[str, JsonValue]:
    """The `locator:` probes that name an address, each read in a tab that the agent never sees."""
    by_url: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        kind, _, argument = name.partition(":")
        if kind == "locator" and (where := json.loads(argument))[0] != "last":
            by_url[where[0]][name] = where[1]
    values: dict[str, JsonValue] = {}
    for url, locators in by_url.items():
        # A page that cannot be read leaves its checks undecided.
        with suppress(Error), closing(context.new_page()) as page:
            response = page.goto(url)
            if not response or response.status < 500:
                come_to_rest(page)
                values |= {name: read_locator(page, locator) for name, locator in locators.items()}
    return values


def come_to_rest(page: Page) -> None:
    """A page that polls is never idle, so the wait has a limit."""
    with suppress(TimedOut):
        page.wait_for_load_state("networkidle", timeout=REQUEST_MS)
