"""A BrowserGym task of our own: it shows a colour, and pays by the word for naming it."""

import base64
import io
import os

from browsergym.core.registration import register_task
from browsergym.core.task import AbstractBrowserTask
from PIL import Image


class Swatch(AbstractBrowserTask):
    def __init__(self, seed):
        super().__init__(seed)
        self.slow_mo, self.locale, self.timezone_id = 0, "de-DE", "Asia/Tokyo"
        self.viewport = {"width": 500, "height": 400}

    def setup(self, page):
        self.page = page
        page.goto(os.environ["WEBASSAY_BENCHMARK_ORIGINS"])
        Image.new("RGB", (8, 6), "darkred").save(file := io.BytesIO(), "JPEG")
        url = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
        return [
            {"type": "text", "text": "Name this colour."},
            {"type": "image_url", "image_url": {"url": url}},
        ], {"answer": "dark red"}

    def validate(self, page, chat_messages):
        page.evaluate("fetch('/validated').then(() => 0)")
        if chat_messages[-1]["role"] != "assistant":
            return 0, False, "Go on.", {}
        return len({"dark", "red"} & set(chat_messages[-1]["message"].split())) / 2, True, "", {}

    def teardown(self):
        self.page.evaluate("fetch('/torn-down').then(() => 0)")


class Unready(Swatch):
    def __init__(self, seed):
        raise SystemExit("no licence")


register_task("swatches.red", Swatch)
register_task("swatches.unready", Unready)
