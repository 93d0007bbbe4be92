"""The commands that play episodes: `webassay run`, `resume` and `rerun`."""

import os
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from green_service.cli import options as opt
from green_service.records.config import Config
from green_service.runs.settings import (
    JUDGE_SETTINGS,
    RESUME_SETTINGS,
    SETTINGS,
    ScoringSettings,
    allows_code,
    named_function,
    read_command_agents,
    read_settings,
)
from webassay.errors import InputError
from webassay.flags import setting_flags

if TYPE_CHECKING:
    from green_service.agents import AgentClient


@setting_flags(setting for name, setting in SETTINGS.items() if name != "tasks")
def run(
    flags: dict[str, Any],
    tasks: opt.Tasks = None,
    task: Annotated[
        opt.Names, typer.Option("--task", "--tasks", "--task-name", hidden=True)
    ] = None,
    prompt: Annotated[
        opt.Names, opt.choosing("Try this goal, ungraded. Repeat the flag for more.")
    ] = None,
    start_url: Annotated[
        opt.Names, opt.choosing("Where the prompts start: once, or once for each.")
    ] = None,
    tasks_from: Annotated[
        str | None, opt.choosing("Play the very tasks of this earlier run: its folder or id.")
    ] = None,
    models: Annotated[
        opt.Names, opt.agent("Play the same episodes with each of these models, and rank them.")
    ] = None,
    benchmark_module: opt.BenchmarkModules = None,
    seed: opt.Seed = None,
    storage_state: opt.StorageState = None,
    var: opt.Vars = None,
    allow_env: opt.AllowEnv = None,
    allow_code: opt.AllowCode = False,
    config: Annotated[
        Path | None, typer.Option(help="A YAML, JSON or TOML file of these settings.")
    ] = None,
    watch: opt.Watch = False,
    headed: opt.Headed = False,
    ray: opt.Ray = None,
    out: opt.Out = Path("results"),
    run_id: Annotated[str | None, typer.Option(hidden=True)] = None,
    as_json: opt.Json = False,
) -> None:
    """Evaluate an agent."""
    from green_service.cli.terminal import CliOptions, play_in_terminal
    from green_service.runs.request import RunRequest
    from green_service.runs.run import Run
    from green_service.runs.task_choice import ADHOC, choose_tasks
    from green_service.store.folder import RunFolder

    opt.allow_modules(benchmark_module)
    opt.allow_variables(allow_env)
    names = [*(tasks or []), *(task or [])]
    if prompt:
        names.append(ADHOC)
    earlier = RunFolder.find(tasks_from, out).plan if tasks_from else None
    if earlier:
        names.append(earlier.run_id)
    flags = opt.with_seeds(flags, seed) | {"tasks": names or None}
    settings = read_settings(flags, config, SETTINGS)
    for name in JUDGE_SETTINGS:
        if name in flags and "auto_judge" not in settings:
            raise InputError(f"{SETTINGS[name].flag} has no effect without --auto-judge.")
    chosen = choose_tasks(
        Config.from_values(settings),
        os.environ,
        storage_state,
        prompt or [],
        start_url or [],
        earlier,
        opt.read_vars(var),
    )
    if not (ray or headed or as_json):
        _offer_a_browser()
    fail_under = ScoringSettings.from_values(settings).fail_under
    options = CliOptions(as_json, watch, headed, ray, fail_under, allow_code or allows_code(config))
    if models is not None:
        from green_service.cli.several import play_together
        from green_service.runs.models import requests_for

        if "model_name" in flags:
            raise InputError("Give --models or --model-name, not both.")
        if named_function(flags, config):
            raise InputError("A function chooses its own model, so --models has no effect on it.")
        requests = requests_for(opt.split_commas(models), settings, chosen, os.environ)
        starts = [partial(Run.create, request, out) for request in requests]
        play_together(starts, options, requests[0].config.concurrency)
        return
    request = RunRequest.from_settings(settings, chosen, os.environ, _function_agent(flags, config))
    request.run_id = run_id
    play_in_terminal(partial(Run.create, request, out), Run.play, options)


def _offer_a_browser() -> None:
    """Installs a browser if there is none and a person at the terminal agrees."""
    from green_service.workers.browser_install import install_browser
    from green_service.workers.browsers import NoBrowser, find_browser

    if not (os.isatty(0) and sys.stderr.isatty()):
        return
    try:
        find_browser(os.environ)
    except NoBrowser:
        if typer.confirm("No browser was found. Install Chromium now?", default=True, err=True):
            install_browser(os.environ)


# Their variables are not read here, since a key or an address in one may be for another run.
_resume_flags = setting_flags(
    [SETTINGS[name] for name in RESUME_SETTINGS],
    helps={
        "agent": "The same agent's new address, if it has moved, or its function again.",
        "agent_token": "A bearer token for the agent. Default: WEBASSAY_AGENT_TOKEN.",
        "base_url": "The model's endpoint, if it has moved or has not had your key before.",
        "judge_base_url": "The judge's endpoint, if it has moved or has not had your key before.",
        "judge_model": "A model to judge with, in place of the run's.",
    },
)


@_resume_flags
def resume(
    flags: dict[str, Any],
    run: opt.Run,
    others: Annotated[
        opt.Names,
        typer.Argument(
            metavar="[RUN]...",
            show_default=False,
            help="More runs, to finish in step and then rank.",
        ),
    ] = None,
    config: opt.AgentsFile = None,
    var: opt.Vars = None,
    allow_env: opt.AllowEnv = None,
    allow_code: opt.AllowCode = False,
    watch: opt.Watch = False,
    headed: opt.Headed = False,
    ray: opt.Ray = None,
    out: opt.Out = Path("results"),
    as_json: opt.Json = False,
) -> None:
    """Finish a run that was stopped. Finished episodes are not played again."""
    from green_service.cli.terminal import CliOptions, resume_in_terminal
    from green_service.store.folder import RunFolder

    opt.allow_variables(allow_env)
    options = CliOptions(as_json, watch, headed, ray, allow_code=allow_code or allows_code(config))
    changes = flags | read_command_agents(config)
    if others:
        from green_service.cli.several import resume_together

        if "agent" in flags:
            raise InputError("--agent is for one run. Resume that one by itself.")
        folders = [RunFolder.find(name, out) for name in (run, *others)]
        resume_together(folders, changes, options, opt.read_vars(var))
        return
    folder = RunFolder.find(run, out)
    resume_in_terminal(
        folder,
        changes,
        [],
        options,
        opt.read_vars(var),
        _function_agent(flags, config if folder.plan.agent.function else None),
    )


@_resume_flags
def rerun(
    flags: dict[str, Any],
    run: opt.Run,
    tasks: opt.Tasks = None,
    task: opt.TasksByFlag = None,
    episode: opt.Episodes = None,
    errors: Annotated[
        bool,
        opt.choosing(
            "Only agent and environment errors. The default when nothing is named.", "--errors"
        ),
    ] = False,
    config: opt.AgentsFile = None,
    var: opt.Vars = None,
    allow_env: opt.AllowEnv = None,
    allow_code: opt.AllowCode = False,
    watch: opt.Watch = False,
    headed: opt.Headed = False,
    ray: opt.Ray = None,
    out: opt.Out = Path("results"),
    as_json: opt.Json = False,
) -> None:
    """Play chosen tasks, or the errors, again. The earlier attempts are kept."""
    from green_service.cli.terminal import CliOptions, resume_in_terminal
    from green_service.runs.reruns import choose_episodes
    from green_service.store.folder import RunFolder

    opt.allow_variables(allow_env)
    folder = RunFolder.find(run, out)
    names = opt.split_commas(tasks, task)
    only_errors = errors or not (names or episode)
    again = choose_episodes(folder, names, only_errors=only_errors, indexes=episode or [])
    options = CliOptions(as_json, watch, headed, ray, allow_code=allow_code or allows_code(config))
    resume_in_terminal(
        folder,
        flags | read_command_agents(config),
        again,
        options,
        opt.read_vars(var),
        _function_agent(flags, config if folder.plan.agent.function else None),
    )


def _function_agent(flags: dict[str, Any], config: Path | None) -> "AgentClient | None":
    """Loads the agent, if the flags or the operator's file name a function or a class."""
    reference = named_function(flags, config)
    if reference is None:
        return None
    from green_service.agents.functions import load_function_agent

    with redirect_stdout(sys.stderr):  # Standard output is for the result.
        return load_function_agent(reference)
