"""Reaching the agent under test."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from green_service.records.episode import StopReason
from green_service.records.plan import AgentRecord
from green_service.records.task import Task
from webassay.errors import WebassayError
from webassay.protocol import Observation

Act = Callable[[Observation, str], Awaitable[Sequence[str]]]
"""Sends a step's data and text to the agent, and returns the text of each part of its reply."""


class AgentClient(Protocol):
    record: AgentRecord

    def conversation(
        self, context_id: str, timeout: float, task: Task
    ) -> AbstractAsyncContextManager[Act]:
        """One episode's steps. Only the oracle looks at the task."""


class AgentFault(WebassayError):
    """The agent failed this episode."""

    def __init__(self, stop_reason: StopReason, detail: str) -> None:
        super().__init__(detail)
        self.stop_reason = stop_reason
