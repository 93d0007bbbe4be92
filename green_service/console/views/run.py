"""A run's page, and what can be done to a run."""

import asyncio
import shutil
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal
from uuid import uuid4

from starlette.datastructures import FormData
from starlette.responses import Response

from green_service.console import fields, keys
from green_service.console.context import FormError, RequestContext, route, run_url
from green_service.console.fields import FormField
from green_service.console.forms import JobForm
from green_service.console.job_request import JobRequest
from green_service.console.listing import MAX_NOTE, NOTE
from green_service.console.views.live import running_episodes
from green_service.reports.figures import Figures
from green_service.runs.judging import Selection, select
from green_service.runs.live import ask_to_stop
from green_service.runs.reruns import choose_episodes
from green_service.store.explanation import explain
from green_service.store.files import write_atomically
from green_service.store.results import build_result
from webassay.errors import InputError
from webassay.locks import is_locked
from webassay.settings import comma_list

_AGAIN: dict[str, Literal["errors", "all"]] = {"errors": "errors", "all": "all"}


def _limit_fields(context: RequestContext) -> list[FormField]:
    """Returns a field for each spending limit that the run has. Left empty, it keeps the limit."""
    limits = dict(context.folder.plan.config)
    return [replace(f, hint=str(limits[f.name])) for f in fields.SPENDING if limits[f.name]]


def _addresses(context: RequestContext) -> dict[str, str]:
    return keys.stored_addresses(context.folder.plan, context.queue.environ)


def _key_fields(context: RequestContext) -> list[FormField]:
    """Returns a field for each key that a resume may need, labelled with where it would go."""
    addresses = _addresses(context)
    found = []
    for field in fields.SECRETS:
        if field.variable in addresses:
            label = "The agent's token" if field is fields.AGENT_TOKEN else field.label
            address = keys.displayed(addresses[field.variable])
            found.append(replace(field, label=f"{label} for {address}", help=""))
    return found


def _missing_keys(context: RequestContext, stored: Mapping[str, str]) -> dict[str, str]:
    """Returns, by variable, why a key must be typed for an address from the run's folder."""
    missing = {}
    for variable, address in stored.items():
        key = keys.key_for(variable, keys.stored_api(context.folder.plan))
        refusal = keys.refusal(key, address, context.queue.environ)
        if refusal and not context.queue.has_key(context.run.id, variable, address):
            missing[variable] = refusal
    return missing


def _require_keys(context: RequestContext, form: JobForm) -> None:
    """Refuses a job that would send the console's own key to an address that it is not for."""
    for variable, refusal in _missing_keys(context, form.addresses).items():
        if variable not in form.secrets:
            raise InputError(refusal)


def _state(context: RequestContext) -> dict[str, Any]:
    """Returns the values for the top of the page, which refreshes itself."""
    run = context.run
    judging = context.folder.judging_status()
    outcomes = run.progress.outcomes if run.progress else None
    return {
        "run": run,
        "judging": judging,
        "jobs": [job for job in context.queue.jobs if job.run_id == run.id],
        "limit_fields": _limit_fields(context),
        "key_fields": _key_fields(context),
        "needs_keys": bool(_missing_keys(context, _addresses(context))),
        "running_episodes": running_episodes(context.folder, run),
        # The findings are built again only when this changes.
        "version": hash(str([run.state, outcomes, run.playing, judging])),
    }


def _findings(context: RequestContext) -> dict[str, Any]:
    """Returns the values for the run's report, which takes longer to build."""
    folder = context.folder
    result = build_result(folder)
    return {
        "plan": folder.plan,
        "result": result,
        "figures": Figures(folder.plan, result),
        "explanation": explain(folder, result),
        "calibration": folder.calibration(),
        "missing": {},
        "playing": context.run.playing,
        "link": f"{run_url(folder.path.name)}/episodes/{{}}",
    }


def prepare_judge_form(context: RequestContext) -> list[FormField]:
    """Returns the judge's fields, and fills them in as they were last typed for this run."""
    if context.action != "judge":
        last = context.console.last_judge.get(context.run.id, {})
        context.form = FormData([*context.form.multi_items(), *last.items()])
    return fields.judge_fields(context.folder.plan, context.queue.environ)


def run_page(context: RequestContext) -> Response:
    """Shows a run's state, its forms and its report."""
    judge_fields = prepare_judge_form(context)
    values = _state(context) | _findings(context)
    return context.page("run.html", judge_fields=judge_fields, **values)


def stop(context: RequestContext) -> None:
    """Drops the run's jobs, or asks the process that plays it elsewhere to stop."""
    if jobs := context.queue.pending_for(context.run.id):
        for job in jobs:
            context.queue.drop(job.id)
    elif context.run.is_playing and not asyncio.run(ask_to_stop(context.folder.path)):
        raise InputError("Its process cannot be reached from here. Stop it where it was started.")


def resume(context: RequestContext) -> str:
    """Queues the rest of the run, with any new limits."""
    form = JobForm(context, JobRequest(action="resume"))
    form.read(fields.SPENDING)
    return _queue_playing(context, form, "Resume")


def rerun(context: RequestContext) -> str:
    """Queues the ticked tasks, or the errors, to be played again."""
    tasks = context.values("rerun_tasks")
    only_errors = bool(context.value("only_errors"))
    if not (tasks or only_errors):
        raise FormError({"rerun_tasks": "Tick the tasks to play again."})
    if not choose_episodes(context.folder, tasks, only_errors=only_errors):
        raise FormError({"rerun_tasks": "None of those episodes ended in an error."})
    form = JobForm(context, JobRequest(action="rerun", tasks=tasks, only_errors=only_errors))
    return _queue_playing(context, form, "Play again")


def _queue_playing(context: RequestContext, form: JobForm, title: str) -> str:
    """Queues a job that plays with the run's own agent and judge, at their recorded addresses."""
    form.request.agents_file = context.console.command_agents.file
    form.read(_key_fields(context))
    form.addresses = _addresses(context)
    _require_keys(context, form)
    form.queue(title, context.run.id)
    return run_url(context.run.id)


def judge(context: RequestContext) -> str:
    """Queues the judging of the run, or of some of its tasks or rubrics."""
    request = JobRequest(
        action="judge",
        tasks=context.values("judge_tasks"),
        again=_AGAIN.get(context.value("again")),
        rubrics=comma_list(context.values("rubrics")),
        all_tasks=bool(context.value("all_tasks")),
    )
    selection = Selection(
        request.again, request.tasks, rubrics=request.rubrics, all_tasks=request.all_tasks
    )
    if not select(context.folder, selection):
        raise InputError("That leaves nothing to judge. Choose everything, or a second opinion.")
    form = JobForm(context, request)
    form.read(fields.JUDGE)
    if typed_address := context.value("judge_base_url"):
        form.addresses[keys.JUDGE] = typed_address
    else:
        form.addresses[keys.JUDGE] = keys.judge_address(context.folder.plan, context.queue.environ)
        _require_keys(context, form)
    form.queue("Judge", context.run.id)
    typed = {name: context.value(name) for name in request.settings}
    context.console.last_judge[context.run.id] = typed
    return run_url(context.run.id)


def note(context: RequestContext) -> None:
    """Stores the user's note on the run."""
    text = context.value("note").replace("\r\n", "\n")
    if len(text) > MAX_NOTE:
        raise InputError(f"The note has {len(text)} characters, and the limit is {MAX_NOTE}.")
    write_atomically(context.folder.path / NOTE, text.encode(errors="replace"))


def confirm_deletion(context: RequestContext) -> Response:
    """Asks whether the run should really be deleted."""
    return context.page("delete.html", run=context.console.listing.inspect(context.run_path))


def delete(context: RequestContext) -> str:
    """Deletes the run's folder and its failed jobs."""
    path = context.run_path
    if context.queue.pending_for(path.name) or is_locked(path / ".lock"):
        raise InputError("This run is playing, being judged or queued. Stop it first.")
    # Renaming takes it out of the list at once, however long the removal takes.
    shutil.rmtree(path.rename(context.queue.home / f"deleted-{uuid4().hex}"))
    for job in context.queue.jobs:
        if job.run_id == path.name:
            context.queue.drop(job.id)
    return "/"


ROUTES = [
    route("/runs/{run}", run_page, stop=stop, resume=resume, rerun=rerun, judge=judge, note=note),
    route("/runs/{run}/state", lambda context: context.page("run_state.html", **_state(context))),
    route(
        "/runs/{run}/findings", lambda context: context.page("findings.html", **_findings(context))
    ),
    route("/runs/{run}/delete", confirm_deletion, delete=delete),
]
