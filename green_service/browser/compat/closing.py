"""Patches Playwright's pages so that they wait a moment before they close."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from playwright.sync_api import Error, Page


@contextmanager
def delayed_closing(page: Page, slow_motion_ms: float) -> Iterator[None]:
    """Makes each page that the block opens beside `page` finish loading before it closes.

    Some benchmarks' logins close their tab right after the last click, and count on slow motion for
    the request to get through.
    """

    def delay_closing(opened: Page) -> None:
        close = opened.close

        def close_later() -> None:
            with suppress(Error):  # It may have closed by itself.
                opened.wait_for_timeout(slow_motion_ms)
                opened.wait_for_load_state()
            close()

        vars(opened)["close"] = close_later
        delayed.append(opened)

    delayed: list[Page] = []
    page.context.on("page", delay_closing)
    try:
        yield
    finally:
        page.context.remove_listener("page", delay_closing)
        for opened in delayed:
            del vars(opened)["close"]
