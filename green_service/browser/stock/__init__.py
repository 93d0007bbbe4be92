"""The `browsergym` engine, which reads and acts with stock BrowserGym's own code.

It marks the page, and forces an action that does not work at once. Published scores were measured
in that way, so it must not be improved. `make parity` holds it to the original.
"""

from collections.abc import Set

from green_service.browser.act.executor import ActionExecutor, Say
from green_service.browser.drivers import Driver
from green_service.browser.engine.tab import Tab
from green_service.browser.engine.tabs import Tabs
from green_service.browser.page_engine import PageEngine, Reading
from green_service.browser.stock.executor import StockExecutor
from green_service.browser.stock.reading import read_page
from green_service.browser.vault import Vault
from webassay.protocol import Channel


class StockEngine(PageEngine):
    """Keeps nothing between steps, since the ids are written into the page."""

    def read(self, tab: Tab, channels: Set[Channel], vault: Vault) -> Reading:
        return read_page(tab, channels, vault)

    def executor(self, tabs: Tabs, tab: Tab, driver: Driver, say: Say) -> ActionExecutor:
        return StockExecutor(tabs, tab, driver, say)
