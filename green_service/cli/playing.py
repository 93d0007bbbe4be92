"""Plays a run in the terminal's own process."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from green_service.agents import AgentClient
from green_service.agents.choice import (
    AgentChoice,
    check_can_play,
    choose_agent,
    default_model_warnings,
    recorded_agent,
    started,
)
from green_service.agents.keys import AGENT_TOKEN, JUDGE_KEY, MODEL_KEY
from green_service.cli import display
from green_service.cli.judging import conclude, endpoint_from, judge_played, read_scoring
from green_service.cli.settings import AGENT_OPTIONS, SCORING_OPTIONS, layered
from green_service.records.config import Config, read_config
from green_service.records.judgement import JudgingStatus
from green_service.records.plan import INTERRUPTED, Plan, PlannedEpisode, RunState
from green_service.records.result import Result
from green_service.records.task import Task
from green_service.runs.planning import make_plan, plan_episodes
from green_service.runs.reruns import restore_access
from green_service.runs.scheduler import Scheduler
from green_service.store.folder import RunFolder
from green_service.store.results import build_result
from green_service.workers.pool import Pool
from webassay.errors import InputError, WebassayError

if TYPE_CHECKING:
    from green_service.grading.judges.model import JudgeModel


Ending = tuple[RunFolder, Result, JudgingStatus | None]


@dataclass(frozen=True, kw_only=True)
class CliOptions:
    """What belongs to one call of a command, and not to the run's plan."""

    agent_token: str | None
    as_json: bool
    watch: bool
    headed: bool
    ray: str | None


@dataclass(frozen=True)
class Reconnection:
    """What `resume` or `rerun` is told about reaching a stored run's agent and judge."""

    agent_url: str | None
    base_url: str | None
    settings_file: Path | None
    judge_model: str | None
    judge_base_url: str | None
    judge_api_key: str | None = field(repr=False)


def start_run(
    settings: dict[str, Any],
    choose: Callable[[Config], list[Task]],
    out: Path,
    run_id: str | None,
    manner: CliOptions,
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
            warnings.extend(judge.notices)
        async with _equipped(choice, token, config, manner) as (pool, agent):
            from green_service.runs.preflight import preflight

            warnings.extend(default_model_warnings(choice, agent.record))
            warnings.extend(await preflight(tasks, os.environ))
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
    given: Reconnection,
    manner: CliOptions,
) -> None:
    """Plays what is unfinished, and the episodes in `again`."""
    plan = folder.plan
    config, _ = read_config(plan.config.model_dump(), changes)
    judge = _stored_judge(plan, given)

    async def play() -> Ending:
        if not (due := again + folder.unfinished()):
            display.note("Nothing is left to play.")
            status = folder.status.model_copy(update={"state": RunState.FINISHED, "reason": ""})
            folder.write_status(status)
            result = folder.write_result(build_result(folder, status))
            return folder, *await judge_played(folder, judge, result)
        choice = _stored_agent(plan, given, token_is_given=bool(manner.agent_token))
        token = manner.agent_token or AGENT_TOKEN.value(os.environ) or None
        if judge:
            await judge.check()
        async with _equipped(choice, token, config, manner) as (pool, agent):
            from green_service.runs.preflight import preflight

            _check_same_agent(folder, agent)
            tasks = [plan.tasks_by_name[name] for name in dict.fromkeys(e.task_name for e in due)]
            restore_access(tasks)
            folder.add_warnings(await preflight(tasks, os.environ))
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


def _stored_agent(plan: Plan, given: Reconnection, *, token_is_given: bool) -> AgentChoice:
    """Raises InputError if a key from the environment would go to an address that it is not for."""
    choice = given.agent_url or recorded_agent(plan.agent, layered({}, given.settings_file, ()))
    is_model = isinstance(choice, dict) and choice.get("agent") in ("model", "auto")
    if given.base_url and not is_model:
        raise InputError("--base-url has no effect: this run is not of the bundled model agent.")
    if isinstance(choice, str):
        if not given.agent_url and not token_is_given:
            AGENT_TOKEN.check_stored(choice, os.environ)
    elif given.base_url:
        choice["base_url"] = given.base_url
    elif "base_url" in choice:
        MODEL_KEY.check_stored(choice["base_url"], os.environ)
        choice["base_url"] = MODEL_KEY.restored(choice["base_url"], os.environ)
    return choice


def _stored_judge(plan: Plan, given: Reconnection) -> "JudgeModel | None":
    flags = {"judge_model": given.judge_model, "judge_base_url": given.judge_base_url}
    settings = {name: value for name, value in flags.items() if value}
    if not plan.judge:
        if settings:
            raise InputError(
                "This run was started without --auto-judge. Judge it with: webassay judge RUN"
            )
        return None
    if not plan.judge.base_url:
        settings.setdefault("judge_base_url", JUDGE_KEY.own_address(os.environ))
    if given.judge_api_key:
        settings["judge_api_key"] = given.judge_api_key
    return endpoint_from(settings, plan.judge, key_is_given=bool(given.judge_api_key))


@asynccontextmanager
async def _equipped(
    choice: AgentChoice, token: str | None, config: Config, manner: CliOptions
) -> AsyncIterator[tuple[Pool, AgentClient]]:
    # Ray prints its news on standard output, which is for the result.
    with (
        redirect_stdout(sys.stderr),
        closing(Pool(os.environ, headed=manner.headed, ray=manner.ray)) as pool,
    ):
        pool.warm_up()
        async with started(choice, token, config, os.environ) as agent:
            yield pool, agent


def _check_same_agent(folder: RunFolder, agent: AgentClient) -> None:
    before, now = folder.plan.agent.profile, agent.record.profile
    if (before.name, before.model) != (now.name, now.model):
        raise InputError(
            f"This run is of {before.name!r} (model: {before.model}), and that agent is "
            f"{now.name!r} (model: {now.model}). One score cannot mix the two: start a new run."
        )


async def _play(
    folder: RunFolder, agent: AgentClient, pool: Pool, config: Config, manner: CliOptions
) -> Result:
    runner = Scheduler(folder, agent, pool, config)
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, runner.stop, INTERRUPTED)
    display.announce(folder, runner.remaining)
    with _watched(folder, manner), display.progress(runner.remaining) as on_episode:
        return await runner.run(on_episode)


@contextmanager
def _watched(folder: RunFolder, manner: CliOptions) -> Iterator[None]:
    with ExitStack() as stack:
        if manner.watch:
            from green_service.console.serving import open_in_browser, watching

            url = stack.enter_context(watching(folder.path))
            display.note(f"Watch it at {url}")
            open_in_browser(url)
        yield


def _finish(
    playing: Coroutine[Any, Any, Ending], manner: CliOptions, fail_under: float | None = None
) -> None:
    try:
        folder, result, judging = asyncio.run(playing)
    except KeyboardInterrupt:
        raise WebassayError("Interrupted before any episode began.") from None
    display.show_result(result, folder.path, manner.as_json)
    if result.state is not RunState.FINISHED:
        raise typer.Exit(1)
    conclude(result, judging, fail_under)
