"""Holds a server's agent objects, one for each episode, in bounded memory."""

import asyncio
import hashlib
import time
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from webassay.errors import StopRun
from webassay.protocol import Observation

_REMEMBERED_DROPS = 100_000

AgentT = TypeVar("AgentT")


@dataclass
class EpisodeState(Generic[AgentT]):
    """What the server knows about one episode."""

    agent: AgentT | None = None
    last_message_hash: bytes | None = None
    last_reply: list[str] | None = None
    """The text of each of its parts."""
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    open_steps: int = 0
    last_used: float = 0


def short_hash(identifier: str) -> bytes:
    """Returns a hash to keep in place of an id, which a caller can make megabytes long."""
    return hashlib.sha256(identifier.encode()).digest()[:16]


class EpisodeStates(Generic[AgentT]):
    """Holds the state of the most recently active episodes, by A2A context id.

    An episode's end is never announced, so its state is dropped when it has been idle for too long,
    or to make room. If the episode then goes on after all, the step fails: a new agent object would
    play on without its memory, and the agent would get the blame.
    """

    def __init__(self, limit: int, idle_seconds: float) -> None:
        self._limit = limit
        self._idle_seconds = idle_seconds
        self._held: OrderedDict[bytes, EpisodeState[AgentT]] = OrderedDict()
        self._dropped: OrderedDict[bytes, None] = OrderedDict()

    @asynccontextmanager
    async def step(
        self, context_id: str, observation: Observation
    ) -> AsyncIterator[EpisodeState[AgentT]]:
        """Yields the episode's state, to one step at a time. Raises StopRun if it was lost."""
        key = short_hash(context_id)
        if key not in self._held:
            # Green names the context after the episode, which shows a loss across a restart too.
            # A recorded step that someone sends by hand, in a new context, is answered.
            was_begun = key in self._dropped or observation.episode_id == context_id
            if observation.step > 0 and was_begun:
                raise StopRun(self._describe_loss(key, observation.step))
            self._held[key] = EpisodeState()
        state = self._held[key]
        state.open_steps += 1
        self._drop_stale()
        try:
            async with state.lock:
                yield state
        finally:
            state.open_steps -= 1
            state.last_used = time.monotonic()
            self._held.move_to_end(key)

    def _drop_stale(self) -> None:
        excess = len(self._held) - self._limit
        expired = time.monotonic() - self._idle_seconds
        stale: list[bytes] = []
        for key, state in self._held.items():  # The longest idle comes first.
            if state.open_steps:
                continue
            if len(stale) >= excess and state.last_used > expired:
                break
            stale.append(key)
        for key in stale:
            del self._held[key]
            self._dropped[key] = None
        while len(self._dropped) > _REMEMBERED_DROPS:
            self._dropped.popitem(last=False)

    def _describe_loss(self, key: bytes, step: int) -> str:
        if key in self._dropped:
            cause = (
                f"It holds {self._limit} episodes at most, each for {self._idle_seconds:g} s after "
                "its last step. Resume the run, with a lower concurrency if it had that many."
            )
        else:
            cause = "It was restarted, or another server got the earlier steps. Resume the run."
        return f"The agent's server has lost the state of an episode at step {step}. {cause}"
