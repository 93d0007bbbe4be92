"""Connects green to the agent under test, whether it is a server, a function or a script."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol, Self

from green_service.records.episode import StopReason
from green_service.records.plan import AgentRecord
from green_service.records.task import Task
from webassay.actions import SUBSETS
from webassay.errors import InputError, WebassayError
from webassay.protocol import AgentProfile, Observation
from webassay.text import clip

Act = Callable[[Observation, str], Awaitable[Sequence[str]]]
"""Sends a step's data and text to the agent, and returns the text of each part of its reply."""


class AgentClient(Protocol):
    """Green's side of one agent: what to record about it, and how to send it steps."""

    record: AgentRecord

    def conversation(
        self, context_id: str, timeout: float, task: Task
    ) -> AbstractAsyncContextManager[Act]:
        """Opens one episode's conversation, and yields the function that sends each step.

        Only scripted agents look at the task.
        """


class AgentFault(WebassayError):
    """The agent failed this episode."""

    def __init__(self, stop_reason: StopReason, detail: str) -> None:
        super().__init__(detail)
        self.stop_reason = stop_reason

    @classmethod
    def no_reply(cls, seconds: float) -> Self:
        """Returns the fault of an agent that let a step's time run out."""
        return cls(StopReason.AGENT_TIMEOUT, f"No reply within {seconds:g} s.")


class ElementMissing(AgentFault):
    """A script names an element that the page does not have, or does not have yet."""

    def __init__(self, detail: str) -> None:
        super().__init__(StopReason.AGENT_FAILED, detail)


def check_subsets(profile: AgentProfile) -> None:
    """Raises InputError if an agent asks for an action subset that does not exist."""
    if unknown := set(profile.actions or []) - SUBSETS.keys():
        raise InputError(
            f"The agent asks for the action subset {clip(min(unknown), 80)!r}. "
            f"The subsets: {', '.join(SUBSETS)}"
        )
