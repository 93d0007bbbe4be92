"""A BrowserGym task whose evaluator fails once the agent has spoken."""

from browsergym.core.registration import register_task
from browsergym.core.task import AbstractBrowserTask


class Ungradable(AbstractBrowserTask):
    def __init__(self, seed):
        super().__init__(seed)
        self.slow_mo = 0

    def setup(self, page):
        return "Say anything.", {}

    def validate(self, page, chat_messages):
        if chat_messages[-1]["role"] == "assistant":
            raise RuntimeError("out of order")
        return 0, False, "", {}

    def teardown(self):
        pass


register_task("ungradable.task", Ungradable)
