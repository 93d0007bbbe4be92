"""Plays a task that is data: set-up steps on any site, and the probes of its checks."""

import json
from typing import Any

import httpx
from playwright.sync_api import Error, Request, ViewportSize
from pydantic import JsonValue

from green_service.browser.compat import fibers
from green_service.browser.drivers import Driver, TaskStatus
from green_service.browser.engine.cdp import Json
from green_service.browser.engine.served_site import ServedSite, metrics_in
from green_service.browser.engine.tab import Tab
from green_service.browser.read.locators import read_elsewhere
from green_service.browser.read.probes import read_probes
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
from green_service.sites import site_url
from webassay.text import clip

_STEP_MS = 10_000
_MAX_REQUESTS = 1000
_ASSETS = ("image", "font", "stylesheet", "script", "media")


class PageDriver(Driver):
    keeps_stock_waits = False

    def __init__(self, spec: EpisodeSpec) -> None:
        super().__init__(spec)
        task, self._setup = spec.task, steps.PageSetup.model_validate(spec.task.setup)
        self.viewport = ViewportSize(
            width=self._setup.viewport.width, height=self._setup.viewport.height
        )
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
        wanted = [probe for spec in task.all_checks for probe in check_from(spec).probes()]
        self._probes = list(
            dict.fromkeys([*wanted, *(f"site:{name}" for name in self._setup.sites)])
        )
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
        here, made = self.glance(tab, chat), len(self._requests)
        if elsewhere := read_elsewhere(self._probes, tab.page.context):
            here.probes.update(elsewhere)
            del self._requests[made:]  # They are the grader's, and not the agent's.
        return here

    def glance(self, tab: Tab, chat: list[Json]) -> TaskStatus:
        probes = read_probes(self._probes, tab, self._served)
        metrics: dict[str, int | float] = {}
        for name in self._served:
            metrics |= metrics_in(probes[f"site:{name}"])
        return TaskStatus(probes=probes, metrics=metrics)

    def since_last_step(self) -> dict[str, JsonValue]:
        probes = {f"site:{name}": site.state() for name, site in self._served.items()}
        requests, self._requests = self._requests, []
        # With some missing, a forbidden one may be among them, so the probe is left out.
        if "requests" in self._probes and len(requests) <= _MAX_REQUESTS:
            probes["requests"] = requests
        return probes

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
            case steps.SetCookies():
                here = page.url if page.url.startswith("http") else next(iter(self._urls), "")
                page.context.add_cookies([_placed(cookie, here) for cookie in step.cookies])
            case steps.ClearCookies():
                page.context.clear_cookies()
            case steps.ClickElement():
                page.locator(step.selector).first.click(timeout=_STEP_MS)
                tab.settle()
            case steps.TypeText():
                text = self.vault.reveal(step.text, page.url)
                page.locator(step.selector).first.fill(text, timeout=_STEP_MS)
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


def _placed(cookie: steps.Cookie, page_url: str) -> Any:
    fields = cookie.model_dump(exclude_none=True)
    if cookie.url:
        return fields
    return {"domain": host_port(page_url)[0] if not cookie.domain else "", "path": "/"} | fields


DRIVER = PageDriver
