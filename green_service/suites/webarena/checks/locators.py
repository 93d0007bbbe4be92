"""Reads from a live page what one of WebArena's locators points to."""

import re

from green_service.grading.check import LiveEpisode

MEMBER_ROLE = re.compile(r"func:gitlab_get_project_meme?ber_role\(__page__, *['\"]([\w.-]+)['\"]\)")
"""The one helper of WebArena's that is built in. Its file misspells the name."""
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


def read_locator(locator: str, live: LiveEpisode) -> str | None:
    """Returns the text that a locator reads, or None when the page has no such element."""
    page = live.page
    text: str | None
    if not locator:
        text = page.content()
    elif locator.startswith("//"):
        text = page.locator(locator).evaluate_all(_FIELD_VALUE)
    elif helper := MEMBER_ROLE.fullmatch(locator):
        text = page.evaluate(_MEMBER_ROLE, helper[1])
    else:
        text = page.evaluate(_EXPRESSION % locator.rstrip("; "))
    return text
