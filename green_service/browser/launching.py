"""Launches Chromium inside its own sandbox, wherever that can run."""

import logging
import os
from contextlib import suppress
from typing import Any, NamedTuple

from playwright.sync_api import Browser, BrowserType, Error

logger = logging.getLogger(__name__)


class Launched(NamedTuple):
    """A browser that has started."""

    browser: Browser
    is_sandboxed: bool


def launch(chromium: BrowserType, **options: Any) -> Launched:
    """Launches the browser with Playwright's options. Raises Playwright's Error.

    Chromium refuses to start with its sandbox as root, and where the system allows it no user
    namespace, as in most containers. It then runs without.
    """
    if os.geteuid() != 0:
        for _ in range(2):  # A launch that fails once by chance must not cost the sandbox.
            with suppress(Error):  # If the sandbox is not the cause, the last launch raises too.
                browser = chromium.launch(chromium_sandbox=True, **options)
                return Launched(browser, is_sandboxed=True)
    logger.info("Chromium's sandbox cannot run here, so the browser starts without it")
    return Launched(chromium.launch(chromium_sandbox=False, **options), is_sandboxed=False)
