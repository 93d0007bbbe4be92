"""Records what a page shows between two observations, such as a toast, for the `ever` check."""

import json

from pydantic import JsonValue

from green_service.browser.engine.cdp import Json
from green_service.browser.engine.tab import WORLD_NAME, Tab
from green_service.browser.scripts import script
from green_service.grading.check import Check
from green_service.grading.checks.ever import is_met_in
from green_service.grading.checks.page import Glimpse
from webassay.redaction import Redactor
from webassay.text import encodable

_BINDING = "webassayGlimpse"


class GlimpseLog:
    """Watches an episode's pages, and keeps the first glimpse in each step that meets a check."""

    def __init__(self, checks: list[Check], redactor: Redactor) -> None:
        self._checks = checks
        self._redactor = redactor
        self._unmet = list(checks)
        self._kept: list[JsonValue] = []

    def watch(self, tab: Tab) -> None:
        """Starts to watch a page and its frames, in a world that the page cannot see."""
        probes = sorted({probe for check in self._checks for probe in check.probes()})
        tab.listeners.append(self._on_event)
        tab.send("Runtime.enable")
        tab.send("Runtime.addBinding", {"name": _BINDING, "executionContextName": WORLD_NAME})
        source = f"({script('glimpses')})({json.dumps(probes)})"
        tab.send(
            "Page.addScriptToEvaluateOnNewDocument",
            {"source": source, "worldName": WORLD_NAME, "runImmediately": True},
        )

    def take(self) -> dict[str, JsonValue]:
        """Returns the probe `glimpses`, for the time since the last call."""
        kept, self._kept = self._kept, []
        self._unmet = list(self._checks)
        return {"glimpses": kept}

    def _on_event(self, method: str, params: Json) -> None:
        if method == "Runtime.bindingCalled" and params["name"] == _BINDING and self._unmet:
            glimpse: Glimpse = json.loads(params["payload"])
            texts = {name: encodable(text) for name, text in glimpse.items() if text is not None}
            texts = self._redactor.hide_in(texts)
            unmet = [check for check in self._unmet if not is_met_in(check, texts)]
            if len(unmet) < len(self._unmet):
                self._kept.append(dict(texts))
                self._unmet = unmet
