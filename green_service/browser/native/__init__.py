"""The native engine, which reads a page without touching it and acts as a person would.

It reads Chromium's snapshot of the DOM, which needs no script in the page, and names elements by
the keys that Chromium gives them. The few scripts that it needs run in an isolated world.
"""

from collections.abc import Set

from green_service.browser.act.executor import ActionExecutor, Say
from green_service.browser.drivers import Driver
from green_service.browser.engine.tab import Tab
from green_service.browser.engine.tabs import Tabs
from green_service.browser.native.executor import NativeExecutor
from green_service.browser.native.page import LivePage
from green_service.browser.native.reading import read_page
from green_service.browser.page_engine import PageEngine, Reading
from green_service.browser.vault import Vault
from webassay.protocol import Channel


class NativeEngine(PageEngine):
    """Keeps what is known of each of an episode's pages, from one step to the next."""

    def __init__(self) -> None:
        self._pages: dict[Tab, LivePage] = {}

    def read(self, tab: Tab, channels: Set[Channel], vault: Vault) -> Reading:
        page = self._page_of(tab)
        return tab.process(lambda: read_page(page, channels, vault))

    def executor(self, tabs: Tabs, tab: Tab, driver: Driver, say: Say) -> ActionExecutor:
        return NativeExecutor(tabs, self._page_of(tab), driver, say)

    def _page_of(self, tab: Tab) -> LivePage:
        for closed in [known for known in self._pages if known.page.is_closed()]:
            del self._pages[closed]
        return self._pages.setdefault(tab, LivePage(tab))
