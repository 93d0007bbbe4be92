"""The new-run page."""

import shlex
from contextlib import suppress
from fnmatch import fnmatchcase

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from green_service.agents.remote import RemoteAgent
from green_service.agents.transport import AgentAccess
from green_service.console import fields, uploads
from green_service.console.context import Mistakes, RequestContext, route
from green_service.console.drafts import ADDRESS, Draft, like
from green_service.console.jobs import Job
from green_service.records.config import Config
from green_service.records.task import Task
from green_service.runs.planning import new_run_id
from webassay.errors import InputError

_SHOWN = 40


def _suites(visit: RequestContext) -> dict[str, list[Task]]:
    """Those that can be listed here."""
    catalogue, found = visit.desk.catalogue, {}
    for suite in catalogue.suites:
        with suppress(InputError):
            found[suite] = catalogue.choose(Config(tasks=[suite]))
    return found


def new(visit: RequestContext) -> Response:
    if visit.request.method == "GET":
        typed = [("agent", "baseline")]
        if run_id := visit.query.get("like"):
            typed = like(visit.desk.folder(run_id), visit.desk.catalogue)
        for job in visit.queue.jobs:
            if job.id == visit.query.get("job"):
                typed = [*job.form, ("replaces", job.id)]
        visit.form = FormData([*typed])
    had_secrets = any(job.secrets for job in visit.queue.jobs if job.id == visit.typed("replaces"))
    return visit.page("new.html", suites=_suites(visit), fields=fields, had_secrets=had_secrets)


def queue_run(visit: RequestContext) -> str:
    uploads.receive(visit)
    if (draft := Draft(visit)).mistakes:
        raise Mistakes(**draft.mistakes)
    hidden = {*fields.SECRET_NAMES, "replaces"}
    typed = [(n, v) for n in visit.form if n not in hidden for v in visit.ticked(n)]
    job = Job(title=draft.title, run_id=new_run_id(), arguments=draft.arguments, form=typed)
    job.addresses = draft.addresses
    visit.queue.add(job, draft.secrets, visit.typed("replaces"))
    return "/queue"


def search(visit: RequestContext) -> Response:
    query = visit.query.get("q", "").strip()[:200]
    words, tasks = query.lower().split(), [t for some in _suites(visit).values() for t in some]
    if is_glob := "*" in query:
        found = [task for task in tasks if fnmatchcase(task.name, query)]
    else:
        texts = (" ".join([task.name, task.goal or "", *task.tags]).lower() for task in tasks)
        found = [t for t, text in zip(tasks, texts, strict=True) if all(w in text for w in words)]
    return visit.page(
        "found.html", query=query, is_glob=is_glob, tasks=found[:_SHOWN], count=len(found)
    )


def preview(visit: RequestContext) -> Response:
    draft = Draft(visit)
    command = shlex.join(["webassay", *draft.arguments])
    hidden = "".join(f"{variable}=... " for variable in draft.secrets)
    return JSONResponse({"command": hidden + command, "episodes": draft.episodes})


async def check_agent(request: Request) -> Response:
    async with request.form(max_files=0) as form:
        visit = RequestContext(request, form)
    try:
        access = AgentAccess(visit.typed("agent_token") or None)
        agent = await RemoteAgent.connect(visit.typed(ADDRESS), access)
    except InputError as problem:
        return JSONResponse({"ok": False, "said": str(problem)})
    version = agent.card.supported_interfaces[0].protocol_version
    return JSONResponse(
        {"ok": True, "said": f"Reached {agent.record.profile.name}, A2A {version}."}
    )


ROUTES = [
    route("/new", new, queue=queue_run),
    route("/new/tasks", search),
    route("/new/preview", preview, posted=True),
    Route("/new/agent", check_agent, methods=["POST"]),
]
