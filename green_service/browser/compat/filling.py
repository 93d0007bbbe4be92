"""Fills a field in the same way on every Playwright."""

from typing import Any

from playwright.sync_api import Error, Locator

_TURNS_DOWN = """(element, text) => {
  const input = element.localName === 'input' ? element : element.closest('label')?.control;
  const types = ['color', 'date', 'datetime-local', 'month', 'range', 'time', 'week'];
  if (input?.localName !== 'input' || !types.includes(input.type)) return false;
  const trial = input.cloneNode();
  trial.value = text;
  if (trial.value === text) return false;
  input.focus();
  input.value = text;
  return true;
}"""


def fill(locator: Locator, text: str, **options: Any) -> None:
    """Fills a field, and raises Playwright's Error if a date, color or slider cannot hold the text.

    Playwright 1.44 resets such a field and raises this error. The current one reports success.
    """
    if locator.evaluate(_TURNS_DOWN, text.strip(), timeout=options.get("timeout")):
        raise Error("Locator.fill: Error: Malformed value")
    locator.fill(text, **options)
