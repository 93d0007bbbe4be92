"""Gives each episode its own clipboard, though Chromium has one for all its contexts."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from weakref import WeakKeyDictionary, ref

from playwright.sync_api import BrowserContext, Page

from green_service.browser.compat import fibers
from green_service.browser.engine.cdp import Json
from green_service.browser.engine.tab import WORLD_NAME, Tab
from green_service.browser.scripts import script
from green_service.records.worker_messages import Action

_KEYS = {"c", "x", "v", "keyc", "keyx", "keyv", "insert", "delete"}
_TURN_SECONDS = 5
_MOST_COPIED_CHARACTERS = 1_000_000
_BINDING = "reportCopy"
_SWAP = """async (next) => {
  const held = {};
  for (const item of await navigator.clipboard.read()) {
    for (const type of item.types.filter((type) => type.startsWith("text/"))) {
      held[type] = await (await item.getType(type)).text();
    }
  }
  const blobs = Object.entries(next).map(([type, text]) => [type, new Blob([text], { type })]);
  if (blobs.length) await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
  else await navigator.clipboard.writeText("");
  return held;
}"""
"""Puts new content on the clipboard, and returns what was there, by MIME type."""


def uses_clipboard(action: Action) -> bool:
    """Whether the action presses a key that may copy, cut or paste."""
    for part in (action, *action.after):
        keys = part.arguments.get("key", part.arguments.get("key_comb", ""))
        if keys.rpartition("+")[2].lower() in _KEYS:
            return True
    return False


class Clipboard:
    """Lends the browser's clipboard to one episode at a time, and keeps the others' content."""

    def __init__(self, new_context: Callable[[], BrowserContext]) -> None:
        self._new_context = new_context
        self._turn = asyncio.Lock()
        self._owner: Callable[[], object] = lambda: None
        """A weak reference to the episode whose content is on the clipboard."""
        self._put_aside: WeakKeyDictionary[object, dict[str, str]] = WeakKeyDictionary()

    @contextmanager
    def held_by(self, episode: object) -> Iterator[None]:
        """Waits for the episode's turn, and puts its content on the clipboard for the block."""
        has_turn = False
        with suppress(TimeoutError):  # The holder's page has hung.
            has_turn = fibers.wait(asyncio.wait_for(self._turn.acquire(), _TURN_SECONDS))
        try:
            owner = self._owner()
            if owner is not episode or episode in self._put_aside:
                content = self._page.evaluate(_SWAP, self._put_aside.pop(episode, {}))
                if owner and owner is not episode:
                    # If one of its pages has copied something since, that is the newer.
                    self._put_aside.setdefault(owner, content)
                self._owner = ref(episode)
            yield
        finally:
            if has_turn:
                self._turn.release()

    def take_copies(self, episode: object, tab: Tab) -> None:
        """Keeps for the episode whatever the tab's scripts copy, as a Copy button does.

        That content stays off the browser's clipboard until the episode's next turn, so a click
        needs no turn of its own.
        """

        def on_event(method: str, params: Json) -> None:
            if method == "Runtime.bindingCalled" and params["name"] == _BINDING:
                self._put_aside[episode] = json.loads(params["payload"])

        tab.listeners.append(on_event)
        tab.send("Runtime.addBinding", {"name": _BINDING, "executionContextName": WORLD_NAME})
        source = f"({script('copies')})({_MOST_COPIED_CHARACTERS})"
        tab.send(
            "Page.addScriptToEvaluateOnNewDocument",
            {"source": source, "worldName": WORLD_NAME, "runImmediately": True},
        )

    @cached_property
    def _page(self) -> Page:
        """The page that reads and writes the clipboard. No agent can reach it.

        Only a page on a secure origin, such as one under `.localhost`, may do so.
        """
        context = self._new_context()
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.route("**", lambda route: route.fulfill(body="", content_type="text/html"))
        page = context.new_page()
        page.goto("http://clipboard.localhost/")
        return page
