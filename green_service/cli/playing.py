"""Plays a run in the terminal's own process."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer

from green_service.cli import display
from green_service.cli.judging import conclude, endpoint_from, judge_played, read_scoring
from green_service.cli.settings import AGENT_OPTIONS, SCORING_OPTIONS, layered
from green_service.records.config import Config, read_config
from green_service.records.judgement import JudgingStatus
from green_service.records.plan import INTERRUPTED, PlannedEpisode, RunState
from green_service.records.result import Result
from green_service.records.task import Task
from green_service.runs.agents import Agent
from green_service.runs.agents.choice import (
    AgentChoice,
    check_can_play,
    choose_agent,
    recorded_agent,
    started,
)
from green_service.runs.planning import make_plan, plan_episodes
from green_service.runs.reruns import restore_access
from green_service.runs.results import build_result
from green_service.runs.runner import Runner
from green_service.runs.store import RunFolder
from green_service.workers.pool import Pool
from webassay.command import setting
from webassay.errors import InputError, WebassayError

Ending = tuple[RunFolder, Result, JudgingStatus | None]


@dataclass(frozen=True, kw_only=True)
class Manner:
    """What belongs to one call of a command, and not to the run's plan."""

    agent_token: str | None
    as_json: bool
    watch: bool
    headed: bool
    ray: str | None


def start_run(
    settings: dict[str, Any],
    choose: Callable[[Config], list[Task]],
    out: Path,
    run_id: str | None,
    manner: Manner,
) -> None:
    token = manner.agent_token or settings.get("agent_token")
    others = (set(AGENT_OPTIONS) - {"model_name"}) | {"agent_token", "agents", *SCORING_OPTIONS}
    config, warnings = read_config({k: v for k, v in settings.items() if k not in others})
    choice = choose_agent(settings, warnings, os.environ)
    scoring = read_scoring(settings)
    judge = endpoint_from(settings) if scoring.auto_judge else None
    tasks = choose(config)
    check_can_play(choice, tasks, config)
    episodes = plan_episodes(config, tasks)

    async def play(lock: ExitStack) -> Ending:
        if judge:
            await judge.check()
        async with _equipped(choice, token, config, manner) as (pool, agent):
            from green_service.runs.preflight import preflight

            await preflight(tasks, os.environ)
            plan = make_plan(
                config,
                tasks,
                episodes,
                agent=agent.record,
                browser_version=await pool.browser_version(),
                warnings=warnings,
                run_id=run_id,
            )
            plan.judge = judge.to_record if judge else None
            folder = RunFolder.create(out, plan)
            lock.enter_context(folder.writing())
            result = await _play(folder, agent, pool, config, manner)
        return folder, *await judge_played(folder, judge, result)

    with ExitStack() as lock:
        _finish(play(lock), manner, scoring.fail_under)


def continue_run(
    folder: RunFolder,
    again: list[PlannedEpisode],
    changes: Mapping[str, Any],
    new_url: str | None,
    settings_file: Path | None,
    judge_key: str | None,
    manner: Manner,
) -> None:
    """Plays what is unfinished, and the episodes in `again`."""
    plan = folder.plan
    config, _ = read_config(plan.config.model_dump(), changes)
    judge = None
    if plan.judge:
        url = plan.judge.base_url or setting("WEBASSAY_JUDGE_BASE_URL")
        judge = endpoint_from({"judge_base_url": url, "judge_api_key": judge_key}, plan.judge)

    async def play() -> Ending:
        if not (due := again + folder.unfinished()):
            display.note("Nothing is left to play.")
            status = folder.status.model_copy(update={"state": RunState.FINISHED, "reason": ""})
            folder.write_status(status)
            result = folder.write_result(build_result(folder, status))
            return folder, *await judge_played(folder, judge, result)
        if judge:
            await judge.check()
        choice = new_url or recorded_agent(plan.agent, layered({}, settings_file, ()))
        async with _equipped(choice, manner.agent_token, config, manner) as (pool, agent):
            from green_service.runs.preflight import preflight

            _check_same_agent(folder, agent)
            tasks = [plan.tasks_by_name[name] for name in dict.fromkeys(e.task_name for e in due)]
            restore_access(tasks)
            await preflight(tasks, os.environ)
            if (version := await pool.browser_version()) != plan.versions["browser"]:
                display.note(
                    f"The browser is now {version}; the run began on {plan.versions['browser']}."
                )
            for episode in again:
                folder.reopen(episode)
            result = await _play(folder, agent, pool, config, manner)
        return folder, *await judge_played(folder, judge, result)

    with folder.writing():
        _finish(play(), manner)


@asynccontextmanager
async def _equipped(
    choice: AgentChoice, token: str | None, config: Config, manner: Manner
) -> AsyncIterator[tuple[Pool, Agent]]:
    # Ray prints its news on standard output, which is for the result.
    with (
        redirect_stdout(sys.stderr),
        closing(Pool(os.environ, headed=manner.headed, ray=manner.ray)) as pool,
    ):
        pool.warm_up()
        async with started(choice, token, config, os.environ) as agent:
            yield pool, agent


def _check_same_agent(folder: RunFolder, agent: Agent) -> None:
    before, now = folder.plan.agent.profile, agent.record.profile
    if (before.name, before.model) != (now.name, now.model):
        raise InputError(
            f"This run is of {before.name!r} (model: {before.model}), and that agent is "
            f"{now.name!r} (model: {now.model}). One score cannot mix the two: start a new run."
        )


async def _play(
    folder: RunFolder, agent: Agent, pool: Pool, config: Config, manner: Manner
) -> Result:
    runner = Runner(folder, agent, pool, config)
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, runner.stop, INTERRUPTED)
    display.announce(folder, runner.remaining)
    with _watched(folder, manner), display.progress(runner.remaining) as on_episode:
        return await runner.run(on_episode)


@contextmanager
def _watched(folder: RunFolder, manner: Manner) -> Iterator[None]:
    with ExitStack() as stack:
        if manner.watch:
            from green_service.console.serving import open_in_browser, watching

            url = stack.enter_context(watching(folder.path))
            display.note(f"Watch it at {url}")
            open_in_browser(url)
        yield


def _finish(
    playing: Coroutine[Any, Any, Ending], manner: Manner, fail_under: float | None = None
) -> None:
    try:
        folder, result, judging = asyncio.run(playing)
    except KeyboardInterrupt:
        raise WebassayError("Interrupted before any episode began.") from None
    display.show_result(result, folder.path, manner.as_json)
    if result.state is not RunState.FINISHED:
        raise typer.Exit(1)
    conclude(result, judging, fail_under)
