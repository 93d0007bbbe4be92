"""Plays an agent that is a function, or a class with `act`, in the caller's own process."""

import asyncio
import inspect
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from functools import cache, partial
from queue import SimpleQueue
from threading import Thread
from typing import Any

from green_service.agents import Act, AgentFault, check_subsets
from green_service.records.episode import StopReason
from green_service.records.plan import AgentRecord
from green_service.records.task import Task
from webassay.answers import Answer, reply_parts
from webassay.clock import running_timeout
from webassay.errors import InputError, StopRun, validating
from webassay.protocol import AgentProfile, Observation
from webassay.text import clip

Function = Callable[[Observation], Answer | Awaitable[Answer]]


class LocalAgent:
    """An AgentClient that calls a function, plain or async, with each observation.

    A class gets one object for each episode, whose `act` is called. The function or the class may
    have an AgentProfile as its attribute `profile`, which stands for a card.
    """

    def __init__(self, source: Any) -> None:
        """Raises InputError if the source cannot be called as an agent."""
        self._source = source
        name = getattr(source, "__name__", type(source).__name__)
        _check_callable(source, name)
        profile = getattr(source, "profile", None)
        if isinstance(profile, dict):
            with validating("The agent's profile is not valid. {problems}."):
                profile = AgentProfile.model_validate(profile, extra="forbid")
        if not isinstance(profile, AgentProfile):
            profile = AgentProfile()
        usual = {"name": name, "description": "A local function."}
        unnamed = {key: usual[key] for key in usual.keys() - profile.model_fields_set}
        check_subsets(profile)
        self.record = AgentRecord(profile=profile.model_copy(update=unnamed))

    @asynccontextmanager
    async def conversation(self, context_id: str, timeout: float, task: Task) -> AsyncIterator[Act]:
        thread = _EpisodeThread()
        function = cache(self._function_for_an_episode)

        def call(observation: Observation) -> Any:
            try:
                return function()(observation)
            except SystemExit as error:  # It would end green too.
                raise RuntimeError("The agent called sys.exit.") from error

        async def act(observation: Observation, _: str) -> list[str]:
            try:
                async with running_timeout(timeout) as deadline:
                    answer = await thread.run(partial(call, observation))
                    if inspect.isawaitable(answer):
                        answer = await answer
            except StopRun:
                raise
            except Exception as error:
                if deadline.expired():
                    raise AgentFault.no_reply(timeout) from None
                logging.getLogger("webassay").exception("The agent raised an exception")
                detail = f"The agent raised {type(error).__name__}. The log has the details."
                raise AgentFault(StopReason.AGENT_FAILED, clip(detail, 500)) from None
            try:
                return reply_parts(answer)
            except (TypeError, ValueError) as error:
                detail = f"The agent returned no action. {error}"
                raise AgentFault(StopReason.AGENT_FAILED, clip(detail, 500)) from None

        try:
            yield act
        finally:
            thread.close()

    def _function_for_an_episode(self) -> Function:
        function: Function = self._source if _is_function(self._source) else self._source().act
        return function


class _EpisodeThread:
    """Runs one episode's calls, so that a function that blocks holds up no other episode.

    Python waits for an executor's threads when it exits, so a hung agent would hang the command.
    """

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        Thread(target=self._work, daemon=True).start()

    async def run(self, call: Callable[[], Any]) -> Any:
        outcome: Future[Any] = Future()
        self._calls.put((call, outcome))
        return await asyncio.wrap_future(outcome)

    def close(self) -> None:
        self._calls.put(None)

    def _work(self) -> None:
        for call, outcome in iter(self._calls.get, None):
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(call())
                except BaseException as error:
                    outcome.set_exception(error)


def _is_function(source: object) -> bool:
    return callable(source) and not isinstance(source, type)


def _check_callable(source: Any, name: str) -> None:
    """Raises InputError for a mistake that would otherwise fail every episode."""
    if not _is_function(source) and not callable(getattr(source, "act", None)):
        raise InputError(f"The agent {name!r} must be a function, or a class with a method act.")
    if isinstance(source, type):
        if not _takes(source):
            raise InputError(f"The class {name!r} must be one that can be made with no arguments.")
    elif not callable(source):
        raise InputError(
            f"The agent is one object of {name!r}, whose state all episodes would share. "
            "Give the class, so that each episode gets its own."
        )
    elif not _takes(source, "observation"):
        raise InputError(f"The agent {name!r} must take one argument, the observation.")


def _takes(function: Callable[..., object], *arguments: object) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    except ValueError:  # It is built in, and has no signature to go by.
        return True
    return True
