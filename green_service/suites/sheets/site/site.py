"""Serves the spreadsheet's page, and the one route through which the page reads and edits it."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from pydantic import JsonValue, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from green_service.sites import Site
from green_service.suites.sheets.site.calculator import EditRefused
from green_service.suites.sheets.site.commands import ExchangeRequest
from green_service.suites.sheets.site.download import check_url
from green_service.suites.sheets.site.engine.cells import Json
from green_service.suites.sheets.site.inbox import Inbox
from green_service.suites.sheets.site.params import SheetParams
from green_service.suites.sheets.site.workbook import Workbook
from green_service.suites.sheets.site.xlsx import read_xlsx
from green_service.tasks.file_site import FileSite
from webassay.errors import InputError, explain, validating
from webassay.installation import command_for_extra
from webassay.redaction import without_credentials
from webassay.text import clip

_TEMPLATES = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
_STATIC = Path(__file__).with_name("static")
_SCRIPTS = sorted(script.name for script in _STATIC.glob("*.js"))


class SheetSite(Site):
    """Serves one episode's workbook. It takes `SheetParams`."""

    path_params = ("xlsx",)

    def __init__(self, params: Mapping[str, Any]) -> None:
        given = _read_params(params)
        self._name = given.name or "Worksheet"
        with _naming_the_workbook(given):
            self._workbook = Workbook(given, read_xlsx(given))
        self._lock = asyncio.Lock()
        self._inboxes: dict[str, Inbox] = {}
        """One for each load of the page."""
        self.app = Starlette(
            routes=[
                Route("/", self._page),
                Route("/exchange", self._exchange, methods=["POST"]),
                Route("/{file}", FileSite(_STATIC)),
            ]
        )

    @classmethod
    def preflight(cls, params: Mapping[str, Any]) -> None:
        given = _read_params(params)
        with _naming_the_workbook(given):
            if given.url:
                check_url(given.url)
            elif params:
                Workbook(given, read_xlsx(given))

    def state(self) -> JsonValue:
        return self._workbook.state

    def is_mid_entry(self) -> bool:
        # While the lock is held, the state and the workbook's flag may be a command apart.
        return self._lock.locked() or self._workbook.is_mid_entry

    async def _page(self, request: Request) -> Response:
        self._workbook.is_mid_entry = False  # A reload ends the entry, and keeps its text.
        view = await self._view(ExchangeRequest(page="", commands=[], top=1, left=1))
        template = _TEMPLATES.get_template("page.html")
        page = template.render(name=self._name, view=view, scripts=_SCRIPTS)
        return HTMLResponse(page, headers={"Cache-Control": "no-store"})

    async def _exchange(self, request: Request) -> Response:
        try:
            exchange = ExchangeRequest.model_validate_json(await request.body())
        except ValidationError as error:
            return JSONResponse({"problem": f"The change was not made: {explain(error)}."}, 400)
        return JSONResponse(await self._view(exchange))

    async def _view(self, exchange: ExchangeRequest) -> Json:
        """Applies the commands that have not been applied yet, and returns what the page shows."""
        inbox = self._inboxes.setdefault(exchange.page, Inbox(exchange))
        inbox.add(exchange)
        async with self._lock:
            commands = inbox.take_commands()
            if not commands and exchange.number < inbox.latest.number:
                return {"problem": ""}  # The page will show the answer to its later request.
            return await run_in_threadpool(self._workbook.exchange, commands, inbox.latest)


def _read_params(params: Mapping[str, Any]) -> SheetParams:
    if not find_spec("ironcalc"):
        raise InputError(f"Spreadsheet tasks need ironcalc. Run: {command_for_extra('sheets')}")
    with validating("The spreadsheet's parameters are wrong: {problems}."):
        return SheetParams.model_validate(params)


@contextmanager
def _naming_the_workbook(params: SheetParams) -> Iterator[None]:
    """Turns a bare reason, raised inside the block, into an InputError that names the workbook."""
    try:
        yield
    except (InputError, EditRefused) as reason:
        where = params.xlsx or "given in the task"
        if params.url:
            where = without_credentials(where)
        raise InputError(f"The workbook {clip(where, 300)} cannot be opened: {reason}.") from None
