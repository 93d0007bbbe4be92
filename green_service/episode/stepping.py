"""Plays an episode step by step, and charges the agent for its own time only."""

from collections.abc import Awaitable, Generator, Sequence
from time import monotonic
from typing import Any

from green_service.agents import Act, AgentFault, ElementMissing
from green_service.episode.episode import Episode
from green_service.records.episode import StopReason
from webassay.clock import Stopwatch, running_timeout

ELEMENT_SECONDS = 10
"""How long a script's element is waited for."""
_LOOK_SECONDS = 0.25


async def play_by_steps(episode: Episode, act: Act, *, is_in_process: bool) -> None:
    """Asks the agent for one action after another, until the episode ends. Raises AgentFault.

    `episode_timeout` counts the agent's replies and the waits that it asks for.
    """
    limit = episode.spec.episode_timeout
    spent = 0.0
    waited_for_element = 0.0
    while not episode.ending:
        if spent >= limit:
            raise out_of_time(limit)
        asking = _LoopMeter(act(*episode.message))
        try:
            with Stopwatch() as watch:
                async with running_timeout(limit - spent):
                    reply = await asking
        except TimeoutError:
            raise out_of_time(limit) from None
        except ElementMissing as missing:
            if waited_for_element >= ELEMENT_SECONDS:
                detail = f"{missing} None appeared within {ELEMENT_SECONDS} s."
                raise ElementMissing(detail) from None
            with Stopwatch() as looking:
                await episode.look_again(after_seconds=_LOOK_SECONDS)
            waited_for_element += looking.seconds
            continue
        waited_for_element = 0
        seconds = watch.seconds
        if is_in_process:
            # The stopwatch stands still while the loop is blocked, even by the agent itself.
            seconds = min(seconds + asking.blocked_seconds, watch.wall_seconds)
            if spent + seconds > limit:
                raise out_of_time(limit)
        await episode.step(reply, seconds, seconds_left=limit - spent - seconds)
        spent += seconds + episode.seconds_waited


def out_of_time(limit: float) -> AgentFault:
    """Returns the fault of an agent that has used up an episode's seconds."""
    return AgentFault(
        StopReason.EPISODE_TIMEOUT, f"The agent's replies and waits took over {limit:g} s."
    )


class _LoopMeter:
    """Awaits a reply, and adds up the time for which its code keeps the event loop to itself."""

    def __init__(self, reply: Awaitable[Sequence[str]]) -> None:
        self._reply = reply
        self.blocked_seconds = 0.0

    def __await__(self) -> Generator[Any, Any, Sequence[str]]:
        coroutine = self._reply.__await__()
        interruption: BaseException | None = None
        while True:
            resumed = monotonic()
            try:
                waiting_for = coroutine.throw(interruption) if interruption else next(coroutine)
            except StopIteration as finished:
                reply: Sequence[str] = finished.value
                return reply
            finally:
                self.blocked_seconds += monotonic() - resumed
            try:
                interruption = None
                yield waiting_for
            except BaseException as error:
                interruption = error  # Such as a cancellation, which is the reply's to handle.
