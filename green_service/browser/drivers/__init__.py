"""A driver sets up one kind of task and asks its evaluator. Each is a module named for its kind."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from playwright.sync_api import ViewportSize
from pydantic import JsonValue
from starlette.types import ASGIApp

from green_service.browser.engine.cdp import Json
from green_service.browser.engine.tab import Tab
from green_service.browser.vault import Vault
from green_service.net.addresses import HostPort
from green_service.records.worker_messages import EpisodeSpec


@dataclass(frozen=True)
class TaskStatus:
    """What a task says after a step."""

    reward: float = 0
    done: bool = False
    detail: str = ""
    probes: dict[str, JsonValue] = field(default_factory=dict)
    metrics: dict[str, int | float] = field(default_factory=dict)
    message: str = ""
    """From the task's user to the agent."""


class EvaluatorFailed(Exception):
    """For a reason outside webassay, such as a judge's outage. Its message holds no secret."""


class Driver(ABC):
    keeps_stock_waits = True
    """A benchmark gives up BrowserGym's fixed waits only once `make parity` covers it."""
    stock_wait_seconds = 1.5
    """BrowserGym's delay before an observation, and the task's slow motion."""

    def __init__(self, spec: EpisodeSpec) -> None:
        self.spec = spec
        self.viewport = ViewportSize(width=1280, height=720)
        self.sites: dict[HostPort, ASGIApp] = {}
        """Apps to serve to this episode alone."""
        self.required_hosts: set[HostPort] = set()
        """If one of these goes down, the environment has failed."""
        self.context_options: dict[str, Any] = {}
        self.target_selectors: list[str] = []
        self.vault = Vault()
        self.goal_images: list[bytes] = []
        self.uploads: dict[str, str] = {}
        """Files that the set-up made for the agent to upload, by name."""
        self.is_last_step = False

    @abstractmethod
    def set_up(self, tab: Tab) -> list[Json]:
        """Opens the task, and returns its goal as BrowserGym's list of parts."""

    @abstractmethod
    def progress(self, tab: Tab, chat: list[Json]) -> TaskStatus: ...

    def glance(self, tab: Tab, chat: list[Json]) -> TaskStatus:
        """As much of `progress` as can be had while an outside driver is using the browser."""
        return self.progress(tab, chat)

    def first_progress(self, tab: Tab) -> TaskStatus:
        """Before any action. A benchmark's evaluator is not asked then."""
        return TaskStatus()

    def since_last_step(self) -> dict[str, JsonValue]:
        """Probes that are collected as things happen, and so need no page to be read."""
        return {}

    def wind_up(self) -> None:  # noqa: B027
        """After the last step has been read, for work that `close` would have no time for."""

    def close(self) -> None:  # noqa: B027
        """Releases what `set_up` took."""


def driver_for(spec: EpisodeSpec) -> Driver:
    name = spec.task.driver
    suite = {"arena": "webarena", "registered": "browsergym_tasks"}.get(name, name)
    module = f"{__name__}.page" if name == "page" else f"green_service.suites.{suite}.driver"
    driver: Driver = import_module(module).DRIVER(spec)
    return driver
