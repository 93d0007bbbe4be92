"""A whole evaluation in one call."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Any

from green_service.agents import AgentClient
from green_service.agents.choice import (
    MODEL_OPTIONS,
    check_can_play,
    choose_agent,
    default_model_warnings,
    started,
)
from green_service.agents.local import Function, LocalAgent
from green_service.gym.run import results_folder
from green_service.gym.tasks import Named, choose
from green_service.records.result import Result
from green_service.runs.planning import make_plan, plan_episodes
from green_service.runs.preflight import preflight
from green_service.runs.scheduler import Scheduler
from green_service.store.folder import RunFolder
from green_service.workers.pool import Pool


async def evaluate(
    tasks: Named | Sequence[Named],
    agent: str | Function = "auto",
    *,
    agent_token: str | None = None,
    headless: bool = True,
    out: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Result:
    """As `webassay run`. `agent` is an address, a bundled agent's name, or a function.

    The function takes a `webassay.Observation` and returns an action. It may be `async`.
    """
    of_agent = {key: settings[key] for key in MODEL_OPTIONS if key in settings}
    of_run = {k: v for k, v in settings.items() if k not in of_agent or k == "model_name"}
    named: Any = tasks if isinstance(tasks, list | tuple) else [tasks]
    config, chosen = choose(named, of_run)
    episodes, warnings = plan_episodes(config, chosen), list[str]()
    async with AsyncExitStack() as held:
        pool = Pool(os.environ, headed=not headless)
        held.callback(pool.close)
        pool.warm_up()
        player: AgentClient
        if callable(agent):
            player = LocalAgent(agent)
        else:
            choice = choose_agent(of_agent | {"agent": agent}, warnings, os.environ)
            check_can_play(choice, chosen, config)
            player = await held.enter_async_context(
                started(choice, agent_token, config, os.environ)
            )
            warnings += default_model_warnings(choice, player.record)
        warnings += await preflight(chosen, os.environ)
        version = await pool.browser_version()
        plan = make_plan(
            config,
            chosen,
            episodes,
            agent=player.record,
            browser_version=version,
            warnings=warnings,
        )
        folder = RunFolder.create(results_folder(out), plan)
        held.enter_context(folder.writing())
        return await Scheduler(folder, player, pool).run(lambda _: asyncio.sleep(0))
