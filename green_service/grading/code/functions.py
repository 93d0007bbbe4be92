"""Runs the functions of a task's `python` checks, each within its time limit.

A task may only name a function. It can be run only once it is in `Task.functions`, which no file,
request or stored plan can fill: a Python caller puts its own there, and `allow_code` a file's.
"""

import asyncio
import inspect
import logging
import os
import pickle
import signal
import sys
import threading
from asyncio.subprocess import PIPE
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from green_service.grading.checks import checks_of
from green_service.grading.checks.code import Python
from green_service.grading.code import child
from green_service.grading.secrets import redactor_for
from green_service.records.episode import EpisodeRecord
from green_service.records.task import Task
from green_service.records.verdict import Verdict
from webassay.clock import running_timeout
from webassay.errors import InputError
from webassay.text import clip

logger = logging.getLogger(__name__)

_START_SECONDS = 120
"""For Python and webassay to load in a new process, which is not the function's own time."""


@dataclass(frozen=True)
class FileFunction:
    """A function in a user's file. Each call has a process of its own, so that it can be stopped."""

    path: str
    name: str

    async def __call__(self, episode: EpisodeRecord | None, seconds: float) -> tuple[Verdict, str]:
        """Returns the verdict and what the code printed. With no episode, it only loads the file."""
        # -P keeps the working folder's files from being imported.
        command = [sys.executable, "-P", "-m", child.__name__, self.path, self.name]
        process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
        )
        assert process.stdout
        try:
            async with running_timeout(_START_SECONDS):
                await process.stdout.readuntil(child.READY)
            async with running_timeout(seconds):
                answer, printed = await process.communicate(pickle.dumps(episode))
        except asyncio.IncompleteReadError:
            answer, printed = await process.communicate()
        finally:
            with suppress(ProcessLookupError, PermissionError):  # It has ended by itself.
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        if not answer:
            return Verdict.unknown("ended its process"), printed.decode(errors="replace")
        return Verdict.model_validate_json(answer), printed.decode(errors="replace")


def code_checks(task: Task) -> list[Python]:
    """Returns a task's `python` checks, wherever they are nested."""
    return [check for check in checks_of(task) if isinstance(check, Python)]


def allow_code(task: Task) -> None:
    """Lets the functions in a task's files be run. Call it only on the operator's word."""
    for check in code_checks(task):
        if check.file in task.code_files:
            name = check.function.rpartition(":")[2]
            task.functions[check.function] = FileFunction(task.code_files[check.file], name)


async def check_can_run(task: Task, checked: set[FileFunction]) -> None:
    """Raises InputError if a function may not be run, or cannot be loaded. Adds to `checked`."""
    for check in code_checks(task):
        function = task.functions.get(check.function)
        if function is None and check.file:
            raise InputError(
                f"its check {check.function} is Python, which can do anything on this machine. "
                "If you trust the file, give --allow-code (in Python, allow_code=True)."
            )
        if function is None:
            raise InputError(
                f"its check {check.function} was a function of a Python program, which a run's "
                "folder cannot hold. Start a new run from that program."
            )
        if isinstance(function, FileFunction) and function not in checked:
            checked.add(function)
            if not Path(function.path).is_file():
                raise InputError(f"its check's file is missing. Put it at {function.path}")
            loaded = await _verdict_of(check, function, task, None)
            if loaded.passed is None:
                raise InputError(f"its check {loaded.reason}")


async def run_code(episode: EpisodeRecord) -> dict[str, Verdict]:
    """Returns the verdict of each function that may be run, by its name in the task."""
    task = episode.task
    # A task's credentials and functions are no part of its record.
    stored = replace(episode, task=task.model_copy(update={"access": None, "functions": {}}))
    return {
        check.function: await _verdict_of(check, task.functions[check.function], task, stored)
        for check in code_checks(task)
        if check.function in task.functions
    }


async def _verdict_of(
    check: Python, function: Callable[..., Any], task: Task, episode: EpisodeRecord | None
) -> Verdict:
    redactor = redactor_for(task, os.environ)
    try:
        if isinstance(function, FileFunction):
            verdict, printed = await function(episode, check.timeout)
            if printed.strip():
                level = logging.WARNING if verdict.passed is None else logging.INFO
                said = clip(redactor.hide(printed.strip()), 20_000)
                logger.log(level, "The check %s, on %s:\n%s", check.function, task.name, said)
        else:
            async with running_timeout(check.timeout):
                try:
                    verdict = child.as_verdict(await _call_in_thread(function, episode))
                except Exception as error:
                    logger.exception("The check %s failed on %s", check.function, task.name)
                    verdict = Verdict.unknown(f"raised {type(error).__name__}")
    except TimeoutError:
        verdict = Verdict.unknown(f"ran for over {check.timeout:g} s")
    reason = redactor.hide(f"{check.function}: {verdict.reason}")
    return verdict.model_copy(update={"reason": reason})


async def _call_in_thread(function: Callable[..., Any], episode: EpisodeRecord | None) -> Any:
    """Calls a function in a thread that the program does not wait for, since it may never end."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def call() -> None:
        try:
            future.set_result(function(episode))
        except Exception as error:
            future.set_exception(error)
        except SystemExit:
            future.set_exception(RuntimeError("The function called exit."))

    threading.Thread(target=call, daemon=True).start()
    result = await asyncio.wrap_future(future)
    return await result if inspect.isawaitable(result) else result
