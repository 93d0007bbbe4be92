"""Plays a task that is data: set-up steps on any site, and the probes of its checks."""

import json
import os
from typing import Any

import httpx
from playwright.sync_api import Error, ViewportSize
from pydantic import JsonValue

from green_service.browser.compat import fibers
from green_service.browser.compat.filling import fill
from green_service.browser.drivers import Driver, TaskStatus
from green_service.browser.engine.cdp import Json
from green_service.browser.engine.repeatable import seed_random, set_clock
from green_service.browser.engine.served_site import ServedSite, metrics_in
from green_service.browser.engine.tab import Tab
from green_service.browser.read.back_end import BackEnd
from green_service.browser.read.evidence import EvidenceReader
from green_service.browser.vault import Vault
from green_service.grading.hidden_text import literal_texts
from green_service.grading.secrets import api_secrets
from green_service.net.addresses import host_port, origin
from green_service.net.http import site_client, why_unreachable
from green_service.net.routes import AddressRefused
from green_service.records import setup as steps
from green_service.records.access import ResetRequest
from green_service.records.task import Task
from green_service.records.worker_messages import EnvironmentFault, EpisodeSpec, SiteDown
from green_service.sites import Site, site_url
from webassay.proxies import is_proxys_own_error, what_proxy_said

_STEP_MS = 10_000


class PageDriver(Driver):
    """Serves a task's sites, takes its set-up steps, and records what its checks need."""

    keeps_stock_waits = False

    def __init__(self, spec: EpisodeSpec) -> None:
        super().__init__(spec)
        task = spec.task
        self._setup = steps.PageSetup.model_validate(task.setup)
        self.viewport = ViewportSize(
            width=self._setup.viewport.width, height=self._setup.viewport.height
        )
        self.ready = self._setup.ready
        self.vault = Vault(
            task.access,
            self._setup.storage_state,
            passwords=api_secrets(task, os.environ),
            public=_public_text(task),
            phrases=literal_texts(task.all_checks),
        )
        self.context_options = {
            "storage_state": self._setup.storage_state,
            "ignore_https_errors": self._setup.self_signed,
        }
        if self._setup.clock:  # Otherwise the page's date would still depend on the machine.
            self.context_options["timezone_id"] = "UTC"
        self._urls = [step.url for step in self._setup.steps if isinstance(step, steps.Goto)]
        self.required_hosts = set(map(host_port, self._urls))
        back_end = BackEnd(task, next(iter(self._urls), ""), self.vault, self.sites)
        self._evidence = EvidenceReader(task, back_end, self.vault.redactor)
        probes = self._evidence.probes
        self.target_selectors = [
            p.removeprefix("target:") for p in probes if p.startswith("target:")
        ]
        self.reads_downloads = "download_texts" in probes
        self._served: dict[str, ServedSite] = {}

    def prepare(self, tab: Tab) -> None:
        self._evidence.prepare(tab)

    def set_up(self, tab: Tab) -> list[Json]:
        for name, params in self._setup.sites.items():
            self._served[name] = ServedSite(name, params)
            self.sites[host_port(site_url(name))] = self._served[name].app
        if reset := self.vault.access.reset:
            fibers.wait(self._reset(reset))
        if self._setup.clock:
            set_clock(tab.page.context, self._setup.clock)
        if self._setup.random_seed is not None:
            seed_random(tab.page.context, self._setup.random_seed)
        for step in self._setup.steps:
            try:
                self._take(step, tab)
            except Error as error:
                selector = getattr(step, "selector", None)
                where = f" {selector!r}, on {tab.page.url}" if selector else ""
                raise EnvironmentFault(f"{step.kind}{where}: {error.message}") from None
        self._evidence.begin(tab.page.context)
        return [{"type": "text", "text": self.spec.task.goal}]

    def first_progress(self, tab: Tab) -> TaskStatus:
        return self.progress(tab, [])

    def progress(self, tab: Tab, chat: list[Json]) -> TaskStatus:
        context = tab.page.context
        # The back end comes first, so that the page is read after any wait for it.
        if self.is_last_step:
            probes = self._evidence.at_the_end(context, self.last_action)
        else:
            probes = self._evidence.from_the_back_end(context)
        status = self.glance(tab, chat)
        status.probes.update(
            probes | self._evidence.from_hidden_tabs(context, self._site_objects())
        )
        return status

    def glance(self, tab: Tab, chat: list[Json]) -> TaskStatus:
        probes = self._evidence.from_the_page(tab, self._site_objects())
        states = self._site_states()
        metrics: dict[str, int | float] = {}
        for state in states.values():
            metrics |= metrics_in(state)
        return TaskStatus(probes=probes | states, metrics=metrics)

    def since_last_step(self) -> dict[str, JsonValue]:
        return self._site_states() | self._evidence.since_last_step()

    def _site_objects(self) -> dict[str, Site]:
        return {name: served.site for name, served in self._served.items()}

    def _site_states(self) -> dict[str, JsonValue]:
        return {f"site:{name}": served.state() for name, served in self._served.items()}

    def close(self) -> None:
        for site in self._served.values():
            site.close()

    def _take(self, step: steps.SetupStep, tab: Tab) -> None:
        page = tab.page
        match step:
            case steps.Goto():
                response = page.goto(step.url, wait_until="domcontentloaded")
                if response and response.status in (502, 503, 504):
                    raise SiteDown(f"{step.url} answered HTTP {response.status}.")
                if response and is_proxys_own_error(response.status, response.headers):
                    said = what_proxy_said(response.status, response.status_text)
                    raise SiteDown(f"{step.url} was turned away by a proxy ({said}).")
            case steps.SetCookies():
                here = page.url if page.url.startswith("http") else next(iter(self._urls), "")
                page.context.add_cookies([_with_scope(cookie, here) for cookie in step.cookies])
            case steps.ClearCookies():
                page.context.clear_cookies()
            case steps.ClickElement():
                page.locator(step.selector).first.click(timeout=_STEP_MS)
                tab.settle()
            case steps.TypeText():
                text = self.vault.reveal(step.text, page.url)
                fill(page.locator(step.selector).first, text, timeout=_STEP_MS)
            case steps.WaitForElement():
                page.locator(step.selector).first.wait_for(timeout=step.timeout_ms)

    async def _reset(self, reset: ResetRequest) -> None:
        own = self.vault.headers if origin(reset.url) in self.vault.access.origins else {}
        try:
            async with site_client(verify=not self._setup.self_signed, timeout=None) as http:
                response = await http.request(
                    reset.method, reset.url, headers=own | reset.headers, content=reset.body
                )
        except (httpx.HTTPError, AddressRefused) as error:
            raise EnvironmentFault(
                f"Its reset request failed ({why_unreachable(error)})."
            ) from None
        if response.is_error:
            raise EnvironmentFault(f"Its reset request got HTTP {response.status_code}.")


def _public_text(task: Task) -> str:
    """Returns what the task says openly. Hiding part of that would break its checks."""
    return json.dumps([task.goal, task.reach.origins, task.all_checks], ensure_ascii=False)


def _with_scope(cookie: steps.Cookie, page_url: str) -> Any:
    """Returns a cookie for Playwright. One that names no address is for the page's host."""
    fields = cookie.model_dump(exclude_none=True)
    if not cookie.url:
        fields["domain"] = cookie.domain or host_port(page_url)[0]
        fields.setdefault("path", "/")
    return fields
