"""Reads from the live page what a task's checks have asked for.

A check may bring probes of its own. These are built in:

| Name | Value |
|---|---|
| `text`, `html`, `fields` | The visible text, the markup, and the fields' values, over all frames |
| `cookies` | The hashes of each cookie's values |
| `selector:S` | The text or value of the first match in any frame, or None |
| `label:S` | Where it differs, that match's chosen option, or its text before a style changed its case |
| `notices` | The page's HTTP error status, main heading and alerts, or all its text if that is short |
| `site:NAME` | That site's state. The page driver records it |
| `requests` | The step's requests, less images, fonts, styles and scripts. See requests.py |
| `responses` | The status of each request that was answered during the step, by its `id` |
| `glimpses` | What the pages showed for a moment. See glimpses.py |
| `download_texts` | The `text` of each of the step's downloads, and any `problem` in reading it |
| `target:S` | Whether the step's action was on or inside a match. The action's executor records it |
| `submitter:S` | The same, for the default button of that field's form. It comes with `target:S` |

A probe that cannot be read is left out, which leaves its check undecided.
"""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress

from playwright.sync_api import BrowserContext, Error, Frame, Page
from playwright.sync_api import TimeoutError as TimedOut
from pydantic import JsonValue

from green_service.browser.compat import fibers
from green_service.browser.engine.cdp import CdpError
from green_service.browser.engine.tab import REQUEST_MS, Tab
from green_service.browser.read.closed_roots import register_closed_roots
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
    looks_inside = any(name.startswith(("text", "fields", "selector:")) for name in names)
    has_closed_roots = looks_inside and register_closed_roots(tab)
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
                text, *label = _first_match(tab, argument, has_closed_roots) or [None]
                values[name] = text and encodable(text)
                if label and label != [text]:
                    values[f"label:{argument}"] = encodable(label[0] or "")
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
    probes: list[Probe],
    context: BrowserContext,
    sites: Mapping[str, Site],
    on_open: Callable[[Page], None] | None = None,
) -> dict[str, JsonValue]:
    """Returns the values of the probes that name an address. Each address is opened once."""
    by_url: dict[str, list[Probe]] = defaultdict(list)
    for probe in probes:
        if probe.url:
            by_url[probe.url].append(probe)
    values: dict[str, JsonValue] = {}
    for url, on_page in by_url.items():
        with suppress(Error), closing(context.new_page()) as page:
            if on_open:
                on_open(page)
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


def _first_match(tab: Tab, selector: str, has_closed_roots: bool) -> Sequence[str | None]:
    """Returns the value or text of the first match, and its label if it has one. Empty for no match."""
    asks_what_was_entered = _ASKS_WHAT_WAS_ENTERED.search(selector)
    if asks_what_was_entered:
        matches = _match_in_each_root(tab, selector)
        if matches is not None:
            return matches
    main_frame, *inner_frames = tab.page.frames
    if found := _match_in_frame(main_frame, selector):
        return found
    for frame in inner_frames:
        with suppress(Error):  # The frame has gone meanwhile.
            # One with no address has no document yet, and would never answer.
            if frame.url and (found := _match_in_frame(frame, selector)):
                return found
    return (_match_in_each_root(tab, selector) or []) if has_closed_roots else []


def _match_in_each_root(tab: Tab, selector: str) -> list[str] | None:
    """Returns what scripts/entered_match.js finds in the first frame that has a match."""
    answers = [tab.evaluate_isolated(script("entered_match"), selector)]
    for frame_id in [] if answers[0] else tab.inner_frame_ids():
        with suppress(CdpError):  # The frame has gone meanwhile.
            answers.append(tab.evaluate_isolated(script("entered_match"), selector, frame_id))
    return next(filter(None, answers), None if None in answers else [])


def _match_in_frame(frame: Frame, selector: str) -> list[str]:
    """Reads the first match, by calls that the page cannot break."""
    first = frame.locator(selector).first
    if not first.count():
        return []
    if first.and_(frame.locator(_FIELDS)).count():
        chosen = first.locator("option:checked").all_text_contents()
        label = [", ".join(option.strip() for option in chosen)] if chosen else []
        return [first.input_value(timeout=_TEXT_TIMEOUT_MS), *label]
    written = (first.text_content(timeout=_TEXT_TIMEOUT_MS) or "").strip()
    if first.and_(frame.locator("svg, svg *, math, math *")).count():  # These have no inner text.
        return [written]
    shown = first.inner_text(timeout=_TEXT_TIMEOUT_MS).strip()
    differs_in_case_alone = written.casefold().split() == shown.casefold().split()
    return [shown, " ".join(written.split())] if differs_in_case_alone else [shown]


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
