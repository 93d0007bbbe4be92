"""Reads a WebArena-style locator from a page."""

import json
from collections import defaultdict
from contextlib import closing, suppress

from playwright.sync_api import BrowserContext, Error, Page
from playwright.sync_api import TimeoutError as TimedOut
from pydantic import JsonValue

from green_service.browser.engine.tab import REQUEST_MS
from green_service.grading.checks.contents import MEMBER_ROLE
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
    """Returns the text that a locator reads, or None if the page has no such element.

    A locator is an XPath, a JavaScript expression or a helper's call. An empty one reads the HTML.
    """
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
    """Reads the `locator:` probes that name an address, in a tab that the agent never sees."""
    by_url: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        kind, _, argument = name.partition(":")
        if kind == "locator":
            url, locator = json.loads(argument)
            if url != "last":  # That stands for the page that the agent is on.
                by_url[url][name] = locator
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
    """Waits for the page's network to go idle, up to a limit, since a page may poll for ever."""
    with suppress(TimedOut):
        page.wait_for_load_state("networkidle", timeout=REQUEST_MS)
