"""Plays a run in the terminal's own process."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import ExitStack, asynccontextmanager, closing
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import typer

from green_service.cli import display
from green_service.cli.judging import conclude, endpoint_from, judge_played, read_scoring
from green_service.cli.settings import AGENT_OPTIONS, MODEL_OPTIONS, SCORING_OPTIONS
from green_service.records.config import Config, read_config
from green_service.records.judgement import JudgingStatus
from green_service.records.plan import INTERRUPTED, PlannedEpisode, RunState
from green_service.records.result import Result
from green_service.records.task import Task
from green_service.runs.agents import Agent
from green_service.runs.agents.bundled import BundledAgent
from green_service.runs.agents.scripted import FOLLOWERS, ScriptedAgent
from green_service.runs.planning import make_plan, plan_episodes
from green_service.runs.reruns import restore_access
from green_service.runs.results import build_result
from green_service.runs.runner import Runner
from green_service.runs.store import RunFolder
from green_service.suites.catalogue import drawn
from green_service.workers.pool import Pool
from webassay.command import setting
from webassay.errors import InputError, WebassayError, did_you_mean
from webassay.protocol import NO_MODEL

_BUNDLED = ("auto", "model", "baseline", "noop", *FOLLOWERS)

AgentChoice = str | dict[str, str]
"""An address, or the options that start a bundled agent."""
Ending = tuple[RunFolder, Result, JudgingStatus | None]


def start_run(
    settings: dict[str, Any],
    choose: Callable[[Config], list[Task]],
    out: Path,
    token: str | None,
    as_json: bool,
) -> None:
    agent_settings = {key: settings[key] for key in AGENT_OPTIONS if key in settings}
    token = token or settings.get("agent_token")
    others = (set(AGENT_OPTIONS) - {"model_name"}) | {"agent_token", *SCORING_OPTIONS}
    config, warnings = read_config({k: v for k, v in settings.items() if k not in others})
    choice = _agent_choice(agent_settings, warnings)
    scoring = read_scoring(settings)
    judge = endpoint_from(settings) if scoring.auto_judge else None
    tasks = choose(config)
    if (follower := _follower(choice)) and (
        unsolved := [t.name for t in tasks if drawn(t, 0).solution is None]
    ):
        raise InputError(
            f"The {follower} agent follows a task's solution, and {unsolved[0]!r} has none."
        )
    episodes = plan_episodes(config, tasks)

    async def play(lock: ExitStack) -> Ending:
        if judge:
            await judge.check()
        async with _equipped(choice, token, config) as (pool, agent):
            from green_service.runs.preflight import preflight

            await preflight(tasks, os.environ)
            version = await pool.browser_version()
            plan = make_plan(
                config,
                tasks,
                episodes,
                agent=agent.record,
                browser_version=version,
                warnings=warnings,
            )
            plan.judge = judge.to_record if judge else None
            folder = RunFolder.create(out, plan)
            lock.enter_context(folder.writing())
            result = await _play(folder, agent, pool, config)
        return folder, *await judge_played(folder, judge, result)

    with ExitStack() as lock:
        _finish(play(lock), as_json, scoring.fail_under)


def continue_run(
    folder: RunFolder,
    again: list[PlannedEpisode],
    changes: Mapping[str, Any],
    new_url: str | None,
    token: str | None,
    judge_key: str | None,
    as_json: bool,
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
        async with _equipped(
            new_url or plan.agent.url or plan.agent.bundled or {}, token, config
        ) as (
            pool,
            agent,
        ):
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
            result = await _play(folder, agent, pool, config)
        return folder, *await judge_played(folder, judge, result)

    with folder.writing():
        _finish(play(), as_json)


def _follower(choice: AgentChoice) -> str | None:
    return next((name for name in FOLLOWERS if choice == {"agent": name}), None)


def _agent_choice(settings: Mapping[str, Any], warnings: list[str]) -> AgentChoice:
    agent = str(settings.get("agent", "auto"))
    model = {key: str(settings[key]) for key in MODEL_OPTIONS if key in settings}
    if agent in ("auto", "model"):
        model.setdefault("base_url", os.environ.get("OPENAI_BASE_URL", ""))
        return {"agent": agent} | {key: value for key, value in model.items() if value}
    if unused := sorted(model.keys() - {"model_name"}):
        warnings.append(f"Ignored {', '.join(unused)}, which only the bundled model agent takes.")
    if agent in _BUNDLED:
        return {"agent": agent}
    if "://" not in agent:
        raise InputError(
            f"--agent takes an address such as http://127.0.0.1:8001, or one of: "
            f"{', '.join(_BUNDLED)}.{did_you_mean(agent, _BUNDLED)}"
        )
    return agent


@asynccontextmanager
async def _equipped(
    choice: AgentChoice, token: str | None, config: Config
) -> AsyncIterator[tuple[Pool, Agent]]:
    """The browser and the bundled agent start first, and load while the A2A SDK is imported."""
    with closing(Pool(os.environ)) as pool, ExitStack() as stack:
        pool.warm_up()
        if follower := _follower(choice):
            yield pool, ScriptedAgent(follower, FOLLOWERS[follower])
            return
        bundled = (
            None
            if isinstance(choice, str)
            else stack.enter_context(BundledAgent(choice, config.step_timeout, os.environ))
        )
        from green_service.runs.agents.remote import RemoteAgent
        from green_service.runs.agents.transport import AgentAccess

        url, token = (await bundled.url(), bundled.token) if bundled else (str(choice), token)
        agent = await RemoteAgent.connect(url, AgentAccess(token))
        if isinstance(choice, dict):
            agent.record.url, agent.record.bundled = (
                None,
                _to_record(choice, agent.record.profile.model),
            )
        yield pool, agent


def _to_record(options: dict[str, str], model: str | None) -> dict[str, str]:
    """Options that start the same agent again, whatever the environment then holds."""
    if model is None or model.startswith(NO_MODEL):
        return {"agent": "baseline" if options["agent"] == "auto" else options["agent"]}
    recorded = options | {"agent": "model", "model_name": model}
    address = urlsplit(options.get("base_url", ""))
    if address.query or "@" in address.netloc:  # It may hold a key. A resume reads OPENAI_BASE_URL.
        del recorded["base_url"]
    return recorded


def _check_same_agent(folder: RunFolder, agent: Agent) -> None:
    before, now = folder.plan.agent.profile, agent.record.profile
    if (before.name, before.model) != (now.name, now.model):
        raise InputError(
            f"This run is of {before.name!r} (model: {before.model}), and that agent is "
            f"{now.name!r} (model: {now.model}). One score cannot mix the two: start a new run."
        )


async def _play(folder: RunFolder, agent: Agent, pool: Pool, config: Config) -> Result:
    runner = Runner(folder, agent, pool, config)
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, runner.stop, INTERRUPTED)
    display.announce(folder, runner.remaining)
    with display.progress(runner.remaining) as on_episode:
        return await runner.run(on_episode)


def _finish(
    playing: Coroutine[Any, Any, Ending], as_json: bool, fail_under: float | None = None
) -> None:
    try:
        folder, result, judging = asyncio.run(playing)
    except KeyboardInterrupt:
        raise WebassayError("Interrupted before any episode began.") from None
    display.show_result(result, folder.path, as_json)
    if result.state is not RunState.FINISHED:
        raise typer.Exit(1)
    conclude(result, judging, fail_under)
