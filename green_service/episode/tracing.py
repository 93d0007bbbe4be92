"""Decides which episodes get a Playwright trace, and stores it in the attempt's folder."""

import logging
from contextlib import suppress
from pathlib import Path

from green_service.records.config import Config
from green_service.records.task import Task
from green_service.records.worker_messages import EnvironmentFault
from green_service.store.files import write_atomically
from green_service.tasks.suite import suite_of
from green_service.workers.environment import Environment
from webassay.text import clip, counted

logger = logging.getLogger(__name__)


def is_private(task: Task) -> bool:
    """A trace holds typed text, headers and cookies, and nothing in it can be hidden."""
    steps = task.setup.get("steps")
    sets_cookies = isinstance(steps, list) and any(
        isinstance(step, dict) and step.get("kind") == "set_cookies" for step in steps
    )
    signs_in = task.setup.get("storage_state") or suite_of(task).signs_in(task)
    return bool(task.access or task.access_file or signs_in or sets_cookies)


def trace_warnings(config: Config, tasks: list[Task]) -> list[str]:
    """Returns a warning if a trace was asked for, and some of the tasks cannot have one."""
    private = [task.name for task in tasks if config.trace and is_private(task)]
    if not private:
        return []
    return [
        f"No trace is kept for {counted(len(private), 'task')} with secrets or a signed-in state, "
        f"which a trace would give away: {clip(', '.join(private), 200)}."
    ]


async def keep_trace(env: Environment, folder: Path) -> None:
    """Fetches an episode's trace into its attempt's folder, or leaves a note of why it cannot."""
    try:
        write_atomically(folder / "trace.zip", await env.trace())
    except (EnvironmentFault, OSError) as problem:
        logger.warning("No trace was kept in %s: %s", folder, problem)
        with suppress(OSError):
            write_atomically(folder / "no-trace.txt", f"{problem}\n".encode())
