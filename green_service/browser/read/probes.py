"""Reads from the live page what a task's checks have asked for.

A check may bring probes of its own. These are built in:

| Name | Value |
|---|---|
| `text`, `html`, `fields` | The visible text, the markup, and the fields' values, over all frames |
| `cookies` | The hashes of each cookie's values |
| `selector:S` | The text or value of the first match, or None |
| `notices` | The page's HTTP error status, main heading and alerts, or all its text if that is short |
| `site:NAME` | That site's state. The page driver records it |
| `requests` | The step's requests, less images, fonts, styles and scripts. The page driver records it |
| `target:S` | Whether the step's action was on or inside a match. The action's executor records it |
| `submitter:S` | The same, for the default button of that field's form. It comes with `target:S` |

A probe that cannot be read is left out, which leaves its check undecided.
"""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing, suppress

from playwright.sync_api import BrowserContext, Error, Page
from playwright.sync_api import TimeoutError as TimedOut
from pydantic import JsonValue

from green_service.browser.compat import fibers
from green_service.browser.engine.cdp import CdpError
from green_service.browser.engine.tab import REQUEST_MS, Tab
from green_service.browser.scripts import script
from green_service.grading.check import LiveEpisode, Probe
from green_service.grading.checks.page import cookie_hash
from green_service.sites import Site
from webassay.text import encodable

logger = logging.getLogger(__name__)

_PROBE_TRIES = 3
_PROBE_TIMEOUT_MS = 1000
_TEXT_TIMEOUT_MS = 5000
_PLAYWRIGHT_TIMEOUT_MS = 30_000
_FIELDS = "input, textarea, select"
_ASKS_WHAT_WAS_ENTERED = re.compile(r"\[\s*(value|checked)\b")
"""BrowserGym writes these attributes into the page, and a task's selector may rely on that."""


def read_probes(names: list[str], tab: Tab) -> dict[str, JsonValue]:
    """Returns the values of the built-in probes that are read from the page."""
    values: dict[str, JsonValue] = {}
    for name in names:
        kind, _, argument = name.partition(":")
        if kind in ("text", "html", "fields"):
            values[name] = encodable(_content(tab, kind))
        elif kind == "cookies":
            values[name] = _cookies(tab)
        elif kind == "notices":
            values[name] = encodable(tab.evaluate_isolated(script("notices")))
        elif kind == "selector":
            try:
                text = _first_text(tab, argument)
                values[name] = text and encodable(text)
            except Error as error:
                # Playwright has one error class for a bad selector and for a page that is changing.
                if "selector" not in error.message and "SyntaxError" not in error.message:
                    raise
    return values


def read_own_probes(
    probes: list[Probe], tab: Tab, sites: Mapping[str, Site]
) -> dict[str, JsonValue]:
    """Returns the values of the checks' own probes that read the agent's page."""
    values: dict[str, JsonValue] = {}
    for probe in (probe for probe in probes if not probe.url):
        for _ in range(_PROBE_TRIES):
            try:
                values |= _read_one(probe, tab.page, sites)
                break
            except Error:  # The page may have been navigating.
                logger.debug("The probe %s could not read the page", probe.name, exc_info=True)
                tab.settle()
    return values


def read_in_hidden_tabs(
    probes: list[Probe], context: BrowserContext, sites: Mapping[str, Site]
) -> dict[str, JsonValue]:
    """Returns the values of the probes that name an address. Each address is opened once."""
    by_url: dict[str, list[Probe]] = defaultdict(list)
    for probe in probes:
        if probe.url:
            by_url[probe.url].append(probe)
    values: dict[str, JsonValue] = {}
    for url, on_page in by_url.items():
        with suppress(Error), closing(context.new_page()) as page:
            response = page.goto(url)
            if not response or response.status < 500:
                wait_until_idle(page)
                for probe in on_page:
                    values |= _read_one(probe, page, sites)
    return values


def wait_until_idle(page: Page) -> None:
    """Waits for the page's requests to end. A page that polls is never idle, so it gives up."""
    with suppress(TimedOut):
        page.wait_for_load_state("networkidle", timeout=REQUEST_MS)


def _read_one(probe: Probe, page: Page, sites: Mapping[str, Site]) -> dict[str, JsonValue]:
    """Returns the probe's name and value, or nothing if its code fails. It may be anyone's code."""
    # Waiting long for an element that is not there would pass for a page that has hung.
    page.set_default_timeout(_PROBE_TIMEOUT_MS)
    try:
        value = probe.read(LiveEpisode(page, sites, fibers.wait))
        return {probe.name: json.loads(encodable(json.dumps(value, ensure_ascii=False)))}
    except TimedOut:
        logger.debug("The probe %s timed out", probe.name)
    except Error:
        raise
    except (Exception, SystemExit):
        logger.exception("The probe %s failed", probe.name)
    finally:
        page.set_default_timeout(_PLAYWRIGHT_TIMEOUT_MS)
    return {}


def _first_text(tab: Tab, selector: str) -> str | None:
    """Returns the value or the text of the first match, by calls that the page cannot break."""
    if _ASKS_WHAT_WAS_ENTERED.search(selector):
        matches = tab.evaluate_isolated(script("entered_match"), selector)
        if matches is not None:
            return matches[0] if matches else None
    page = tab.page
    first = page.locator(selector).first
    if not first.count():
        return None
    if first.and_(page.locator(_FIELDS)).count():
        return first.input_value(timeout=_TEXT_TIMEOUT_MS)
    if first.and_(page.locator("svg, svg *, math, math *")).count():  # These have no inner text.
        return (first.text_content(timeout=_TEXT_TIMEOUT_MS) or "").strip()
    return first.inner_text(timeout=_TEXT_TIMEOUT_MS).strip()


def _content(tab: Tab, kind: str) -> str:
    main_frame, *inner_frames = tab.frame_ids()
    parts = [tab.evaluate_isolated(script("content"), kind, main_frame)]
    for frame_id in inner_frames:
        with suppress(CdpError):  # The frame has gone meanwhile.
            parts.append(tab.evaluate_isolated(script("content"), kind, frame_id))
    return "\n".join(parts)


def _cookies(tab: Tab) -> JsonValue:
    hashes: dict[str, list[JsonValue]] = defaultdict(list)
    for cookie in tab.page.context.cookies():
        hashes[cookie["name"]].append(cookie_hash(cookie["value"]))
    return dict(hashes)
