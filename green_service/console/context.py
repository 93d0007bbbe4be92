"""The state that the views share, the context of one request, and the routing of forms."""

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

from green_service.console.guard import AccessRules
from green_service.console.jobs import JobQueue
from green_service.console.listing import RunList, RunSummary
from green_service.console.wording import in_console_words
from green_service.records.agent_settings import CommandAgentSettings
from green_service.records.plan import PlannedEpisode
from green_service.reports.pages import Pages
from green_service.store.folder import RunFolder
from green_service.tasks.catalogue import Catalogue
from webassay.errors import InputError

_MAX_FIELDS = 25_000
_LAYOUT = {
    "layout": "console.html",
    "assets": "/static/",
    "styles": ["report.css", "console.css"],
    "scripts": ["report.js", "console.js"],
}


class FormError(Exception):
    """A form cannot be acted on. Its page is shown again, with each mistake beside its field."""

    def __init__(self, mistakes: dict[str, str]) -> None:
        self.mistakes = mistakes


def run_url(run_id: str) -> str:
    """Returns the address of a run's page."""
    return f"/runs/{quote(run_id, safe='')}"


@dataclass(frozen=True)
class CommandAgents:
    """The operator's command agents. A form can choose one, and never write one."""

    file: Path | None = None
    by_name: Mapping[str, CommandAgentSettings] = field(default_factory=dict)


class ConsoleState:
    """Holds everything that outlasts a request.

    The live view of a single run has no queue, and names its run as `only_run`.
    """

    def __init__(
        self,
        out: Path,
        access: AccessRules,
        environ: Mapping[str, str],
        queue: JobQueue | None = None,
        only_run: str | None = None,
        command_agents: CommandAgents | None = None,
    ) -> None:
        self.out = out
        self.access = access
        self.queue = queue
        self.only_run = only_run
        self.command_agents = command_agents or CommandAgents()
        self.listing = RunList(out, only_run)
        self.catalogue = Catalogue(environ)
        self.pages = Pages("en", Path(__file__).parent)

    def run_path(self, run_id: str) -> Path:
        """Returns the path of a run's folder, or answers with 404."""
        path = self.listing.path_of(run_id)
        if not path:
            raise HTTPException(404, "There is no such run here. It may have been deleted.")
        return path

    def run_folder(self, run_id: str) -> RunFolder:
        """Returns a run's opened folder. It is cached and shared, so it must not be changed."""
        path = self.run_path(run_id)
        return _open_cached(path, (path / "plan.json").stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _open_cached(path: Path, _plan_written: int) -> RunFolder:
    return RunFolder.open(path)


class RequestContext:
    """What a view is given: the request, its form, and the run and episode that its address names."""

    def __init__(self, request: Request, form: FormData | None = None) -> None:
        self.request = request
        self.query = request.query_params
        self.console: ConsoleState = request.app.state.console
        self.form = form or FormData()
        self.mistakes: dict[str, str] = {}
        """What the page shows as wrong, by the name of a field or of the form's action."""

    def value(self, name: str) -> str:
        """Returns the text in a field of the form, or an empty one."""
        value = self.form.get(name)
        # A browser sends each line break of a text area as CR LF.
        return value.replace("\r\n", "\n").strip() if isinstance(value, str) else ""

    def values(self, name: str) -> list[str]:
        """Returns the values of all the fields with this name, such as ticked checkboxes."""
        return [value for value in self.form.getlist(name) if isinstance(value, str) and value]

    def set_values(self, values: Mapping[str, str]) -> None:
        """Puts these texts in the form, in place of what its fields of those names hold."""
        others = [item for item in self.form.multi_items() if item[0] not in values]
        self.form = FormData([*others, *values.items()])

    @property
    def action(self) -> str:
        """What the pressed button asks for."""
        return self.value("do")

    @property
    def queue(self) -> JobQueue:
        assert self.console.queue
        return self.console.queue

    @property
    def run_path(self) -> Path:
        return self.console.run_path(self.request.path_params["run"])

    @cached_property
    def folder(self) -> RunFolder:
        return self.console.run_folder(self.request.path_params["run"])

    @cached_property
    def run(self) -> RunSummary:
        return self.console.listing.inspect(self.folder.path)

    @cached_property
    def planned(self) -> PlannedEpisode:
        index = self.request.path_params["index"]
        for planned in self.folder.plan.episodes:
            if planned.index == index:
                return planned
        raise HTTPException(404, "That run has no such episode.")

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        """Renders a template in the console's layout."""
        usual = _LAYOUT | {"context": self, "run_url": run_url, "reworded": in_console_words}
        page = self.console.pages.render(template, **usual | values)
        return HTMLResponse(page, status, {"Cache-Control": "no-store"})


View = Callable[[RequestContext], Response]
FormAction = Callable[[RequestContext], str | None]
"""Acts on a form, and returns where to go next if that is not the same page."""


def route(path: str, view: View, /, *, takes_posts: bool = False, **actions: FormAction) -> Route:
    """Returns the route of a page and of its forms.

    A form posts to its own page, and its button names one of the `actions`. If the action is
    refused, the page is shown again with the mistakes. With `takes_posts`, the view itself answers.
    """

    def answer(context: RequestContext) -> Response:
        if takes_posts or context.request.method != "POST":
            return view(context)
        action = context.action
        if action not in actions:
            raise InputError("That form is not one of this page's. Reload the page.")
        try:
            next_page = actions[action](context) or quote(context.request.scope["path"])
            return RedirectResponse(next_page, 303)
        except FormError as error:
            context.mistakes = error.mistakes
        except InputError as problem:
            context.mistakes = {action: str(problem)}
        except OSError as error:
            context.mistakes = {action: f"It could not be written: {error.strerror}."}
        return view(context)

    async def endpoint(request: Request) -> Response:
        async with request.form(max_fields=_MAX_FIELDS) as form:
            return await run_in_threadpool(answer, RequestContext(request, form))

    return Route(path, endpoint, methods=["GET", "POST"] if actions or takes_posts else ["GET"])


def refusal_page(request: Request, refusal: Exception) -> Response:
    """Shows why a page cannot be served."""
    context = RequestContext(request)
    if isinstance(refusal, HTTPException):
        return context.page("refusal.html", refusal.status_code, reason=refusal.detail)
    return context.page("refusal.html", 400, reason=str(refusal))
