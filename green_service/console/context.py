"""What a view is given, and how its answer or its refusal becomes a page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from green_service.console.guard import Admission
from green_service.console.jobs import JobQueue
from green_service.console.listing import Listed, RunList
from green_service.records.agent_settings import CommandAgentSettings
from green_service.records.episode import Blob
from green_service.records.plan import PlannedEpisode
from green_service.reports.pages import Pages
from green_service.store.folder import RunFolder
from green_service.tasks.catalogue import Catalogue
from webassay.errors import InputError

_MAX_FIELDS = 25_000
_FRAME = {
    "layout": "console.html",
    "assets": "/static/",
    "styles": ["report.css", "console.css"],
    "scripts": ["report.js", "console.js"],
}


class Mistakes(Exception):
    """What is wrong with a form, by field."""

    def __init__(self, **by_field: str) -> None:
        self.by_field = by_field


def run_url(run_id: str) -> str:
    return f"/runs/{quote(run_id, safe='')}"


class Served:
    def source(self, folder: RunFolder, blob: Blob) -> str:
        folder.blob_path(blob).stat()
        return f"{run_url(folder.path.name)}/{blob}"


@dataclass(frozen=True)
class Offered:
    """The operator's command agents. A form can choose one, and never write one."""

    file: Path | None = None
    agents: Mapping[str, CommandAgentSettings] = field(default_factory=dict)


class ConsoleState:
    """All that outlasts a request. `only` confines it to one run."""

    def __init__(
        self,
        out: Path,
        admission: Admission,
        environ: Mapping[str, str],
        queue: JobQueue | None = None,
        only: str | None = None,
        offered: Offered | None = None,
    ) -> None:
        self.out, self.admission, self.queue, self.only = out, admission, queue, only
        self.listing = RunList(out, only)
        self.judges: dict[str, dict[str, str]] = {}
        self.offered = offered or Offered()
        self.catalogue = Catalogue(environ)
        self.pages = Pages("en", Path(__file__).parent)

    def path(self, run_id: str) -> Path:
        if not (path := self.listing.path_of(run_id)):
            raise HTTPException(404, "There is no such run here. It may have been deleted.")
        return path

    def folder(self, run_id: str) -> RunFolder:
        path = self.path(run_id)
        return _opened(path, (path / "plan.json").stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _opened(path: Path, _written: int) -> RunFolder:
    return RunFolder.open(path)


class RequestContext:
    def __init__(self, request: Request, form: FormData | None = None) -> None:
        self.request, self.query = request, request.query_params
        self.desk: ConsoleState = request.app.state.desk
        self.form = form or FormData()
        self.mistakes: dict[str, str] = {}

    def typed(self, name: str) -> str:
        value = self.form.get(name)
        return value.strip() if isinstance(value, str) else ""

    def ticked(self, name: str) -> list[str]:
        return [value for value in self.form.getlist(name) if isinstance(value, str) and value]

    @property
    def queue(self) -> JobQueue:
        assert self.desk.queue
        return self.desk.queue

    @property
    def path(self) -> Path:
        return self.desk.path(self.request.path_params["run"])

    @cached_property
    def folder(self) -> RunFolder:
        return self.desk.folder(self.request.path_params["run"])

    @cached_property
    def run(self) -> Listed:
        return self.desk.listing.look_at(self.folder.path)

    @cached_property
    def planned(self) -> PlannedEpisode:
        index = self.request.path_params["index"]
        if found := next((e for e in self.folder.plan.episodes if e.index == index), None):
            return found
        raise HTTPException(404, "That run has no such episode.")

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        usual = _FRAME | {"visit": self, "run_url": run_url}
        page = self.desk.pages.render(template, **usual | values)
        return HTMLResponse(page, status, {"Cache-Control": "no-store"})


View = Callable[[RequestContext], Response]
ActionExecutor = Callable[[RequestContext], str | None]
"""Acts on a form, and returns where to go next if that is not the same page."""


def route(path: str, view: View, /, *, posted: bool = False, **deeds: ActionExecutor) -> Route:
    """A form posts to its own page, and names its deed as `do`. Its mistakes show that page again."""

    def answer(visit: RequestContext) -> Response:
        if posted or visit.request.method != "POST":
            return view(visit)
        if (do := visit.typed("do")) not in deeds:
            raise InputError("That form is not one of this page's. Reload the page.")
        try:
            return RedirectResponse(deeds[do](visit) or quote(visit.request.scope["path"]), 303)
        except Mistakes as mistakes:
            visit.mistakes = mistakes.by_field
        except InputError as problem:
            visit.mistakes = {do: str(problem)}
        except OSError as error:
            visit.mistakes = {do: f"It could not be written: {error.strerror}."}
        return view(visit)

    async def endpoint(request: Request) -> Response:
        async with request.form(max_fields=_MAX_FIELDS) as form:
            return await run_in_threadpool(answer, RequestContext(request, form))

    return Route(path, endpoint, methods=["GET", "POST"] if deeds or posted else ["GET"])


def on_refusal(request: Request, refusal: Exception) -> Response:
    if isinstance(refusal, HTTPException):
        return RequestContext(request).page(
            "refusal.html", refusal.status_code, reason=refusal.detail
        )
    return RequestContext(request).page("refusal.html", 400, reason=str(refusal))
