"""Reads a WebArena-style locator from a page."""

from playwright.sync_api import Page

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
