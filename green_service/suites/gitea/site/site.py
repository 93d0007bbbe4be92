"""Gitea as a site: a relay that signs the user in, plays planned faults and logs each change."""

import asyncio
import sqlite3
import weakref
from collections.abc import Mapping
from html import escape
from http import HTTPStatus
from typing import Any

import httpx
from pydantic import BaseModel, ConfigDict
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.types import Receive, Scope, Send

from green_service.sites import Site, site_url
from green_service.suites.gitea.site.changes import differences, read_facts
from green_service.suites.gitea.site.process import USER_HEADER, GiteaProcess
from green_service.suites.gitea.site.program import find_gitea, version_of
from green_service.suites.gitea.site.seeding import seed_for, world
from green_service.tasks.faults import Fault, FaultPlan
from webassay.errors import InputError, did_you_mean, validating
from webassay.text import clip

_NOT_SENT = {USER_HEADER, "host", "connection", "accept-encoding", "transfer-encoding"}
_NOT_RETURNED = {b"connection", b"content-length", b"transfer-encoding", b"date"}
_assets: dict[str, httpx.Response] = {}
"""Gitea's scripts and styles, kept because every episode's new browser asks for them all."""


class GiteaParams(BaseModel):
    """What a task can set about Gitea: who is signed in, and the planned faults."""

    model_config = ConfigDict(extra="forbid")

    user: str = "mira"
    faults: list[Fault] = []


class GiteaSite(Site):
    """Serves one episode's Gitea, and logs what each request changes. It takes `GiteaParams`."""

    def __init__(self, params: Mapping[str, Any]) -> None:
        self._params = _read_params(params)
        program = find_gitea()
        self._gitea = GiteaProcess(program, seed_for(program))
        # An episode may be given up while this runs, and then nobody calls `close`.
        self._release = weakref.finalize(self, self._gitea.close)
        try:
            self._gitea.start()
            self._seeded = self._facts = read_facts(self._gitea.database)
        except BaseException:
            self.close()
            raise
        # With no idle connections there is nothing to await when the episode closes.
        self._transport = httpx.AsyncHTTPTransport(
            uds=self._gitea.socket, verify=False, limits=httpx.Limits(max_keepalive_connections=0)
        )
        self._log: list[dict[str, Any]] = []
        self._faults = FaultPlan(self._params.faults)
        self._reading = asyncio.Lock()
        self.app = self._answer

    @classmethod
    def preflight(cls, params: Mapping[str, Any]) -> None:
        _read_params(params)
        version_of(find_gitea())

    def state(self) -> dict[str, Any]:
        return {"changes": differences(self._seeded, self._facts), "log": list(self._log)}

    def close(self) -> None:
        self._release()

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        request = Request(scope, receive)
        try:
            response = await self._respond(request)
        except (httpx.TransportError, ClientDisconnect, sqlite3.OperationalError):
            response = _error_page(502, "Gitea does not answer.")
        await response(scope, receive, send)

    async def _respond(self, request: Request) -> Response:
        method, path = request.method, request.scope["path"]
        if method == "GET" and path.startswith("/assets/"):
            asset = _assets.get(path) or await self._relay(request)
            if asset.status_code == HTTPStatus.OK:
                _assets[path] = asset
            return _copy_response(asset)
        fault = self._faults.take(method, path)
        if fault:
            response = _error_page(fault.status, fault.message)
        else:
            response = _copy_response(await self._relay(request))
        # Gitea does some of its work after it has answered, so any request may find a change.
        async with self._reading:
            facts = await asyncio.to_thread(read_facts, self._gitea.database)
            effects = differences(self._facts, facts)
            self._facts = facts
            if effects or method not in ("GET", "HEAD"):
                asked = f"{method} {clip(path, 200)}"
                self._log.append(
                    {"request": asked, "status": response.status_code, "effects": effects}
                )
        return response

    async def _relay(self, request: Request) -> httpx.Response:
        """Passes a request on to Gitea, as the signed-in user."""
        scope = request.scope
        target = scope["raw_path"]
        if scope["query_string"]:
            target += b"?" + scope["query_string"]
        headers = [(k, v) for k, v in request.headers.raw if k.decode() not in _NOT_SENT]
        response = await self._transport.handle_async_request(
            httpx.Request(
                request.method,
                site_url("gitea"),
                headers=[*headers, (USER_HEADER.encode(), self._params.user.encode())],
                content=await request.body(),
                extensions={"target": target},
            )
        )
        await response.aread()
        return response


def _copy_response(answer: httpx.Response) -> Response:
    response = Response(answer.content, answer.status_code)
    response.raw_headers += [
        (name.lower(), value)
        for name, value in answer.headers.raw
        if name.lower() not in _NOT_RETURNED
    ]
    return response


def _error_page(status: int, message: str) -> Response:
    page = (
        f"<!doctype html><title>Error {status}</title><h1>Error {status}</h1><p>{escape(message)}"
    )
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})


def _read_params(given: Mapping[str, Any]) -> GiteaParams:
    with validating("Gitea's parameters cannot be used: {problems}."):
        params = GiteaParams.model_validate(given)
    users = world()["users"]
    if params.user not in users:
        raise InputError(f"Gitea has no user {params.user!r}.{did_you_mean(params.user, users)}")
    return params
