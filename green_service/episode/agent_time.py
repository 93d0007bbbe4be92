"""What `episode_timeout` counts: the agent's own time, and the waits that it asks for."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from green_service.agents import AgentFault
from green_service.records.episode import Step, StopReason
from webassay.clock import Stopwatch, running_timeout

T = TypeVar("T")

_DEFAULT_WAIT_MS = 1000


class AgentTime:
    """The time that an agent has left in one episode."""

    def __init__(self, limit: float, *, is_in_process: bool = False) -> None:
        """An agent in this process can hold the event loop up, and that time is then its own."""
        self._limit = limit
        self._is_in_process = is_in_process
        self._spent = 0.0

    async def spend_on(self, ask: Callable[[], Awaitable[T]]) -> tuple[T, float]:
        """Returns the agent's reply and the seconds that it took. Raises AgentFault."""
        if self._spent >= self._limit:
            raise self._used_up()
        try:
            with Stopwatch() as watch:
                async with running_timeout(self._limit - self._spent):
                    reply = await ask()
        except TimeoutError:
            raise self._used_up() from None
        self._spent += watch.seconds
        return reply, watch.wall_seconds if self._is_in_process else watch.seconds

    def charge_wait(self, step: Step) -> None:
        """Charges the wait, if that is what the step's action asked for."""
        wait_ms = step.arguments.get("wait_ms", _DEFAULT_WAIT_MS)
        if step.name == "noop" and isinstance(wait_ms, int | float):
            self._spent += wait_ms / 1000

    def _used_up(self) -> AgentFault:
        detail = f"The agent's replies and waits took over {self._limit:g} s."
        return AgentFault(StopReason.EPISODE_TIMEOUT, detail)
