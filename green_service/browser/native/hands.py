"""Holds what the mouse's, the keyboard's and the fields' actions all work with."""

from collections.abc import Callable
from dataclasses import dataclass

from playwright.sync_api import Keyboard, Mouse

from green_service.browser.native.aiming import Aimer
from green_service.browser.native.nodes import Node
from green_service.browser.native.page import LivePage
from green_service.browser.vault import Vault


@dataclass
class Hands:
    """The base of each group of actions. A group's public methods are named after its actions."""

    page: LivePage
    aimer: Aimer
    vault: Vault
    record: Callable[[list[Node]], None]
    """Notes what is about to get the event: the target, and then any other element that does."""

    @property
    def mouse(self) -> Mouse:
        return self.page.tab.page.mouse

    @property
    def keyboard(self) -> Keyboard:
        return self.page.tab.page.keyboard

    def focused(self) -> Node | None:
        """Returns the element that has the focus."""
        return self.page.known(self.page.focused_key())
