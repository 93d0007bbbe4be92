"""A run's page, and what can be done to a run."""

import asyncio
import shutil
from typing import Any
from uuid import uuid4

from starlette.responses import JSONResponse, Response

from green_service.console import run_forms
from green_service.console.context import FormError, RequestContext, route, run_url
from green_service.console.job_request import JobRequest
from green_service.console.listing import MAX_NOTE, NOTE
from green_service.console.remembered import RememberedFields
from green_service.console.views.live import running_episodes
from green_service.console.wording import in_console_words
from green_service.records.plan import RunState
from green_service.reports.figures import Figures
from green_service.runs.live import ask_to_stop
from green_service.store.explanation import explain
from green_service.store.files import write_atomically
from green_service.store.results import build_result
from webassay.errors import InputError
from webassay.locks import is_locked


def _state(context: RequestContext) -> dict[str, Any]:
    """Returns the values for the top of the page, which refreshes itself."""
    run_forms.fill_in_remembered(context)
    run = context.run
    judging = context.folder.judging_status()
    outcomes = run.progress.outcomes if run.progress else None
    is_busy = run.is_playing or bool(context.queue.pending_for(run.id))
    can_resume = not is_busy and run.state != RunState.FINISHED
    to_resume = 0
    to_rerun = run.progress.errors if run.progress else 0
    if can_resume:
        to_resume = run_forms.episodes_to_play(context, JobRequest(action="resume"))
    if can_resume and to_rerun:
        to_rerun = run_forms.episodes_to_play(context, JobRequest(action="rerun", only_errors=True))
    return {
        "run": run,
        "judging": judging,
        "jobs": [job for job in context.queue.jobs if job.run_id == run.id],
        "is_busy": is_busy,
        "can_resume": can_resume,
        "to_resume": to_resume,
        "to_rerun": to_rerun,
        "limit_fields": run_forms.limit_fields(context),
        "connection_fields": run_forms.connection_fields(context),
        "running_episodes": running_episodes(context.folder, run),
        # The findings are built again only when this changes.
        "version": hash(str([run.state, outcomes, run.playing, judging])),
    }


def _findings(context: RequestContext) -> dict[str, Any]:
    """Returns the values for the run's report, which takes longer to build."""
    folder = context.folder
    result = build_result(folder)
    result.reason = in_console_words(result.reason)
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


def run_page(context: RequestContext) -> Response:
    """Shows a run's state, its forms and its report."""
    values = _state(context) | _findings(context)
    return context.page("run.html", judge_fields=run_forms.judge_fields(context), **values)


def reach(context: RequestContext) -> Response:
    """Answers with how many episodes the posted form would touch, for its button to say."""
    try:
        return JSONResponse({"reach": run_forms.describe_reach(context)})
    except (InputError, FormError):  # Sending the form shows what is wrong with it.
        return JSONResponse({"reach": "0 episodes"})


def stop(context: RequestContext) -> None:
    """Drops the run's jobs, or asks the process that plays it elsewhere to stop."""
    if jobs := context.queue.pending_for(context.run.id):
        for job in jobs:
            context.queue.drop(job.id)
    elif context.run.is_playing and not asyncio.run(ask_to_stop(context.folder.path)):
        raise InputError("Its process cannot be reached from here. Stop it where it was started.")


def note(context: RequestContext) -> None:
    """Stores the user's note on the run."""
    text = context.value("note")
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
    RememberedFields(context.console.out, path.name).forget()
    return "/"


ROUTES = [
    route(
        "/runs/{run}",
        run_page,
        stop=stop,
        resume=run_forms.resume,
        rerun=run_forms.rerun,
        judge=run_forms.judge,
        note=note,
    ),
    route("/runs/{run}/reach", reach, takes_posts=True),
    route("/runs/{run}/state", lambda context: context.page("run_state.html", **_state(context))),
    route(
        "/runs/{run}/findings", lambda context: context.page("findings.html", **_findings(context))
    ),
    route("/runs/{run}/delete", confirm_deletion, delete=delete),
]
