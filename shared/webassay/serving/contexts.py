"""The agent objects that a server holds, one for each episode."""

import asyncio
import hashlib
import time
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from webassay.errors import StopRun
from webassay.protocol import Observation, Reply

_REMEMBERED_DROPS = 100_000

AgentT = TypeVar("AgentT")


@dataclass
class Context(Generic[AgentT]):
    """What the server knows about one episode."""

    agent: AgentT | None = None
    last_answer: tuple[bytes, Reply] | None = None
    """The fingerprint of the last message's id, and the reply to that message."""
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    open_steps: int = 0
    last_used: float = 0


def fingerprint(identifier: str) -> bytes:
    """Stands in for an id, which a caller can make megabytes long."""
    return hashlib.sha256(identifier.encode()).digest()[:16]


class Contexts(Generic[AgentT]):
    """Holds the contexts of the most recently active episodes.

    An episode's end is never announced, so a context is dropped when it has been idle for too
    long, or to make room. If its episode then goes on after all, the step fails: a new agent
    object would play on without its memory, and the agent would get the blame.
    """

    def __init__(self, limit: int, idle_seconds: float) -> None:
        self._limit = limit
        self._idle_seconds = idle_seconds
        self._held: OrderedDict[bytes, Context[AgentT]] = OrderedDict()
        self._dropped: OrderedDict[bytes, None] = OrderedDict()

    @asynccontextmanager
    async def step(
        self, context_id: str, observation: Observation
    ) -> AsyncIterator[Context[AgentT]]:
        """Yields the episode's context, to one step at a time. Raises StopRun if it was lost."""
        key = fingerprint(context_id)
        if key not in self._held:
            # Green names the context after the episode, which shows a loss across a restart too.
            # A recorded step that someone sends by hand, in a new context, is answered.
            was_begun = key in self._dropped or observation.episode_id == context_id
            if observation.step > 0 and was_begun:
                raise StopRun(self._loss(key, observation.step))
            self._held[key] = Context()
        context = self._held[key]
        context.open_steps += 1
        self._drop_stale()
        try:
            async with context.turn:
                yield context
        finally:
            context.open_steps -= 1
            context.last_used = time.monotonic()
            self._held.move_to_end(key)

    def _drop_stale(self) -> None:
        excess = len(self._held) - self._limit
        expired = time.monotonic() - self._idle_seconds
        stale: list[bytes] = []
        for key, context in self._held.items():  # from the one that has been idle for longest
            if context.open_steps:
                continue
            if len(stale) >= excess and context.last_used > expired:
                break
            stale.append(key)
        for key in stale:
            del self._held[key]
            self._dropped[key] = None
        while len(self._dropped) > _REMEMBERED_DROPS:
            self._dropped.popitem(last=False)

    def _loss(self, key: bytes, step: int) -> str:
        if key in self._dropped:
            cause = (
                f"It holds {self._limit} episodes at most, each for {self._idle_seconds:g} s after "
                "its last step. Resume the run, with a lower concurrency if it had that many."
            )
        else:
            cause = "It was restarted, or another server got the earlier steps. Resume the run."
        return f"The agent's server has lost the state of an episode at step {step}. {cause}"
