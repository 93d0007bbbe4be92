"""Makes a context's pages the same on every day: sets their clock, and seeds `Math.random`."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import BrowserContext

from green_service.browser.scripts import script


def set_clock(context: BrowserContext, start: datetime) -> None:
    """Sets the clock of the pages that are yet to load. It runs on from `start`, in all of them.

    Playwright's own clock is not used, since it replaces the timers that our waits follow.
    """
    shift_ms = (start - datetime.now(UTC)) // timedelta(milliseconds=1)
    context.add_init_script(f"({script('shift_clock')})(() => {shift_ms})")


def seed_random(context: BrowserContext, seed: int) -> None:
    """Makes `Math.random` give the same numbers in every episode, in the pages yet to load."""
    context.add_init_script(f"({script('seed_random')})({seed})")
