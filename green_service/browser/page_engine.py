"""Says what a page engine must do: read a page, and carry actions out on it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Set
from dataclasses import dataclass, field

from green_service.browser.act.executor import ActionExecutor, Say
from green_service.browser.drivers import Driver
from green_service.browser.engine.cdp import Json
from green_service.browser.engine.tab import Tab
from green_service.browser.engine.tabs import Tabs
from green_service.browser.vault import Vault
from green_service.records.worker_messages import View
from webassay.protocol import Channel

GEOMETRY_CHANNELS = frozenset({"som", "raw"})
"""The channels that need each element's box."""


@dataclass
class Reading:
    """What an engine has read from one page, with secrets hidden."""

    view: View
    """Holds the page's own text and facts. The tabs and the pictures are still to be added."""
    title: str
    axtree: Json
    """With `dom` and `properties`, BrowserGym's objects, as far as a channel needs them."""
    screenshot: Callable[[], bytes | None]
    """Takes a screenshot in which no secret can be read."""
    dom: Json = field(default_factory=dict)
    properties: Json = field(default_factory=dict)


class PageEngine(ABC):
    """Reads and acts on the pages of one episode."""

    @abstractmethod
    def read(self, tab: Tab, channels: Set[Channel], vault: Vault) -> Reading:
        """Gives the page's elements their ids, and reads what the channels need."""

    @abstractmethod
    def executor(self, tabs: Tabs, tab: Tab, driver: Driver, say: Say) -> ActionExecutor:
        """Returns an executor for one action on the page."""
