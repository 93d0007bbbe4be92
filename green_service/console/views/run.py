"""A run's page, and what can be done to a run."""

import asyncio
import shutil
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from uuid import uuid4

from starlette.datastructures import FormData
from starlette.responses import Response

from green_service.console import fields, keys
from green_service.console.context import Mistakes, RequestContext, route, run_url
from green_service.console.fields import Field, Flags
from green_service.console.jobs import Job
from green_service.console.listing import MAX_NOTE, NOTE
from green_service.console.views.live import in_flight
from green_service.reports.figures import Figures
from green_service.runs.judging import Selection, select
from green_service.runs.live import ask_to_stop
from green_service.runs.reruns import choose_episodes
from green_service.store.files import write_atomically
from green_service.store.results import build_result
from webassay.errors import InputError
from webassay.locks import is_locked


def _limits(visit: RequestContext) -> list[Field]:
    """Those that the run has. An empty field keeps one as it is."""
    had = {field: getattr(visit.folder.plan.config, field.name) for field in fields.SPENDING}
    return [replace(field, hint=str(limit)) for field, limit in had.items() if limit]


def _addresses(visit: RequestContext) -> dict[str, str]:
    return keys.stored_addresses(visit.folder.plan, visit.queue.environ)


def _keys(visit: RequestContext) -> list[Field]:
    """The secrets that playing on may need, each labelled with the address that it would go to."""
    addresses = _addresses(visit)
    token = replace(fields.AGENT_TOKEN, label="The agent's token")
    return [
        replace(field, label=f"{field.label} for {keys.shown(addresses[field.variable])}")
        for field in (token, *fields.MODEL, *fields.JUDGE)
        if field.variable in addresses
    ]


def _missing_keys(visit: RequestContext, stored: Mapping[str, str]) -> dict[str, str]:
    """Returns, by variable, why a key must be typed for an address from the run's folder."""
    missing = {}
    for variable, address in stored.items():
        refusal = keys.refusal(variable, address, visit.queue.environ)
        if refusal and not visit.queue.has_key(visit.run.id, variable, address):
            missing[variable] = refusal
    return missing


def _require_keys(visit: RequestContext, flags: Flags) -> None:
    """Refuses a job that would send the console's own key to an address that it is not for."""
    for variable, refusal in _missing_keys(visit, flags.addresses).items():
        if variable not in flags.secrets:
            raise InputError(refusal)


def _state(visit: RequestContext) -> dict[str, Any]:
    run, judging = visit.run, visit.folder.judging_status()
    outcomes = run.progress and run.progress.outcomes
    return {
        "run": run,
        "judging": judging,
        "jobs": [job for job in visit.queue.jobs if job.run_id == run.id],
        "limits": _limits(visit),
        "keys": _keys(visit),
        "needs_keys": bool(_missing_keys(visit, _addresses(visit))),
        "flying": in_flight(visit.folder, run),
        # The findings are built again only when this changes.
        "version": hash(str([run.state, outcomes, run.progress and run.progress.playing, judging])),
    }


def _findings(visit: RequestContext) -> dict[str, Any]:
    folder = visit.folder
    result = build_result(folder, folder.current_status())
    return {
        "plan": folder.plan,
        "result": result,
        "figures": Figures(folder.plan, result),
        "missing": {},
        "playing": visit.run.progress.playing
        if visit.run.is_playing and visit.run.progress
        else [],
        "link": f"{run_url(folder.path.name)}/episodes/{{}}",
    }


def offer_last_judge(visit: RequestContext) -> None:
    """Fills the judge's fields as they were last typed for this run."""
    if visit.typed("do") != "judge":
        typed = visit.desk.judges.get(visit.run.id, {})
        visit.form = FormData([*visit.form.multi_items(), *typed.items()])


def run_page(visit: RequestContext) -> Response:
    offer_last_judge(visit)
    return visit.page("run.html", fields=fields, **_state(visit), **_findings(visit))


def _enqueue(visit: RequestContext, title: str, flags: Flags) -> str:
    if flags.mistakes:
        raise Mistakes(**flags.mistakes)
    job = Job(
        title=title, run_id=visit.run.id, arguments=flags.arguments, addresses=flags.addresses
    )
    visit.queue.add(job, flags.secrets)
    return run_url(visit.run.id)


def _command(visit: RequestContext, name: str, tasks: list[str]) -> Flags:
    flags = Flags(visit, name, str(visit.folder.path))
    if name != "judge" and (file := visit.desk.offered.file):
        flags.add("config", str(file))
    for task in tasks:
        flags.add("task", task.replace(",", "?"))  # The flag takes a comma list, and globs.
    return flags


def stop(visit: RequestContext) -> None:
    if ours := visit.queue.due_for(visit.run.id):
        for job in ours:
            visit.queue.drop(job.id)
    elif visit.run.is_playing and not asyncio.run(ask_to_stop(visit.folder.path)):
        raise InputError("Its process cannot be reached from here. Stop it where it was started.")


def resume(visit: RequestContext) -> str:
    flags = _command(visit, "resume", [])
    flags.take([*fields.SPENDING, *_keys(visit)])
    flags.addresses = _addresses(visit)
    _require_keys(visit, flags)
    return _enqueue(visit, "Resume", flags)


def rerun(visit: RequestContext) -> str:
    tasks = visit.ticked("rerun_tasks")
    only_errors = bool(visit.typed("only_errors"))
    if not (tasks or only_errors):
        raise Mistakes(rerun_tasks="Tick the tasks to play again.")
    if not choose_episodes(visit.folder, tasks, only_errors=only_errors):
        raise Mistakes(rerun_tasks="None of those episodes ended in an error.")
    flags = _command(visit, "rerun", tasks)
    flags.arguments += ["--errors"] * only_errors
    flags.take(_keys(visit))
    flags.addresses = _addresses(visit)
    _require_keys(visit, flags)
    return _enqueue(visit, "Play again", flags)


def judge(visit: RequestContext) -> str:
    tasks, again = visit.ticked("judge_tasks"), visit.typed("again")
    rubrics = [id.strip() for ids in visit.ticked("rubrics") for id in ids.split(",") if id.strip()]
    selection = Selection(
        again="all" if again == "all" else "errors" if again == "errors" else None,
        tasks=tasks,
        rubrics=rubrics,
        all_tasks=bool(visit.typed("all_tasks")),
    )
    if not select(visit.folder, selection):
        raise InputError("That leaves nothing to judge. Choose everything, or a second opinion.")
    flags = _command(visit, "judge", tasks)
    flags.arguments += [f"--rejudge-{selection.again}"] if selection.again else []
    flags.arguments += ["--all-tasks"] * selection.all_tasks
    if rubrics:
        flags.add("rubrics", ",".join(rubrics))
    flags.take(fields.JUDGE)
    if typed_address := visit.typed("judge_base_url"):
        flags.addresses = {keys.JUDGE: typed_address}
    else:
        flags.addresses = {keys.JUDGE: keys.judge_address(visit.folder.plan, visit.queue.environ)}
        _require_keys(visit, flags)
    visit.desk.judges[visit.run.id] = flags.settings
    return _enqueue(visit, "Judge", flags)


def note(visit: RequestContext) -> None:
    if len(text := visit.typed("note").replace("\r\n", "\n")) > MAX_NOTE:
        raise InputError(f"The note has {len(text)} characters, and the limit is {MAX_NOTE}.")
    write_atomically(visit.folder.path / NOTE, text.encode(errors="replace"))


def confirm_deletion(visit: RequestContext) -> Response:
    return visit.page("delete.html", run=visit.desk.listing.look_at(visit.path))


def delete(visit: RequestContext) -> str:
    path = visit.path
    if visit.queue.due_for(path.name) or is_locked(path / ".lock"):
        raise InputError("This run is playing, being judged or queued. Stop it first.")
    # Out of the list at once, however long the rest takes.
    shutil.rmtree(path.rename(visit.queue.home / f"deleted-{uuid4().hex}"))
    for job in visit.queue.jobs:
        if job.run_id == path.name:
            visit.queue.drop(job.id)
    return "/"


ROUTES = [
    route("/runs/{run}", run_page, stop=stop, resume=resume, rerun=rerun, judge=judge, note=note),
    route(
        "/runs/{run}/state", lambda visit: visit.page("state.html", fields=fields, **_state(visit))
    ),
    route("/runs/{run}/findings", lambda visit: visit.page("findings.html", **_findings(visit))),
    route("/runs/{run}/delete", confirm_deletion, delete=delete),
]
