"""The forms that act on a stored run: resume, play again and judge."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from green_service.agents.transport import AgentAccess, check_agent_url
from green_service.console import fields, keys
from green_service.console.context import FormError, RequestContext, run_url
from green_service.console.fields import FormField
from green_service.console.forms import JobForm
from green_service.console.job_request import JobRequest
from green_service.console.remembered import RememberedFields
from green_service.records.plan import PlannedEpisode
from green_service.runs.calibration import calibration_jobs
from green_service.runs.judge_choice import last_judgement
from green_service.runs.judging import JudgeJob, Selection, select
from green_service.runs.reruns import choose_episodes
from webassay.errors import InputError
from webassay.settings import comma_list
from webassay.text import counted

_AGAIN: dict[str, Literal["errors", "all"]] = {"errors": "errors", "all": "all"}


def fill_in_remembered(context: RequestContext) -> None:
    """Gives each field that the request lacks the text that was last typed in it for this run."""
    remembered = _remembered(context).read()
    context.set_values({k: text for k, text in remembered.items() if k not in context.form})


def judge_fields(context: RequestContext) -> list[FormField]:
    """Returns the judge's fields. If no model was typed, the form names the one that judged last."""
    folder = context.folder
    if "judge_model" not in context.form and not folder.plan.judge and folder.judging_status():
        last = last_judgement(folder)
        if last and not last.model_is_default:
            context.set_values({"judge_model": last.model})
    return fields.judge_fields(folder.plan, context.queue.environ)


def limit_fields(context: RequestContext) -> list[FormField]:
    """Returns a field for each spending limit that the run has. Left empty, it keeps the limit."""
    limits = dict(context.folder.plan.config)
    return [replace(f, hint=str(limits[f.name])) for f in fields.SPENDING if limits[f.name]]


def connection_fields(context: RequestContext) -> list[FormField]:
    """Returns a field for a new address and one for a key, for each server that the run calls."""
    found = []
    for variable, address in _stored_addresses(context).items():
        address_field, key_field = fields.CONNECTIONS[variable]
        stays = f"Left empty, it stays {keys.displayed(address)}"
        found.append(replace(address_field, hint="unchanged", help=stays))
        found.append(replace(key_field, hint="", help="It is sent to that address only."))
    if judge := context.folder.plan.judge:
        found.append(replace(fields.BY_SETTING["judge_model"], hint=judge.model, help=""))
    return found


def episodes_to_play(context: RequestContext, request: JobRequest) -> int:
    """Returns how many episodes a resume or a rerun would play. Both finish what is unplayed."""
    due = set(context.folder.unfinished())
    if request.action == "rerun":
        due.update(_chosen_to_rerun(context, request))
    return len(due)


def describe_reach(context: RequestContext) -> str:
    """Returns how many episodes the posted form would touch, as its button says it."""
    if context.action == "judge":
        verdicts = _verdicts_due(context, _judge_request(context))
        episodes = counted(len({verdict.planned for verdict in verdicts}), "episode")
        return f"{episodes}, {counted(len(verdicts), 'verdict')}"
    request = _rerun_request(context)
    chosen = set(_chosen_to_rerun(context, request))
    reach = counted(len(chosen), "episode")
    if chosen and (unplayed := episodes_to_play(context, request) - len(chosen)):
        return f"{reach}, and {unplayed} not yet played"
    return reach


def resume(context: RequestContext) -> str:
    """Queues the rest of the run, with any new limits, addresses and keys."""
    return _queue_playing(context, JobRequest(action="resume"), "Resume")


def rerun(context: RequestContext) -> str:
    """Queues an episode, the ticked tasks or the errors to be played again."""
    request = _rerun_request(context)
    if not (request.tasks or request.episodes or request.only_errors):
        raise FormError({"rerun_tasks": "Tick the tasks to play again."})
    if not _chosen_to_rerun(context, request):
        raise FormError({"rerun_tasks": "None of those episodes ended in an error."})
    return _queue_playing(context, request, "Play again")


def judge(context: RequestContext) -> str:
    """Queues the judging of the run, or of some of its tasks, episodes or rubrics."""
    fill_in_remembered(context)
    request = _judge_request(context)
    verdicts = _verdicts_due(context, request)
    if not verdicts:
        raise InputError("That leaves nothing to judge. Choose everything, or a second opinion.")
    form = JobForm(context, request)
    form.episodes = len({verdict.planned for verdict in verdicts})
    form.read(fields.JUDGE)
    usual = keys.judge_address(context.folder.plan, context.queue.environ)
    _route_key(context, form, keys.JUDGE, usual)
    return _queue(
        context, form, "Measure the judge" if request.calibrate else "Judge", fields.JUDGE
    )


def _rerun_request(context: RequestContext) -> JobRequest:
    return JobRequest(
        action="rerun",
        tasks=context.values("rerun_tasks"),
        episodes=_episodes(context),
        only_errors=bool(context.value("only_errors")),
    )


def _judge_request(context: RequestContext) -> JobRequest:
    return JobRequest(
        action="judge",
        tasks=context.values("judge_tasks"),
        episodes=_episodes(context),
        again=_AGAIN.get(context.value("again")),
        rubrics=comma_list(context.values("rubrics")),
        all_tasks=bool(context.value("all_tasks")),
        calibrate=bool(context.value("calibrate")),
    )


def _episodes(context: RequestContext) -> list[int]:
    """Returns the index of the episode whose page holds the form, if it is on such a page."""
    return [context.planned.index] if "index" in context.request.path_params else []


def _chosen_to_rerun(context: RequestContext, request: JobRequest) -> list[PlannedEpisode]:
    if not (request.tasks or request.episodes or request.only_errors):
        return []
    return choose_episodes(
        context.folder, request.tasks, only_errors=request.only_errors, indexes=request.episodes
    )


def _verdicts_due(context: RequestContext, request: JobRequest) -> list[JudgeJob]:
    if request.calibrate:
        if request.rubrics:
            raise FormError({"rubrics": "A judge is measured on whole episodes. Leave this empty."})
        return calibration_jobs(context.folder, request.tasks)
    selection = Selection(
        request.again,
        request.tasks,
        rubrics=request.rubrics,
        all_tasks=request.all_tasks,
        episodes=request.episodes,
    )
    return select(context.folder, selection)


def _queue_playing(context: RequestContext, request: JobRequest, title: str) -> str:
    """Queues a job that plays with the run's own agent and judge."""
    fill_in_remembered(context)
    request.agents_file = context.console.command_agents.file
    form = JobForm(context, request)
    form.episodes = episodes_to_play(context, request)
    form.model_api = keys.stored_api(context.folder.plan)
    connections = connection_fields(context)
    form.read([*fields.SPENDING, *connections])
    if address := request.settings.get("agent"):
        with form.blaming(fields.AGENT_ADDRESS.name):
            check_agent_url(str(address), AgentAccess())
    for variable, stored in _stored_addresses(context).items():
        _route_key(context, form, variable, stored)
    return _queue(context, form, title, connections)


def _route_key(context: RequestContext, form: JobForm, variable: str, stored: str) -> None:
    """Notes where a key goes. The console's own key is refused to a stranger's address."""
    address_field, key_field = fields.CONNECTIONS[variable]
    typed = context.value(address_field.name)
    form.addresses[variable] = typed or stored
    if typed or variable in form.secrets or context.queue.has_key(context.run.id, variable, stored):
        return
    key = keys.key_for(variable, keys.stored_api(context.folder.plan))
    if refusal := keys.refusal(key, stored, context.queue.environ):
        form.mistakes[key_field.name] = refusal


def _queue(context: RequestContext, form: JobForm, title: str, kept: Sequence[FormField]) -> str:
    """Queues the job, remembers what is in the `kept` fields, and returns the run's address."""
    form.queue(title, context.run.id)
    _remembered(context).update({f.name: context.value(f.name) for f in kept if not f.variable})
    return run_url(context.run.id)


def _stored_addresses(context: RequestContext) -> dict[str, str]:
    return keys.stored_addresses(context.folder.plan, context.queue.environ)


def _remembered(context: RequestContext) -> RememberedFields:
    return RememberedFields(context.console.out, context.folder.path.name)
