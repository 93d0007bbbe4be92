"""Records an episode's Playwright trace."""

import tempfile
from pathlib import Path

from playwright.sync_api import BrowserContext, Error

from green_service.browser.vault import Vault
from green_service.records.worker_messages import EnvironmentFault

MAX_TRACE_BYTES = 50_000_000


class Trace:
    """A trace that starts at once. If it cannot, the episode goes on, and `take` says why."""

    def __init__(self, context: BrowserContext, title: str, vault: Vault) -> None:
        self._context = context
        self._problem = ""
        if vault.hides_something:
            self._problem = "It would hold the task's secrets."
            return
        try:
            context.tracing.start(title=title, snapshots=True, screenshots=True)
        except Error as error:
            self._problem = error.message

    def take(self) -> bytes:
        """Ends the trace, and returns its zip file.

        Raises EnvironmentFault, or Playwright's error, if there is none to give.
        """
        if self._problem:
            raise EnvironmentFault(self._problem)
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "trace.zip")
            self._context.tracing.stop(path=file)
            if file.stat().st_size > MAX_TRACE_BYTES:
                raise EnvironmentFault(f"It is over {MAX_TRACE_BYTES // 10**6} MB.")
            return file.read_bytes()
