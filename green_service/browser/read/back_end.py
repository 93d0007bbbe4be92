"""Asks an application's API and database for a task's checks. The browser takes no part in it."""

import asyncio
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any
from urllib.parse import quote, urljoin

import httpx
from playwright.sync_api import BrowserContext
from starlette.types import ASGIApp

from green_service.browser.compat import fibers
from green_service.browser.vault import Vault
from green_service.grading.checks.back_end import (
    BackEndCheck,
    Evidence,
    Http,
    Sql,
    back_end_checks,
)
from green_service.grading.secrets import database_secrets
from green_service.net.addresses import HostPort, host_port, origin
from green_service.net.databases import QUERY_SECONDS, DatabaseError, run_query
from green_service.net.http import site_client, why_unreachable
from green_service.net.routes import AddressRefused
from green_service.records.access import expanded, expanded_address
from green_service.records.credentials import check_may_read
from green_service.records.task import Task
from webassay.clock import running_timeout
from webassay.redaction import Redactor
from webassay.text import clip, encodable, load_json

MAX_ANSWER_BYTES = 5_000_000
_API_SECONDS = 15
_POLL_SECONDS = 0.25


class BackEnd:
    """Reads the evidence of one episode's `http` and `sql` checks.

    `home` is the address from which a path starts, and `sites` are those that this worker serves.
    """

    def __init__(
        self, task: Task, home: str, vault: Vault, sites: Mapping[HostPort, ASGIApp]
    ) -> None:
        self.checks = back_end_checks(task)
        self._task = task
        self._home = home
        self._vault = vault
        self._sites = sites
        self._at_the_start: dict[str, Evidence] | None = None
        for check in self.checks:
            check_may_read(check.variables, os.environ)

    def read(self, context: BrowserContext) -> dict[str, Evidence]:
        """Returns what each back end answers now, by the name of its probe."""
        evidence = self._ask_each(self.checks, context)
        if self._at_the_start is None:
            self._at_the_start = evidence
        return evidence

    def read_at_the_end(self, context: BrowserContext, last_action: float) -> dict[str, Evidence]:
        """Returns the evidence once any write that was still on its way has had time to arrive.

        A check is asked again until its time is up, or the episode has made it pass. So one that
        demands that nothing changed waits for all of its time, and a late change is seen.
        """
        evidence = self.read(context)
        while waiting := [
            check
            for check in self.checks
            if monotonic() < last_action + check.wait and not self._has_come_true(check, evidence)
        ]:
            fibers.wait(asyncio.sleep(_POLL_SECONDS))
            evidence = evidence | self._ask_each(waiting, context)
        return evidence

    def _has_come_true(self, check: BackEndCheck, evidence: dict[str, Evidence]) -> bool:
        name = check.evidence_name
        passed_before = check.verdict_on((self._at_the_start or evidence)[name]).passed
        return bool(check.verdict_on(evidence[name]).passed) and not passed_before

    def _ask_each(self, checks: list[BackEndCheck], context: BrowserContext) -> dict[str, Evidence]:
        evidence = {}
        for name, check in {check.evidence_name: check for check in checks}.items():
            if isinstance(check, Http):
                evidence[name] = self._ask_api(check, context)
            elif isinstance(check, Sql):
                evidence[name] = fibers.wait(self._ask_database(check))
        # A check sees only what is recorded, so the wait must see the same.
        return self._vault.redactor.hide_in(evidence)

    def _ask_api(self, check: Http, context: BrowserContext) -> Evidence:
        try:
            request = self._request_for(check, context)
            return fibers.wait(self._send(request))
        except TimeoutError:
            problem = f"it sent no answer in {_API_SECONDS} s"
        except (httpx.HTTPError, httpx.InvalidURL, AddressRefused) as error:
            problem = why_unreachable(error)
        except ValueError:  # Its words may quote a header.
            problem = "its address or one of its headers is not valid"
        return {"error": f"{clip(check.url, 200)} could not be asked: {problem}"}

    def _request_for(self, check: Http, context: BrowserContext) -> httpx.Request:
        url = urljoin(self._home, expanded_address(check.url, os.environ))
        url = self._vault.reveal(url, url, escape=lambda value: quote(value, safe=""))
        headers = httpx.Headers()
        if origin(url) in self._vault.access.origins:
            headers.update(self._vault.headers)
        if cookies := context.cookies(url):
            headers["Cookie"] = "; ".join(f"{c['name']}={c['value']}" for c in cookies)
        body = self._filled(check.body, url)
        is_json = body is not None and (not isinstance(body, str) or _is_json(body))
        if is_json:
            headers["Content-Type"] = "application/json"
        headers.update(self._filled(check.headers, url))
        content = body if body is None or isinstance(body, str) else json.dumps(body)
        return httpx.Request(check.method, url, headers=headers, content=content)

    def _filled(self, value: Any, url: str) -> Any:
        """Returns a value with its variables, and the placeholders of that host's secrets, filled in."""
        if isinstance(value, dict):
            return {key: self._filled(item, url) for key, item in value.items()}
        if isinstance(value, list):
            return [self._filled(item, url) for item in value]
        if isinstance(value, str):
            return expanded(self._vault.reveal(value, url), os.environ)
        return value

    async def _send(self, request: httpx.Request) -> Evidence:
        if app := self._sites.get(host_port(str(request.url))):
            transport = httpx.ASGITransport(app, raise_app_exceptions=False)
            client = httpx.AsyncClient(transport=transport, trust_env=False)
        else:
            client = site_client(timeout=None, verify=not self._task.setup.get("self_signed"))
        async with client, running_timeout(_API_SECONDS):
            response = await client.send(request, stream=True)
            content = bytearray()
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MAX_ANSWER_BYTES:
                    return {"error": f"the answer is over {MAX_ANSWER_BYTES} bytes long"}
        text = content.decode(response.encoding or "utf-8", errors="replace")
        return {"status": response.status_code, "text": encodable(text.removeprefix("\ufeff"))}

    async def _ask_database(self, check: Sql) -> Evidence:
        url = expanded_address(check.url, os.environ)
        folder = Path(self._task.folder or "")
        evidence: Evidence
        try:
            # Connecting and asking each have a limit, which not every database keeps.
            async with running_timeout(3 * QUERY_SECONDS):
                rows = await asyncio.to_thread(run_query, url, check.query, check.params, folder)
            evidence = {"rows": rows}
        except DatabaseError as error:
            evidence = {"error": f"the query failed: {error}"}
        except TimeoutError:
            evidence = {"error": "the database sent no answer in time"}
        # No page shows these secrets, and a password such as `test` would garble the agent's view.
        secrets = database_secrets(check, self._task, os.environ)
        return Redactor([], tokens=secrets).hide_in(evidence)


def _is_json(text: str) -> bool:
    with suppress(ValueError):
        return isinstance(load_json(text), dict | list)
    return False
