"""A BrowserGym task of our own that, as WebArena's do, ends when the agent leaves its site."""

import os
import time

from browsergym.core.registration import register_task
from browsergym.core.task import AbstractBrowserTask


class Doorway(AbstractBrowserTask):
    def __init__(self, seed):
        super().__init__(seed)
        self.slow_mo = 300

    def setup(self, page):
        self.home = os.environ["DOORWAY"]
        page.goto(self.home)
        began = time.monotonic()
        page.keyboard.press("a")
        is_slow = time.monotonic() - began >= self.slow_mo / 1000
        return f"Open the door. Slow motion: {is_slow}", {}

    def validate(self, page, chat_messages):
        if not page.url.startswith(self.home):
            return 0, True, "", {"error": "It left the site."}
        is_open = page.title() == "Open"
        return float(is_open), is_open, "", {}


register_task("doorways.front", Doorway)
