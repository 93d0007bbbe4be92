"""Makes the fresh browser context in which each episode is played."""

import asyncio
from dataclasses import dataclass
from typing import Any

from playwright.sync_api import BrowserContext, ViewportSize

from green_service.browser.compat import fibers
from green_service.browser.engine.chromium import Chromium
from green_service.browser.engine.gateway import Gateway
from green_service.browser.engine.tab import NAVIGATION_SECONDS
from green_service.browser.engine.tabs import Tabs
from green_service.browser.scripts import script
from green_service.records.task import Engine

_SPARE_SECONDS = 10
_INIT_SCRIPTS = {"native": ["timers", "copy_calls"], "browsergym": ["activity"]}
"""What runs in each page's own world before its scripts do, by engine."""


@dataclass(frozen=True)
class ContextLease:
    """One episode's context, with its tabs and gateway.

    It starts with one blank page, and its gateway allows nothing until it is told to.
    """

    context: BrowserContext
    gateway: Gateway
    tabs: Tabs

    def close(self) -> None:
        self.context.close()
        self.gateway.close()


class ContextPool:
    """Hands out fresh contexts. One is built ahead, so that an episode need not wait for it."""

    def __init__(self, chromium: Chromium) -> None:
        self._chromium = chromium
        self._spare: asyncio.Future[ContextLease] | None = None
        self._spare_kind: tuple[ViewportSize, Engine] | None = None

    def take(self, viewport: ViewportSize, engine: Engine, options: dict[str, Any]) -> ContextLease:
        """Returns the spare context if it suits, or else a new one."""
        spare = self._spare
        if spare and self._spare_kind == (viewport, engine) and not any(options.values()):
            self._spare = None
            # A spare whose page died as it was being made may never be ready.
            fibers.wait_all([spare], _SPARE_SECONDS)
            if spare.done() and not spare.exception() and not spare.result().tabs.crashed:
                return spare.result()
            _discard(spare)
        return self._build(viewport, engine, options)

    def prepare(self, viewport: ViewportSize, engine: Engine) -> None:
        """Starts to build a spare context with this viewport and engine, unless there is one."""
        if self._spare and self._spare_kind == (viewport, engine):
            return
        if self._spare:
            _discard(self._spare)
        self._spare = fibers.spawn(self._build, viewport, engine, {})
        self._spare_kind = viewport, engine

    def _build(
        self, viewport: ViewportSize, engine: Engine, options: dict[str, Any]
    ) -> ContextLease:
        gateway = self._chromium.new_gateway()
        try:
            context = self._chromium.new_context(gateway, viewport, **options)
        except Exception:
            gateway.close()
            raise
        context.set_default_navigation_timeout(NAVIGATION_SECONDS * 1000)
        context.add_init_script("\n".join(map(script, _INIT_SCRIPTS[engine])))
        tabs = Tabs(context, self._chromium.cdp, engine)
        tabs.active.ping()  # This opens the blank page, and waits until it runs.
        return ContextLease(context, gateway, tabs)


def _discard(spare: "asyncio.Future[ContextLease]") -> None:
    """Closes a spare context in the background, once it has been built."""
    fibers.spawn(lambda: fibers.wait(spare).close())
