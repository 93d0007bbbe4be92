"""Stands in for a Playwright page before a BrowserGym task, and runs its scripts over DevTools.

Playwright would first load two scripts of its own into the document, which costs more than all
of a small task's set-up.
"""

from typing import Any

from green_service.browser.engine.tab import Tab

# Like Playwright, this evaluates the text in the global scope, and calls it if it is a function.
# JSON has no NaN, which is bisect-angle's reward for a click on the vertex. As 0, it fails alike.
_EVALUATE = """(text) => {
  const value = (0, eval)(text);
  const result = typeof value === "function" ? value() : value;
  return Array.isArray(result) ? result.map((item) => (Number.isNaN(item) ? 0 : item)) : result;
}"""


class DirectPage:
    """Runs scripts that take no argument and return JSON. All else is passed to the real page."""

    def __init__(self, tab: Tab) -> None:
        vars(self)["_tab"] = tab

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tab.page, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._tab.page, name, value)

    def evaluate(self, expression: str) -> Any:
        return self._tab.evaluate(_EVALUATE, expression)

    def wait_for_function(self, expression: str) -> None:
        if not self.evaluate(expression):
            self._tab.page.wait_for_function(expression)
