"""The Driver class, which sets up one kind of task in the browser and asks its evaluator."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from math import inf
from pkgutil import resolve_name
from typing import Any

from playwright.sync_api import ViewportSize
from pydantic import JsonValue
from starlette.types import ASGIApp

from green_service.browser.engine.cdp import Json
from green_service.browser.engine.contexts import BundledPages
from green_service.browser.engine.tab import Tab
from green_service.browser.vault import Vault
from green_service.net.addresses import HostPort
from green_service.records.setup import Ready
from green_service.records.worker_messages import EpisodeSpec
from green_service.tasks.suite import suite_of


@dataclass(frozen=True)
class TaskStatus:
    """What a driver reports after a step: the reward, whether the task is over, and evidence."""

    reward: float = 0
    done: bool = False
    detail: str = ""
    probes: dict[str, JsonValue] = field(default_factory=dict)
    metrics: dict[str, int | float] = field(default_factory=dict)
    message: str = ""
    """From the task's user to the agent."""


class EvaluatorFailed(Exception):
    """A benchmark's evaluator failed, as in a judge's outage. The message holds no secret."""


class Driver(ABC):
    """Sets up one episode of a task, and reports on it. A suite names its own in `Suite.drivers`."""

    keeps_stock_waits = True
    """A benchmark gives up BrowserGym's fixed waits only once `make parity` covers it."""
    stock_wait_seconds = 1.5
    """BrowserGym's delay before an observation, and the task's slow motion."""
    screenshot_scale = 1.0
    """How many of a screenshot's pixels the task makes of one of the page's."""

    def __init__(self, spec: EpisodeSpec) -> None:
        self.spec = spec
        self.viewport = ViewportSize(width=1280, height=720)
        self.sites: dict[HostPort, ASGIApp] = {}
        """Apps to serve to this episode alone."""
        self.bundled_pages: BundledPages | None = None
        """Names the episode's pages if their waits may be skipped, and their renderer kept warm."""
        self.required_hosts: set[HostPort] = set()
        """If one of these goes down, the environment has failed."""
        self.context_options: dict[str, Any] = {}
        self.target_selectors: list[str] = []
        self.ready: Ready | None = None
        """What a page must show before it is observed."""
        self.vault = Vault()
        self.goal_images: list[bytes] = []
        self.uploads: dict[str, str] = {}
        """Files that the set-up made for the agent to upload, by name."""
        self.is_last_step = False
        self.last_action = -inf
        """When the agent last did something that may have changed the site, by `monotonic`."""
        self.reads_downloads = False
        """Whether a check needs the text of each download."""

    def prepare(self, tab: Tab) -> None:  # noqa: B027
        """Readies each of the episode's pages, as soon as it has been opened."""

    @abstractmethod
    def set_up(self, tab: Tab) -> list[Json]:
        """Opens the task, and returns its goal as BrowserGym's list of parts."""

    @abstractmethod
    def progress(self, tab: Tab, chat: list[Json]) -> TaskStatus:
        """Returns the task's status after a step."""

    def glance(self, tab: Tab, chat: list[Json]) -> TaskStatus:
        """Returns as much of `progress` as can be read while a driving agent uses the browser."""
        return self.progress(tab, chat)

    def first_progress(self, tab: Tab) -> TaskStatus:
        """Returns the status before any action. A benchmark's evaluator is not asked then."""
        return TaskStatus()

    def since_last_step(self) -> dict[str, JsonValue]:
        """Returns the probes that are collected as things happen, and need no page to be read."""
        return {}

    def wind_up(self) -> None:  # noqa: B027
        """Does the clean-up that is too slow for `close`, once the last step has been read."""

    def close(self) -> None:  # noqa: B027
        """Releases what `set_up` took."""


def driver_for(spec: EpisodeSpec) -> Driver:
    """Returns a new driver for an episode: the page driver, or one of the task's suite."""
    task = spec.task
    target = f"{__name__}.page:PageDriver" if task.is_data else suite_of(task).drivers[task.driver]
    driver: Driver = resolve_name(target)(spec)
    if spec.viewport:
        width, height = (round(side / driver.screenshot_scale) for side in spec.viewport)
        driver.viewport = ViewportSize(width=width, height=height)
    return driver
