"""Plays BrowserGym's AssistantBench tasks."""

import os
from importlib import import_module

from green_service.browser.engine.cdp import Json
from green_service.browser.engine.tab import Tab
from green_service.suites.assistantbench import START_URL, data_set
from green_service.suites.browsergym.driver import BrowserGymDriver
from webassay.errors import InputError


class AssistantBenchDriver(BrowserGymDriver):
    """Loads the package with the cached data set, and starts at the operator's search page."""

    def load(self) -> None:
        if (rows := data_set(os.environ)) is None:
            raise InputError("its data set is missing. Run: make install-bm-assistantbench")
        # The package would download the data set as it is imported, in every worker.
        vars(import_module("datasets"))["load_dataset"] = lambda *_, **__: rows
        import_module("browsergym.assistantbench")

    def set_up(self, tab: Tab) -> list[Json]:
        self.task.start_url = self.setup.addresses[START_URL] or self.task.start_url
        # Its file of predictions refuses a second attempt. The run's record holds each answer.
        self.task.save_predictions = False
        return super().set_up(tab)
