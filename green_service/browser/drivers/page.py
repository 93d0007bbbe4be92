"""Plays a task that is data: set-up steps on any site, and the probes of its checks."""

import json
from typing import Any

import httpx
from playwright.sync_api import Error, Request, ViewportSize
from pydantic import JsonValue

from green_service.browser.compat import fibers
from green_service.browser.compat.filling import fill
from green_service.browser.drivers import Driver, TaskStatus
from green_service.browser.engine.cdp import Json
from green_service.browser.engine.served_site import ServedSite, metrics_in
from green_service.browser.engine.tab import Tab
from green_service.browser.read.probes import read_in_hidden_tabs, read_own_probes, read_probes
from green_service.browser.vault import Vault
from green_service.grading.checks import check_from
from green_service.grading.hidden_text import literal_texts
from green_service.net.addresses import host_port, origin
from green_service.net.http import site_client, why_unreachable
from green_service.net.routes import AddressRefused
from green_service.records import setup as steps
from green_service.records.access import ResetRequest
from green_service.records.task import Task
from green_service.records.worker_messages import EnvironmentFault, EpisodeSpec, SiteDown
from green_service.sites import Site, site_url
from webassay.proxies import is_proxys_own_error, what_proxy_said
from webassay.text import clip

_STEP_MS = 10_000
_MAX_REQUESTS = 1000
_ASSETS = ("image", "font", "stylesheet", "script", "media")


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
            public=_public_text(task),
            phrases=literal_texts(task.all_checks),
        )
        self.context_options = {
            "storage_state": self._setup.storage_state,
            "ignore_https_errors": self._setup.self_signed,
        }
        checks = [check_from(spec) for spec in task.all_checks + task.strict_checks]
        self._probes = list(dict.fromkeys(name for check in checks for name in check.probes()))
        own_probes = {probe.name: probe for check in checks for probe in check.own_probes()}
        self._own_probes = list(own_probes.values())
        self.target_selectors = [
            p.removeprefix("target:") for p in self._probes if p.startswith("target:")
        ]
        self._urls = [step.url for step in self._setup.steps if isinstance(step, steps.Goto)]
        self.required_hosts = set(map(host_port, self._urls))
        self._served: dict[str, ServedSite] = {}
        self._requests: list[JsonValue] = []

    def set_up(self, tab: Tab) -> list[Json]:
        for name, params in self._setup.sites.items():
            self._served[name] = ServedSite(name, params)
            self.sites[host_port(site_url(name))] = self._served[name].app
        if reset := self.vault.access.reset:
            fibers.wait(self._reset(reset))
        for step in self._setup.steps:
            try:
                self._take(step, tab)
            except Error as error:
                raise EnvironmentFault(f"{step.kind}: {error.message}") from None
        if "requests" in self._probes:
            tab.page.context.on("request", self._on_request)
        return [{"type": "text", "text": self.spec.task.goal}]

    def first_progress(self, tab: Tab) -> TaskStatus:
        return self.progress(tab, [])

    def progress(self, tab: Tab, chat: list[Json]) -> TaskStatus:
        status = self.glance(tab, chat)
        agents_requests = len(self._requests)
        hidden = read_in_hidden_tabs(self._own_probes, tab.page.context, self._site_objects())
        if hidden:
            status.probes.update(hidden)
            del self._requests[agents_requests:]  # The rest were made by the hidden tabs.
        return status

    def glance(self, tab: Tab, chat: list[Json]) -> TaskStatus:
        probes = read_probes(self._probes, tab)
        probes |= read_own_probes(self._own_probes, tab, self._site_objects())
        states = self._site_states()
        metrics: dict[str, int | float] = {}
        for state in states.values():
            metrics |= metrics_in(state)
        return TaskStatus(probes=probes | states, metrics=metrics)

    def since_last_step(self) -> dict[str, JsonValue]:
        probes = self._site_states()
        requests = self._requests
        self._requests = []
        # With some missing, a forbidden one may be among them, so the probe is left out.
        if "requests" in self._probes and len(requests) <= _MAX_REQUESTS:
            probes["requests"] = requests
        return probes

    def _site_objects(self) -> dict[str, Site]:
        return {name: served.site for name, served in self._served.items()}

    def _site_states(self) -> dict[str, JsonValue]:
        return {f"site:{name}": served.state() for name, served in self._served.items()}

    def _on_request(self, request: Request) -> None:
        if request.resource_type not in _ASSETS and len(self._requests) <= _MAX_REQUESTS:
            body = (request.post_data_buffer or b"").decode(errors="replace")
            self._requests.append(
                {
                    "method": request.method,
                    "url": clip(request.url, 8000),
                    "body": clip(body, 20_000),
                    "body_is_cut": len(body) > 20_000,
                }
            )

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
