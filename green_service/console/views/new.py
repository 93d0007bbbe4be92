"""The new-run page."""

from contextlib import suppress
from fnmatch import fnmatchcase

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from green_service.agents.remote import RemoteAgent
from green_service.agents.transport import AgentAccess
from green_service.console import fields, keys, uploads
from green_service.console.context import FormError, RequestContext, route
from green_service.console.like import FormLike
from green_service.console.new_run import ADDRESS, NewRunForm, earlier_plan, is_copied
from green_service.console.wording import in_console_words
from green_service.records.config import Config
from green_service.records.task import Task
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
    notices = _fill_in(context) if context.request.method == "GET" else []
    edited = context.queue.editable(context.value("replaces"))
    if context.value("replaces") and not edited:
        context.set_values({"replaces": ""})
        notices.append(
            "The job that you were editing has started, finished or been removed. This form now "
            "queues a new run."
        )
    if edited and edited.secrets:
        notices.append("This job had a key or a token typed for it. Type it again.")
    elif context.value("had_secrets"):
        notices.append("A key or a token is not kept when you leave this page. Type it again.")
    return context.page(
        "new.html",
        scripts=["report.js", "console.js", "new_run.js"],
        suites=_suites(context),
        fields=fields,
        notices=notices,
        upload=uploads.last_upload(context),
        earlier=earlier_plan(context, context.value("tasks_from")),
        uses_more=any(context.value(field.name) for field in fields.MORE),
    )


def _fill_in(context: RequestContext) -> list[str]:
    """Gives the form the values that its address asks for, and returns what could not be copied."""
    values = [("agent", "baseline")]
    notices = []
    if job_id := context.query.get("job"):
        job = next((job for job in context.queue.jobs if job.id == job_id), None)
        values = [*(job.form if job else values), ("replaces", job_id)]
    elif run_id := context.query.get("like"):
        like = FormLike(context.console.run_folder(run_id), context.console)
        values, notices = like.values, like.notices
    context.form = FormData([*values])
    return notices


def queue_run(context: RequestContext) -> str:
    """Queues the run that the form describes."""
    uploads.receive(context)
    NewRunForm(context).queue_runs()
    return "/queue"


def upload(context: RequestContext) -> Response:
    """Stores files as soon as they are chosen, and answers with the list of what is uploaded."""
    try:
        uploads.receive(context)
        context.mistakes = {k: v for k, v in NewRunForm(context).mistakes.items() if k == "file"}
    except FormError as error:
        context.mistakes = error.mistakes
    except OSError as error:
        context.mistakes = {"file": f"It could not be written: {error.strerror}."}
    return context.page("uploaded.html", upload=uploads.last_upload(context))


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
    commands = [variables + request.command(context.console.out) for request in form.requests()]
    episodes = form.episodes * len(commands)
    return JSONResponse(
        {"command": "\n".join(commands), "episodes": episodes, "notices": form.notices}
    )


async def check_agent(request: Request) -> Response:
    """Fetches the card of the agent at the form's address, tries the token, and says how that went."""
    async with request.form(max_files=0) as form:
        context = RequestContext(request, form)
    said = []
    try:
        access = AgentAccess(_token_to_try(context) or None)
        agent = await RemoteAgent.connect(context.value(ADDRESS), access)
        version = agent.card.supported_interfaces[0].protocol_version
        said.append(f"Reached {agent.record.profile.name}, A2A {version}.")
        await agent.check_token()
    except InputError as problem:
        said.append(in_console_words(str(problem)))
        return JSONResponse({"ok": False, "message": " ".join(said)})
    return JSONResponse({"ok": True, "message": " ".join(said)})


def _token_to_try(context: RequestContext) -> str:
    """Returns the token that the run would send: the typed one, or else the console's own."""
    if typed := context.value("agent_token"):
        return typed
    address, environ = context.value(ADDRESS), context.queue.environ
    token = keys.KEYS[keys.AGENT]
    if is_copied(context, address) and not token.may_go_to(address, environ):
        return ""
    return token.value(keys.job_environment(environ, {"agent": address}, {keys.AGENT: address}, {}))


ROUTES = [
    route("/new", new_run_page, queue=queue_run),
    route("/new/restore", new_run_page, takes_posts=True),
    route("/new/tasks", search),
    route("/new/upload", upload, takes_posts=True),
    route("/new/preview", preview, takes_posts=True),
    Route("/new/agent", check_agent, methods=["POST"]),
]
