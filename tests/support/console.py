"""Reads the console's pages and its stored queue."""

import json
import re

import lxml.html


def button(page, name):
    """The button of that name. A count in brackets may follow the name."""
    return page.get_by_role("button", name=re.compile(rf"^{re.escape(name)}( \(.*\))?$"))


def jobs(console):
    return json.loads((console.out / ".console/queue.json").read_text())["jobs"]


def page_of(response):
    return lxml.html.fromstring(response.text.replace("\0", ""))  # lxml would stop there.
