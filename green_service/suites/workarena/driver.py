"""Plays BrowserGym's WorkArena tasks."""

import os
from importlib import import_module

from green_service.suites.browsergym import published
from green_service.suites.browsergym.driver import BrowserGymDriver
from green_service.suites.workarena import PASSWORD, URL, USER
from webassay.errors import InputError


class WorkArenaDriver(BrowserGymDriver):
    """Loads the package for the instance that the worker's own environment names."""

    secret_variables = (PASSWORD,)

    def load(self) -> None:
        url = published.address(URL, os.environ)  # The password goes there, so no plan chooses it.
        # Without all three, it would take an instance from a public pool, which we may not reach.
        if not (url and os.environ.get(USER) and os.environ.get(PASSWORD)):
            raise InputError(f"{URL}, {USER} and {PASSWORD} are not all set in the worker")
        os.environ[URL] = url
        import_module("browsergym.workarena")
