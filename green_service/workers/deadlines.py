"""Waits for a worker's answer, and decides whose fault it is when none comes."""

import asyncio
from typing import Any

from green_service.records.worker_messages import EnvironmentFault, StepLoad
from green_service.workers.worker import Worker
from webassay.clock import Stopwatch

MOST_EXTENSION = 10
"""A call is given up after this many times its limit, even if no one has used the limit up."""

_SHORTEST_CAP = 90
"""The least that this cap can be. A page that hangs as it navigates is charged only after the
30 s that its site may take, and must still use up its limit before the cap is reached."""
_POLL_SECONDS = 0.5
_BUSY_CPU_SECONDS = 0.015
"""A worker that uses more than this between two polls is working."""


class PageHung(Exception):
    """The page's own scripts used up the limit."""


class Deadline:
    """The time limit on each call for one episode.

    Two things use the limit up: the page's scripts, and a worker or browser that stands still.
    Time that goes to our own reading, to a neighbour or to a busy machine does not.
    """

    def __init__(self, worker: Worker, episode: int, seconds: float, extra_seconds: float) -> None:
        """`extra_seconds` are for a task's own set-up and evaluator, which block their worker."""
        self._worker = worker
        self._episode = episode
        self._page_limit = seconds
        self._stall_limit = seconds + extra_seconds
        self._cap = max(seconds * MOST_EXTENSION, _SHORTEST_CAP) + extra_seconds

    async def call(self, method: str, *args: Any) -> Any:
        """Returns the worker's answer. Raises PageHung or EnvironmentFault."""
        answer = asyncio.ensure_future(self._worker.call(method, self._episode, *args))
        try:
            with Stopwatch() as watch:
                await asyncio.wait([answer], timeout=_POLL_SECONDS)
                if not answer.done():
                    await self._supervise(answer, watch)
            return answer.result()
        finally:
            _abandon(answer)

    async def _supervise(self, answer: "asyncio.Future[Any]", watch: Stopwatch) -> None:
        """Polls the worker until the answer has come, and raises if a limit is used up first."""
        last_progress = 0.0
        cpu_seconds = await self._worker.cpu_seconds()
        question = self._ask_for_load()
        try:
            while True:
                await asyncio.wait([answer], timeout=_POLL_SECONDS)
                if answer.done():
                    return
                earlier_cpu_seconds = cpu_seconds
                cpu_seconds = await self._worker.cpu_seconds()
                if question.done():
                    load: StepLoad = question.result()
                    question = self._ask_for_load()
                    if load.page_seconds >= self._page_limit:
                        raise PageHung(f"The page did not answer within {self._page_limit:g} s.")
                    is_progressing = not load.is_stalled
                else:
                    # A worker that is flattening a large page answers nothing until it is done.
                    is_progressing = cpu_seconds - earlier_cpu_seconds > _BUSY_CPU_SECONDS
                if is_progressing:
                    last_progress = watch.seconds
                self._check_limits(watch.seconds, last_progress)
        finally:
            _abandon(question)

    def _ask_for_load(self) -> "asyncio.Future[StepLoad]":
        return asyncio.ensure_future(self._worker.call("load", self._episode))

    def _check_limits(self, elapsed: float, last_progress: float) -> None:
        if elapsed - last_progress >= self._stall_limit:
            raise EnvironmentFault(
                f"The site, the browser or its worker did not answer in {self._stall_limit:g} s."
            )
        if elapsed >= self._cap:
            raise EnvironmentFault(
                f"The page could not be read in {self._cap:g} s: it is very large, or the machine "
                "is too busy. Lower concurrency, or raise browser_timeout."
            )


def _abandon(call: "asyncio.Future[Any]") -> None:
    """Cancels a call, and keeps asyncio from logging an error that nobody is waiting for."""
    call.cancel()
    call.add_done_callback(lambda done: done.cancelled() or done.exception())
