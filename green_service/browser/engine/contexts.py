"""Provides the browser context in which each episode is played."""

import asyncio
from dataclasses import dataclass
from typing import Any, NamedTuple

from playwright.sync_api import BrowserContext, ViewportSize

from green_service.browser.compat import fibers
from green_service.browser.engine.chromium import Chromium
from green_service.browser.engine.gateway import Gateway
from green_service.browser.engine.reuse import ReusablePage
from green_service.browser.engine.tab import NAVIGATION_SECONDS
from green_service.browser.engine.tabs import Tabs
from green_service.browser.scripts import script
from green_service.records.task import Engine
from green_service.records.worker_messages import EnvironmentFault

_SPARE_SECONDS = 10
_WIPE_SECONDS = 5
_MOST_SPARES = 4
_INIT_SCRIPTS = {"native": ["timers", "copy_calls"], "browsergym": ["activity"]}
"""What runs in each page's own world before its scripts do, by engine."""


class BundledPages(NamedTuple):
    """A folder of static pages that the worker serves itself, and that `make parity` covers."""

    origin: str
    folder: str


@dataclass(frozen=True)
class ContextKind:
    """What an episode needs of its context. Episodes that agree in this can share spares."""

    viewport: ViewportSize
    engine: Engine
    bundled_pages: BundledPages | None = None
    """If given, the context's clock can skip waits, and its page may serve several episodes."""


@dataclass(frozen=True)
class ContextLease:
    """One episode's context, with its tabs and gateway.

    It starts with one blank page, and its gateway allows nothing until it is told to.
    """

    kind: ContextKind
    context: BrowserContext
    gateway: Gateway
    tabs: Tabs
    reusable: ReusablePage | None

    def close(self) -> None:
        self.context.close()
        self.gateway.close()


class ContextPool:
    """Hands out contexts that hold nothing. Spares are made ready ahead, so that no episode waits."""

    def __init__(self, chromium: Chromium) -> None:
        self._chromium = chromium
        self._spares: list[asyncio.Future[ContextLease]] = []
        self._spare_kind: ContextKind | None = None

    def take(self, kind: ContextKind, options: dict[str, Any]) -> ContextLease:
        """Returns the oldest spare context if it suits, or else a new one."""
        if self._spares and self._spare_kind == kind and not any(options.values()):
            spare = self._spares.pop(0)
            # A spare whose page died as it was being made may never be ready.
            fibers.wait_all([spare], _SPARE_SECONDS)
            if spare.done() and not spare.exception() and not spare.result().tabs.crashed:
                return spare.result()
            _discard(spare)
        return self._build(kind, options)

    def prepare(self, kind: ContextKind) -> None:
        """Starts to build a spare context of this kind, unless there is one."""
        if self._spare_kind != kind:
            self._spare_kind = kind
            while self._spares:
                _discard(self._spares.pop())
        if not self._spares:
            self._spares.append(fibers.spawn(self._build, kind, {}))

    def give_back(self, lease: ContextLease) -> None:
        """Makes a spare of a context whose episode is over, if that is safe, or else closes it."""
        is_wanted = lease.kind == self._spare_kind and len(self._spares) < _MOST_SPARES
        if is_wanted and lease.reusable and lease.reusable.can_be_wiped:
            self._spares.append(fibers.spawn(_wiped, lease, lease.reusable))
        else:
            lease.close()

    def _build(self, kind: ContextKind, options: dict[str, Any]) -> ContextLease:
        gateway = self._chromium.new_gateway()
        try:
            context = self._chromium.new_context(gateway, kind.viewport, **options)
        except Exception:
            gateway.close()
            raise
        context.set_default_navigation_timeout(NAVIGATION_SECONDS * 1000)
        scripts = _INIT_SCRIPTS[kind.engine]
        if kind.bundled_pages:
            scripts = ["skipping_clock", *scripts]
        context.add_init_script("\n".join(map(script, scripts)))
        tabs = Tabs(context, self._chromium.cdp, kind.engine)
        tabs.active.ping()  # This opens the blank page, and waits until it runs.
        reusable = None
        if kind.bundled_pages and not any(options.values()):
            reusable = ReusablePage(context, tabs.active, kind.bundled_pages.origin)
        return ContextLease(kind, context, gateway, tabs, reusable)


def _wiped(lease: ContextLease, page: ReusablePage) -> ContextLease:
    """Returns a used context as good as new. One that cannot be wiped is closed, with an error."""
    lease.tabs.reset()
    wiping = fibers.spawn(page.wipe)
    fibers.wait_all([wiping], _WIPE_SECONDS)
    if not wiping.done() or wiping.exception():
        lease.close()
        raise EnvironmentFault("A page could not be wiped.")
    lease.gateway.reset()
    return lease


def _discard(spare: "asyncio.Future[ContextLease]") -> None:
    """Closes a spare context in the background, once it has been built."""
    fibers.spawn(lambda: fibers.wait(spare).close())
