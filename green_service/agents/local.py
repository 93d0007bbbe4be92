"""Plays an agent that is a function in the caller's own process."""

import asyncio
import inspect
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any

from pydantic import BaseModel

from green_service.agents import Act, AgentFault
from green_service.records.episode import StopReason
from green_service.records.plan import AgentRecord
from green_service.records.task import Task
from webassay.clock import running_timeout
from webassay.errors import StopRun
from webassay.protocol import AgentProfile, Observation
from webassay.text import clip

Answer = str | dict[str, Any] | BaseModel
Function = Callable[[Observation], Answer | Awaitable[Answer]]


def reply_text(answer: object) -> str:
    """Returns a function's answer as the text that a remote agent would send. Raises TypeError."""
    if isinstance(answer, BaseModel):
        answer = answer.model_dump(mode="json", exclude_none=True)
    if not isinstance(answer, str | dict):
        raise TypeError(
            "An action is a string such as \"click('12')\", or a CLA action such as "
            f"{{'type': 'type', 'text': 'hi'}}, and not {type(answer).__name__}."
        )
    return answer if isinstance(answer, str) else json.dumps(answer)


class LocalAgent:
    """An AgentClient that calls a function, plain or async, with each observation."""

    def __init__(self, function: Function) -> None:
        self._function = function
        name = getattr(function, "__name__", type(function).__name__)
        self.record = AgentRecord(profile=AgentProfile(name=name, description="A local function."))

    @asynccontextmanager
    async def conversation(self, context_id: str, timeout: float, task: Task) -> AsyncIterator[Act]:
        # A thread of its own, so that a function that blocks holds up no other episode.
        thread = ThreadPoolExecutor(1)

        async def act(observation: Observation, _: str) -> list[str]:
            loop = asyncio.get_running_loop()
            try:
                async with running_timeout(timeout) as deadline:
                    answer = await loop.run_in_executor(thread, self._function, observation)
                    if inspect.isawaitable(answer):
                        answer = await answer
                    return [reply_text(answer)]
            except StopRun:
                raise
            except Exception as error:
                if deadline.expired():
                    raise AgentFault.no_reply(timeout) from None
                logging.getLogger("webassay").exception("The agent raised an exception")
                detail = f"The agent raised {type(error).__name__}. The log has the details."
                raise AgentFault(StopReason.AGENT_FAILED, clip(detail, 500)) from None

        try:
            yield act
        finally:
            thread.shutdown(wait=False)
