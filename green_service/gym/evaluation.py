"""Runs or resumes a whole evaluation in one call."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from green_service.agents.functions import load_function_agent
from green_service.agents.local import Function, LocalAgent
from green_service.gym.arguments import Named, as_texts, check_names, choose, results_folder
from green_service.records.agent_settings import names_a_function
from green_service.records.result import Result
from green_service.runs.host import RunHost, RunObserver
from green_service.runs.request import RunRequest
from green_service.runs.run import Run
from green_service.runs.settings import (
    JUDGE_SETTINGS,
    RESUME_SETTINGS,
    SETTINGS,
    given,
    read_settings,
)
from green_service.store.folder import RunFolder
from green_service.workers.pool import Pool
from webassay.errors import InputError


async def evaluate(
    tasks: Named | Sequence[Named],
    agent: str | Function | type = "auto",
    *,
    agent_token: str | None = None,
    headless: bool = True,
    out: str | os.PathLike[str] | None = None,
    vars: Mapping[str, object] | None = None,
    allow_code: bool = False,
    **settings: Any,
) -> Result:
    """Evaluates an agent, as `webassay run` does.

    `agent` is an address, a bundled agent's name, a function, a class with a method `act`, or
    `FILE.py:NAME`. The function takes a `webassay.Observation` and returns an action. It may be
    `async`. `vars` and `allow_code` are `--var` and `--allow-code`.
    """
    named: Any = tasks if isinstance(tasks, list | tuple) else [tasks]
    check_names(settings, SETTINGS.keys() - {"fail_under"})  # A program reads the result itself.
    for name in JUDGE_SETTINGS:
        if name in given(settings) and "auto_judge" not in settings:
            raise InputError(f"{name} has no effect without auto_judge=True.")
    config, chosen = choose(named, settings, vars)
    function = _local_agent(agent)
    settings |= {"tasks": config.tasks, "agent_token": agent_token}
    if not function:
        settings["agent"] = agent
    # The judge's key comes from the environment, so its address and model must too.
    settings = read_settings(settings, None, JUDGE_SETTINGS)
    request = RunRequest.from_settings(settings, chosen, os.environ, function)
    with Pool(os.environ, headed=not headless) as pool:
        host = RunHost(pool, os.environ, allow_code=allow_code)
        async with Run.create(request, results_folder(out), host) as run:
            return _with_judging_warning(await run.play(), run)


async def resume(
    run: str | os.PathLike[str],
    agent: str | Function | type | None = None,
    *,
    headless: bool = True,
    out: str | os.PathLike[str] | None = None,
    vars: Mapping[str, object] | None = None,
    allow_code: bool = False,
    **changes: Any,
) -> Result:
    """Finishes a run that was stopped, as `webassay resume` does.

    `run` is its folder, or its id under `out`. Give `agent` if it was a function, or has moved.
    """
    check_names(changes, RESUME_SETTINGS)
    function = _local_agent(agent)
    changes = given(changes | {"agent": None if function else agent})
    folder = RunFolder.find(os.fspath(run), results_folder(out))
    collector = _WarningCollector()
    with Pool(os.environ, headed=not headless) as pool:
        host = RunHost(pool, os.environ, collector, allow_code=allow_code)
        async with Run.open(folder, host) as opened:
            result = await opened.resume(changes, agent=function, given_vars=as_texts(vars))
    result.warnings += collector.warnings
    return _with_judging_warning(result, opened)


def _local_agent(agent: object) -> LocalAgent | None:
    if agent is None or isinstance(agent, str):
        return load_function_agent(agent) if agent and names_a_function(agent) else None
    return LocalAgent(agent)


class _WarningCollector(RunObserver):
    """Keeps the warnings that a terminal would show, since a program sees only the result."""

    def __init__(self) -> None:
        self.warnings: list[str] = []

    def warn(self, text: str) -> None:
        self.warnings.append(text)


def _with_judging_warning(result: Result, run: Run) -> Result:
    if run.judging and run.judging.stop_message:
        result.warnings.append(run.judging.stop_message)
    return result
