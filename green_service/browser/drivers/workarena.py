"""Plays BrowserGym's WorkArena tasks."""

import os
from importlib import import_module

from green_service.browser.drivers.registered import RegisteredDriver
from green_service.suites.benchmarks.workarena import PASSWORD, URL, USER


class WorkArenaDriver(RegisteredDriver):
    secret_variables = (PASSWORD,)

    def load(self) -> None:
        # Without all three, it would take an instance from a public pool, which we may not reach.
        if not (os.environ.get(USER) and os.environ.get(PASSWORD)):
            raise LookupError(f"{USER} and {PASSWORD} are not set in the worker")
        os.environ[URL] = str(self.setup.addresses[URL])
        import_module("browsergym.workarena")


DRIVER = WorkArenaDriver
