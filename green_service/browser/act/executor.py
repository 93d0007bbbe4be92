"""Does what both engines do to carry out an action, and keeps the record of what it touched."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from pydantic import JsonValue

from green_service.browser.compat import browsergym
from green_service.browser.drivers import Driver
from green_service.browser.engine.tab import Tab
from green_service.browser.engine.tabs import MAX_TABS, Tabs
from green_service.records.episode import Element
from green_service.records.worker_messages import Action
from webassay.errors import ActionError

Say = Callable[[str, str], None]
"""Adds a role's message to the chat."""

_RELEASES = ("mouse_up", "keyboard_up")

DROP_DOWN_ADVICE = (
    "A drop-down's options cannot be clicked. Use select_option('{}', 'the option') if it is "
    "allowed. Otherwise open the list, type the option, and press Enter."
)


class ActionExecutor(ABC):
    """Carries out one action on the active page, and records what it touched."""

    def __init__(self, tabs: Tabs, tab: Tab, driver: Driver, say: Say) -> None:
        self.tabs = tabs
        self.tab = tab
        self.driver = driver
        self.say = say
        self.target: Element | None = None
        """The first element that the action touched."""
        self.probes: dict[str, JsonValue] = {}
        self.is_refused = False
        """Whether the action was turned down before anything reached the page."""
        self.advice = ""
        """Feedback for an action that cannot do what it seems meant to, with or without an error."""

    def perform(self, action: Action) -> None:
        """Carries out the action, with the parts that come before and after it."""
        with ExitStack() as held:
            # What was held is released in order, whatever happens.
            for part in reversed(action.after):
                if part.name in _RELEASES:
                    held.callback(self._perform_part, part)
            for part in action.before:
                self._perform_part(part)
            self._perform_main(action, self._arguments_of(action))
            for part in action.after:
                if part.name not in _RELEASES:
                    self._perform_part(part)

    @abstractmethod
    def _perform_main(self, action: Action, arguments: dict[str, Any]) -> None:
        """Carries out the action itself, and records its target."""

    @abstractmethod
    def _perform_part(self, part: Action) -> None:
        """Carries out one of the key presses or mouse moves that go with the action."""

    @abstractmethod
    def _bid_matching(self, selector: str) -> str | None:
        """Returns the id of the first element that matches a CSS selector.

        It takes CSS alone: XPath and Playwright's selectors could search a page's scripts.
        """

    def _arguments_of(self, action: Action) -> dict[str, Any]:
        """Returns the arguments, with a selector, a relative point and file names resolved."""
        if action.name == "new_tab" and len(self.tabs.pages) >= MAX_TABS:
            raise ActionError(f"At most {MAX_TABS} tabs can be open. Close one first.")
        arguments = dict(action.arguments)
        if action.selector:
            arguments["bid"] = self._bid_matching(action.selector)
            if arguments["bid"] is None:
                raise ActionError(f"No element matches the selector {action.selector!r}.")
        if action.relative:
            arguments["x"] += self.tab.pointer[0]
            arguments["y"] += self.tab.pointer[1]
        if arguments.get("file") is not None:
            arguments["file"] = self._paths_of(arguments["file"])
        return arguments

    def _paths_of(self, names: str | list[str]) -> list[str]:
        """Returns where the files with these names lie, of those that the task lets be uploaded."""
        paths = self.driver.spec.task.attachments | self.driver.uploads
        return [paths[names]] if isinstance(names, str) else [paths[name] for name in names]

    @property
    def _scale(self) -> float:
        return browsergym.scale_factor(self.tab.page)

    def _on_page(self, x: float, y: float) -> tuple[float, float]:
        """Converts a point from screenshot pixels to page pixels."""
        return x / self._scale, y / self._scale
