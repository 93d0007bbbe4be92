"""Gathers, after each step, the evidence that the checks of a task file need."""

from collections.abc import Mapping
from time import monotonic

from playwright.sync_api import BrowserContext
from pydantic import JsonValue

from green_service.browser.engine.tab import Tab
from green_service.browser.read.back_end import BackEnd
from green_service.browser.read.expressions import evaluate_expression
from green_service.browser.read.glimpses import GlimpseLog
from green_service.browser.read.probes import read_in_hidden_tabs, read_own_probes, read_probes
from green_service.browser.read.requests import Recorded, RequestLog
from green_service.grading.checks import checks_of
from green_service.grading.checks.effects import Requested, Script
from green_service.grading.checks.ever import Ever
from green_service.records.task import Task
from green_service.sites import Site
from webassay.redaction import Redactor

_READING_METHODS = ("GET", "HEAD", "OPTIONS")


class EvidenceReader:
    """Reads one episode's probes: from the page, from its requests, and from the back end."""

    def __init__(self, task: Task, back_end: BackEnd, redactor: Redactor) -> None:
        checks = checks_of(task)
        self.probes = list(dict.fromkeys(name for check in checks for name in check.probes()))
        self._own_probes = list({p.name: p for c in checks for p in c.own_probes()}.values())
        self._scripts = {c.evidence_name: c.expression for c in checks if isinstance(c, Script)}
        self._awaited = [check.event for check in checks if isinstance(check, Requested)]
        watched = [part for check in checks if isinstance(check, Ever) for part in check.watched]
        self._glimpses = GlimpseLog(watched, redactor) if watched else None
        self._requests = RequestLog()
        self._back_end = back_end

    def prepare(self, tab: Tab) -> None:
        """Readies a new page for being watched."""
        if self._glimpses:
            self._glimpses.watch(tab)

    def begin(self, context: BrowserContext) -> None:
        """Starts to record the requests, once the set-up is over."""
        if "requests" in self.probes or self._back_end.checks:
            self._requests.follow(context)

    def from_the_page(self, tab: Tab, sites: Mapping[str, Site]) -> dict[str, JsonValue]:
        """Returns the probes that can be read without opening any page or asking any server."""
        probes = read_probes(self.probes, tab) | read_own_probes(self._own_probes, tab, sites)
        for name, expression in self._scripts.items():
            probes[name] = evaluate_expression(expression, tab)
        return probes

    def from_hidden_tabs(
        self, context: BrowserContext, sites: Mapping[str, Site]
    ) -> dict[str, JsonValue]:
        """Returns the probes that name a page of their own."""
        on_open = self._requests.hidden_pages.add
        return read_in_hidden_tabs(self._own_probes, context, sites, on_open)

    def from_the_back_end(self, context: BrowserContext) -> dict[str, JsonValue]:
        """Returns what the application's API and database answer now."""
        return dict(self._back_end.read(context))

    def at_the_end(self, context: BrowserContext, last_action: float) -> dict[str, JsonValue]:
        """Waits for what is still on its way to the server, and then asks the back end."""
        if self._requests.wait_for_answers(self._matters):
            last_action = monotonic()
        return dict(self._back_end.read_at_the_end(context, last_action))

    def since_last_step(self) -> dict[str, JsonValue]:
        """Returns the probes that are collected as things happen."""
        collected = self._requests.take() | (self._glimpses.take() if self._glimpses else {})
        return {name: value for name, value in collected.items() if name in self.probes}

    def _matters(self, request: Recorded) -> bool:
        if self._back_end.checks and request["method"] not in _READING_METHODS:
            return True
        return any(event.is_aimed_at(request) for event in self._awaited)
