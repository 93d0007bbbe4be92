"""The new-run page."""

from contextlib import suppress
from fnmatch import fnmatchcase

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from green_service.agents.remote import RemoteAgent
from green_service.agents.transport import AgentAccess
from green_service.console import fields, uploads
from green_service.console.context import RequestContext, route
from green_service.console.new_run import ADDRESS, NewRunForm, form_like
from green_service.records.config import Config
from green_service.records.task import Task
from green_service.runs.planning import new_run_id
from green_service.tasks.search import with_words
from webassay.errors import InputError

_MAX_MATCHES = 40


def _suites(context: RequestContext) -> dict[str, list[Task]]:
    catalogue = context.console.catalogue
    found = {}
    for suite in catalogue.suites:
        with suppress(InputError):  # A suite that is not installed or set up is not offered.
            found[suite] = catalogue.choose(Config(tasks=[suite]))
    return found


def new_run_page(context: RequestContext) -> Response:
    """Shows the form: empty, as it was posted, or filled in from a job or an earlier run."""
    jobs = {job.id: job for job in context.queue.jobs}
    if context.request.method == "GET":
        values = [("agent", "baseline")]
        if job := jobs.get(context.query.get("job", "")):
            values = [*job.form, ("replaces", job.id)]
        elif run_id := context.query.get("like"):
            values = form_like(context.console.run_folder(run_id), context.console.catalogue)
        context.form = FormData([*values])
    edited = jobs.get(context.value("replaces"))
    return context.page(
        "new.html",
        suites=_suites(context),
        fields=fields,
        had_secrets=bool(edited and edited.secrets),
        uses_more=any(context.value(field.name) for field in fields.MORE),
    )


def queue_run(context: RequestContext) -> str:
    """Queues the run that the form describes."""
    uploads.receive(context)
    form = NewRunForm(context)
    not_stored = {"replaces", *(field.name for field in fields.SECRETS)}
    names = [name for name in context.form if name not in not_stored]
    values = [(name, value) for name in names for value in context.values(name)]
    form.queue(form.title, new_run_id(), values, context.value("replaces"))
    return "/queue"


def search(context: RequestContext) -> Response:
    """Lists the tasks that match a glob, or that have all the words of a query."""
    query = context.query.get("q", "").strip()[:200]
    tasks = [task for suite in _suites(context).values() for task in suite]
    is_glob = "*" in query
    found = (
        [t for t in tasks if fnmatchcase(t.name, query)] if is_glob else with_words(tasks, query)
    )
    shown = found[:_MAX_MATCHES]
    return context.page(
        "task_matches.html", query=query, is_glob=is_glob, tasks=shown, count=len(found)
    )


def preview(context: RequestContext) -> Response:
    """Answers with the command that the form stands for, and its number of episodes."""
    form = NewRunForm(context)
    variables = "".join(f"{variable}=... " for variable in form.secrets)
    command = variables + form.request.command(context.console.out)
    return JSONResponse({"command": command, "episodes": form.episodes})


async def check_agent(request: Request) -> Response:
    """Fetches the card of the agent at the form's address, and says how that went."""
    async with request.form(max_files=0) as form:
        context = RequestContext(request, form)
    try:
        access = AgentAccess(context.value("agent_token") or None)
        agent = await RemoteAgent.connect(context.value(ADDRESS), access)
    except InputError as problem:
        return JSONResponse({"ok": False, "message": str(problem)})
    version = agent.card.supported_interfaces[0].protocol_version
    return JSONResponse(
        {"ok": True, "message": f"Reached {agent.record.profile.name}, A2A {version}."}
    )


ROUTES = [
    route("/new", new_run_page, queue=queue_run),
    route("/new/tasks", search),
    route("/new/preview", preview, takes_posts=True),
    Route("/new/agent", check_agent, methods=["POST"]),
]
