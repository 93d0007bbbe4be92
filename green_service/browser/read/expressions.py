"""Evaluates the expressions of a task's `script` checks, in the page's own world."""

import json

from green_service.browser.compat import fibers
from green_service.browser.engine.cdp import CdpError, Json
from green_service.browser.engine.tab import Tab
from webassay.text import clip, encodable

SECONDS = 5
MAX_CHARACTERS = 5_000_000
_TRIES = 3
_WRAPPER = """(async () => {
  try {
    let value = await (%s
    );
    if (typeof value === "function") value = await value();
    if (value instanceof NodeList || value instanceof HTMLCollection) value = [...value];
    const plain = (item) => {
      if (item instanceof Date) return item.toISOString();
      return item instanceof Element ? item.outerHTML : item;
    };
    if (Array.isArray(value)) return { value: value.map(plain), is_true: value.length > 0 };
    return { value: plain(value), is_true: !!value };
  } catch (error) {
    return { thrown: `${error}` };
  }
})()"""
_TOO_SLOW = {"error": f"took over {SECONDS} s"}


def evaluate_expression(expression: str, tab: Tab) -> Json:
    """Returns the expression's `value`, what it has `thrown`, or the `error` that leaves it unknown."""
    call = {
        "expression": _WRAPPER % expression.rstrip("; \n"),
        "awaitPromise": True,
        "returnByValue": True,
        "timeout": SECONDS * 1000,
    }
    tab.ping()  # If the page itself has hung, that is not the expression's doing.
    for _ in range(_TRIES):
        asking = fibers.spawn(tab.send, "Runtime.evaluate", call)
        fibers.wait_all([asking], 2 * SECONDS)  # Chromium's own limit does not cover a promise.
        if not asking.done():
            return _TOO_SLOW
        try:
            return _evidence(asking.result())
        except CdpError as error:  # The page may have been navigating.
            problem = clip(str(error), 200)
            tab.settle()
    return {"error": f"could not be evaluated: {problem}"}


def _evidence(answer: Json) -> Json:
    if details := answer.get("exceptionDetails"):
        said = details.get("exception", {}).get("description", details["text"])
        return {"error": f"is not one JavaScript expression: {clip(said, 200)}"}
    written = json.dumps(answer["result"].get("value", {}), ensure_ascii=False)
    if len(written) > MAX_CHARACTERS:
        return {"error": f"gave over {MAX_CHARACTERS} characters"}
    return dict(json.loads(encodable(written)))
