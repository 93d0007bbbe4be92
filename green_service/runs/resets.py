"""Restores a whole deployment through its reset server, and keeps a record of that."""

import asyncio
import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic

import httpx

from green_service.net.addresses import host_port
from green_service.net.http import site_client, why_unreachable
from green_service.net.routes import AddressRefused
from green_service.records.config import Config
from green_service.records.episode import StopReason
from green_service.records.task import Task
from green_service.records.worker_messages import EpisodeSpec
from green_service.runs.queue import Reset
from green_service.workers.pool import Pool
from webassay.clock import running_timeout
from webassay.errors import StopRun
from webassay.text import counted

logger = logging.getLogger(__name__)

_RESET_SECONDS = 900
_REQUEST_SECONDS = 60
_POLL_SECONDS = 2
_ALREADY_RESETTING = 418
_READY = "Ready for duty!"


async def restore(reset: Reset, environ: Mapping[str, str], folder: Path) -> None:
    """Raises StopRun if it fails: scores on sites in an unknown state would mislead."""
    began, clock, problem = datetime.now(UTC), monotonic(), None
    logger.warning("Resetting the sites through %s. This can take minutes.", reset.variable)
    try:
        async with running_timeout(_RESET_SECONDS):
            await _restore(environ.get(reset.variable, "").strip().rstrip("/"), reset.sites)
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


async def warm_up(pool: Pool, tasks: list[Task], timeout: float) -> None:
    """Loads each task and takes two empty steps, as BrowserGym does after a reset."""
    for task in tasks:
        spec = EpisodeSpec(
            task=task, seed=0, channels=set(), episode_timeout=timeout, published=True
        )
        async with pool.environment(spec, timeout) as env:
            scene = await env.reset()
            for _ in range(2):
                if not scene.stop_reason:
                    scene = await env.step(None)
        if scene.stop_reason is StopReason.ENVIRONMENT_FAULT:
            logger.warning("Warming up with %s failed: %s", task.name, scene.stop_detail)


def deployments(tasks: list[Task]) -> set[str]:
    """Returns a name for each site whose tasks depend on the order in which they are played."""
    ordered = [task for task in tasks if task.rank is not None]
    return {f"deployment {site}" for task in ordered for site in task.reach.origins}


async def server_problem(variable: str, environ: Mapping[str, str]) -> str | None:
    if not (server := environ.get(variable, "").strip().rstrip("/")):
        return f"Set {variable} again: this run resets its sites through it."
    try:
        host_port(server)
    except ValueError:
        return f"Set {variable} to its reset server's whole http:// or https:// address."
    try:
        async with site_client(timeout=15) as http:
            (await http.get(f"{server}/status")).raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL, AddressRefused) as error:
        return (
            f"The reset server at {variable} does not answer /status ({why_unreachable(error)}). "
            "Start it, or unset the variable."
        )
    return None


def order_warnings(config: Config, tasks: list[Task]) -> list[str]:
    ordered, warnings = [task for task in tasks if task.rank is not None], []
    if unreset := sum(not task.reset for task in ordered):
        warnings.append(
            f"No reset is configured for the sites of {counted(unreset, 'task')}, so what earlier "
            "episodes and runs changed there is still in place (docs/benchmarks.md)."
        )
    if ordered and config.num_shards > 1:
        warnings.append("Shards do not take turns on a site. Give each a deployment of its own.")
    return warnings


async def _restore(server: str, sites: tuple[str, ...]) -> None:
    async with site_client(timeout=_REQUEST_SECONDS) as http:
        was_up = [site for site in sites if await _is_up(http, site)]
        if (started := await http.get(f"{server}/reset")).status_code != _ALREADY_RESETTING:
            started.raise_for_status()
        while (await http.get(f"{server}/status")).raise_for_status().text.strip() != _READY:
            await asyncio.sleep(_POLL_SECONDS)
        for site in was_up:
            while not await _is_up(http, site):
                await asyncio.sleep(_POLL_SECONDS)


async def _is_up(http: httpx.AsyncClient, site: str) -> bool:
    with suppress(httpx.HTTPError):
        return not (await http.get(site)).is_server_error
    return False
