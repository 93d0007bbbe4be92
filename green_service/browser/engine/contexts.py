"""Fresh contexts, one of which is kept ready so that an episode does not wait for its own."""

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

_SPARE_SECONDS = 10


@dataclass(frozen=True)
class ContextLease:
    """A context with one blank page, behind a gateway that so far allows nothing."""

    context: BrowserContext
    gateway: Gateway
    tabs: Tabs

    def close(self) -> None:
        self.context.close()
        self.gateway.close()


class ContextPool:
    def __init__(self, chromium: Chromium) -> None:
        self._chromium = chromium
        self._spare: tuple[ViewportSize, asyncio.Future[ContextLease]] | None = None

    def take(self, viewport: ViewportSize, options: dict[str, Any]) -> ContextLease:
        if self._spare and self._spare[0] == viewport and not any(options.values()):
            (_, spare), self._spare = self._spare, None
            # One whose page died as it was being made may never be ready.
            is_ready, _ = fibers.wait(asyncio.wait([spare], timeout=_SPARE_SECONDS))
            if is_ready and not spare.exception() and not spare.result().tabs.crashed:
                return spare.result()
            fibers.spawn(lambda: fibers.wait(spare).close())
        return self._build(viewport, options)

    def prepare(self, viewport: ViewportSize) -> None:
        """The next episode is most likely of the same kind as this one."""
        if self._spare and self._spare[0] != viewport:
            (_, unwanted), self._spare = self._spare, None
            fibers.spawn(lambda: fibers.wait(unwanted).close())
        self._spare = self._spare or (viewport, fibers.spawn(self._build, viewport, {}))

    def _build(self, viewport: ViewportSize, options: dict[str, Any]) -> ContextLease:
        gateway = fibers.wait(Gateway(self._chromium.sites, self._chromium.proxies).start())
        try:
            context = self._chromium.new_context(gateway, viewport, **options)
        except Exception:
            gateway.close()
            raise
        context.set_default_navigation_timeout(NAVIGATION_SECONDS * 1000)
        context.add_init_script(script("activity"))
        tabs = Tabs(context, self._chromium.cdp)
        tabs.active.evaluate("() => 0")
        return ContextLease(context, gateway, tabs)
