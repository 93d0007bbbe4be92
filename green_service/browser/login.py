"""Opens a window in which the user signs in to a site, and saves the session to a file.

It runs as `python -m green_service.browser.login BROWSER URL FILE`.
"""

import json
import os
import sys
import threading
from contextlib import suppress

from playwright.sync_api import Error, sync_playwright

from green_service.browser.launching import launch


def main(executable: str, url: str, file: str, self_signed: str = "") -> int:
    """Waits for the user to press Enter or close the window, and returns the exit status."""
    entered = threading.Event()

    def wait_for_enter() -> None:
        if os.read(0, 1024):
            entered.set()

    threading.Thread(target=wait_for_enter, daemon=True).start()
    with sync_playwright() as playwright:
        try:
            browser, _ = launch(
                playwright.chromium, executable_path=executable, headless=False, timeout=30_000
            )
            context = browser.new_context(no_viewport=True, ignore_https_errors=bool(self_signed))
            context.new_page().goto(url, wait_until="domcontentloaded")
            print(
                "Sign in. Then press Enter here, or close the window.", file=sys.stderr, flush=True
            )
            while context.pages and not entered.is_set():
                with suppress(Error):  # The user closed this page.
                    context.pages[0].wait_for_timeout(200)
            state = context.storage_state()
        except Error as error:
            print(f"Nothing was saved. {error.message.splitlines()[0]}", file=sys.stderr)
            return 1
    with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as saved:
        os.fchmod(saved.fileno(), 0o600)  # A file that was already there keeps its old mode.
        json.dump(state, saved, indent=1)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
