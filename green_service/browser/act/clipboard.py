"""Chromium has one clipboard for all its contexts. This gives each episode its own."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from weakref import WeakKeyDictionary, ref

from playwright.sync_api import BrowserContext, Page

from green_service.browser.compat import fibers
from green_service.records.worker_messages import Action

_KEYS = {"c", "x", "v", "keyc", "keyx", "keyv", "insert", "delete"}
_TURN_SECONDS = 5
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


def uses_clipboard(action: Action) -> bool:
    keys = (
        part.arguments.get("key", part.arguments.get("key_comb", ""))
        for part in (action, *action.after)
    )
    return any(key.rpartition("+")[2].lower() in _KEYS for key in keys)


class Clipboard:
    def __init__(self, new_context: Callable[[], BrowserContext]) -> None:
        self._new_context = new_context
        self._turn = asyncio.Lock()
        self._owner: Callable[[], object] = lambda: None
        self._put_aside: WeakKeyDictionary[object, dict[str, str]] = WeakKeyDictionary()

    @contextmanager
    def held_by(self, episode: object) -> Iterator[None]:
        has_turn = False
        with suppress(TimeoutError):  # the holder's page has hung
            has_turn = fibers.wait(asyncio.wait_for(self._turn.acquire(), _TURN_SECONDS))
        try:
            if (owner := self._owner()) is not episode:
                content = self._page.evaluate(_SWAP, self._put_aside.pop(episode, {}))
                if owner:
                    self._put_aside[owner] = content
                self._owner = ref(episode)
            yield
        finally:
            if has_turn:
                self._turn.release()

    @cached_property
    def _page(self) -> Page:
        """Only a page on a secure origin may read the clipboard. No agent can reach this one."""
        context = self._new_context()
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.route("**", lambda route: route.fulfill(body="", content_type="text/html"))
        page = context.new_page()
        page.goto("http://clipboard.localhost/")
        return page
