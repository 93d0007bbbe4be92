"""Resets the sites that a suite's tasks share, and keeps a record of each reset."""

import asyncio
import json
import logging
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic

import httpx

from green_service.net.http import why_unreachable
from green_service.net.routes import AddressRefused
from green_service.records.config import Config
from green_service.records.episode import StopReason
from green_service.records.task import Task
from green_service.records.worker_messages import EpisodeSpec
from green_service.runs.queue import Reset
from green_service.tasks.suite import suite_of
from green_service.workers.pool import Pool
from webassay.clock import running_timeout
from webassay.errors import StopRun
from webassay.text import counted

logger = logging.getLogger(__name__)

_RESET_SECONDS = 900


async def restore(reset: Reset, task: Task, environ: Mapping[str, str], folder: Path) -> None:
    """Has the task's suite reset its sites, and records that in the run's folder.

    Raises StopRun if it fails, since scores on sites in an unknown state would mislead.
    """
    began = datetime.now(UTC)
    clock = monotonic()
    problem = None
    server = environ.get(reset.variable, "").strip().rstrip("/")
    logger.warning("Resetting the sites through %s. This can take minutes.", reset.variable)
    try:
        async with running_timeout(_RESET_SECONDS):
            await suite_of(task).reset_sites(server, reset.sites)
    except TimeoutError:
        problem = f"it took over {_RESET_SECONDS} s"
    except (httpx.HTTPError, httpx.InvalidURL, AddressRefused) as error:
        problem = why_unreachable(error)
    record = {
        "variable": reset.variable,
        "before_episode": reset.before,
        "began": began.isoformat(),
        "seconds": round(monotonic() - clock, 1),
        "problem": problem,
    }
    with (folder / "resets.jsonl").open("a") as file:
        print(json.dumps(record), file=file)
    if problem:
        raise StopRun(f"The reset through {reset.variable} failed ({problem}). Check its server.")


async def warm_up(pool: Pool, first: Task, environ: Mapping[str, str], timeout: float) -> None:
    """Loads the warm-up tasks of a task's suite, and takes two empty steps in each."""
    for task in await asyncio.to_thread(suite_of(first).warm_ups, environ):
        spec = EpisodeSpec(
            task=task, seed=0, channels=set(), episode_timeout=timeout, published=True
        )
        async with pool.environment(spec, timeout) as env:
            result = await env.reset()
            for _ in range(2):
                if not result.stop_reason:
                    result = await env.step(None)
        if result.stop_reason is StopReason.ENVIRONMENT_FAULT:
            logger.warning("Warming up with %s failed: %s", task.name, result.stop_detail)


def deployments(tasks: list[Task]) -> set[str]:
    """Returns a name for each site whose tasks depend on the order in which they are played."""
    ordered = [task for task in tasks if task.rank is not None]
    return {f"deployment {site}" for task in ordered for site in task.reach.origins}


def order_warnings(config: Config, tasks: list[Task]) -> list[str]:
    """Returns warnings for a run whose tasks depend on what earlier ones did to their sites."""
    ordered = [task for task in tasks if task.rank is not None]
    warnings = []
    if unreset := sum(not task.reset for task in ordered):
        warnings.append(
            f"No reset is configured for the sites of {counted(unreset, 'task')}, so what earlier "
            "episodes and runs changed there is still in place (docs/reference/suites/benchmarks.md)."
        )
    if ordered and config.num_shards > 1:
        warnings.append("Shards do not take turns on a site. Give each a deployment of its own.")
    return warnings
