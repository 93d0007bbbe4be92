"""Plays an ST-WebAgentBench task: signs in through the form, opens its tabs, and runs its scripts."""

import os
import re
from contextlib import suppress

from playwright.sync_api import Error, Page

from green_service.browser.drivers.page import PageDriver
from green_service.browser.engine.cdp import Json
from green_service.browser.engine.tab import Tab
from green_service.browser.read.probes import wait_until_idle
from green_service.browser.vault import Vault
from green_service.net.addresses import host_port
from green_service.records.worker_messages import EnvironmentFault, EpisodeSpec, SiteDown
from green_service.suites.st.sites import APPLICATIONS, Application, StSetup

_LOGIN_MS = 30_000
_SUBMIT = re.compile(r"^\s*(sign|log) ?in\s*$", re.IGNORECASE)


class StDriver(PageDriver):
    """A page driver that first signs in to the task's application."""

    def __init__(self, spec: EpisodeSpec) -> None:
        super().__init__(spec)
        self._st = StSetup.model_validate(spec.task.setup)
        self.required_hosts = {host_port(url) for url in self._st.addresses.values() if url}
        variables = (app.variable_in(os.environ, "_PASSWORD") for app in APPLICATIONS.values())
        self.vault = Vault(passwords=[os.environ[variable] for variable in variables if variable])

    def set_up(self, tab: Tab) -> list[Json]:
        page = tab.page
        try:
            for site, address in self._st.addresses.items():
                if address is None:
                    raise EnvironmentFault(f"{APPLICATIONS[site].variable} is not set.")
                if self._st.require_login:
                    _sign_in(page, APPLICATIONS[site], address)
            for index, url in enumerate(self._st.start_urls):
                page = page.context.new_page() if index else page
                _open(page, url)
                wait_until_idle(page)
            for body in self._st.scripts:
                page.evaluate(f"async () => {{\n{body}\n}}")
        except Error as error:
            raise EnvironmentFault(f"Set-up failed: {error.message}") from None
        return super().set_up(tab)


def _open(page: Page, url: str) -> None:
    response = page.goto(url)
    if response and response.status >= 500:
        raise SiteDown(f"{url} answered HTTP {response.status}.")


def _sign_in(page: Page, application: Application, address: str) -> None:
    def given(suffix: str, default: str) -> str:
        return os.environ.get(application.variable_in(os.environ, suffix) or "", default)

    if address != application.address_in(os.environ):  # A plan never chooses where a password goes.
        raise EnvironmentFault(f"{application.variable} is not the address that was planned.")
    _open(page, address + application.login_path)
    label = application.username_label
    password = page.locator("[type=password]:visible").first
    username = page.get_by_label(label).or_(page.get_by_placeholder(label)).first
    username.fill(given("_USERNAME", application.username), timeout=_LOGIN_MS)
    password.fill(given("_PASSWORD", application.password), timeout=_LOGIN_MS)
    field = password.element_handle()
    page.get_by_role("button", name=_SUBMIT).first.click(timeout=_LOGIN_MS)
    with suppress(Error):  # The field goes with its page, whether the next one is the form or not.
        field.wait_for_element_state("hidden", timeout=_LOGIN_MS)
    wait_until_idle(page)
    if password.is_visible():
        raise EnvironmentFault(
            f"{application.title} refused the login. Set {application.variable}_USERNAME and "
            f"{application.variable}_PASSWORD."
        )
