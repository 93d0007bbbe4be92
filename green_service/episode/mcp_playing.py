"""MCP mode: the agent is told the goal and an address once, and takes its steps through tools."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from green_service.actions.answers import read_answer
from green_service.agents import Act, AgentFault
from green_service.episode.driving import hiding_address
from green_service.episode.episode import Ending, Episode
from green_service.episode.mcp_endpoints import McpEndpoint
from green_service.episode.mcp_tools import EpisodeTools
from green_service.episode.stepping import out_of_time
from green_service.records.episode import StopReason
from green_service.store.log import Turn
from webassay.clock import Stopwatch, running_timeout
from webassay.errors import WebassayError

CLOSING_SECONDS = 30
"""The wait for the agent's reply, which reports its usage, once the episode has ended."""
_NEVER_CONNECTED = "The agent never connected to the MCP endpoint."


@dataclass
class _Request:
    """A tool call that waits for the episode's own task to carry it out."""

    reply: str | None
    """None asks only for another look at the page."""
    done: asyncio.Event = field(default_factory=asyncio.Event)
    was_carried_out: bool = False


class McpPlayer:
    """Plays one episode with an agent that calls tools, and charges it for its own time only.

    The steps are taken in the task that calls `play`, and not in a request's. So a client that
    hangs up cannot cut a step short, and an error that stops the run reaches the scheduler.
    """

    def __init__(self, episode: Episode, check_limits: Callable[[], None]) -> None:
        self._episode = episode
        self._check_limits = check_limits
        self._tools = EpisodeTools(episode, self._submit, lambda: self._submit(None))
        self._requests: asyncio.Queue[_Request | None] = asyncio.Queue()
        """None in it says that the agent has replied, or failed."""
        self._waiting: list[_Request] = []
        self._is_taking_calls = True
        self._spent = 0.0
        self._thinking_seconds = 0.0
        """The agent's time since its last step."""

    async def play(self, act: Act, endpoint: McpEndpoint) -> None:
        """Serves the tools until the episode ends or the agent replies. Raises AgentFault."""
        async with endpoint(self._tools) as url:
            self._redactor = hiding_address(url, "[mcp_url]")
            observation, text = self._episode.mcp_message(url)
            self._episode.shown = self._redactor.hide(text)
            answering = asyncio.ensure_future(act(observation, text))
            answering.add_done_callback(lambda _: self._requests.put_nowait(None))
            try:
                await self._take_calls()
                if self._episode.ending:
                    await self._keep_closing_reply(answering)
                else:
                    await self._take_answer(answering.result())
            except AgentFault as fault:
                raise AgentFault(fault.stop_reason, self._explained(str(fault))) from None
            finally:
                answering.cancel()
                await asyncio.gather(answering, return_exceptions=True)

    async def _submit(self, reply: str | None) -> None:
        """Has a call carried out, and returns when that is done. Raises WebassayError."""
        request = _Request(reply)
        if self._is_taking_calls:
            self._waiting.append(request)
            self._requests.put_nowait(request)
            await request.done.wait()
        if not request.was_carried_out:
            raise WebassayError("The episode has ended. This call was not carried out.")

    async def _take_calls(self) -> None:
        try:
            while not self._episode.ending and (request := await self._next_request()):
                await self._carry_out(request)
                request.was_carried_out = True
                self._waiting.remove(request)
                request.done.set()
        finally:
            self._is_taking_calls = False
            for request in self._waiting:
                request.done.set()

    async def _next_request(self) -> _Request | None:
        limit = self._episode.spec.episode_timeout
        if self._spent >= limit:
            raise out_of_time(limit)
        try:
            with Stopwatch() as watch:
                async with running_timeout(limit - self._spent):
                    request = await self._requests.get()
        except TimeoutError:
            raise out_of_time(limit) from None
        self._charge(watch.seconds)
        return request

    async def _carry_out(self, request: _Request) -> None:
        episode = self._episode
        if request.reply is None:
            # Looking costs no step, so its time is the agent's, or it could look for ever.
            with Stopwatch() as watch:
                await episode.look_again(after_seconds=0)
            self._spent += watch.seconds
            return
        self._check_limits()
        await episode.step([self._redactor.hide(request.reply)], self._thinking_seconds)
        self._thinking_seconds = 0
        self._spent += episode.seconds_waited

    def _charge(self, seconds: float) -> None:
        self._spent += seconds
        self._thinking_seconds += seconds

    async def _keep_closing_reply(self, answering: Awaitable[Sequence[str]]) -> None:
        """Records what the agent says it used. Nothing that it does now can change the outcome."""
        with suppress(WebassayError, TimeoutError):
            async with running_timeout(CLOSING_SECONDS):
                parts = await answering
            self._episode.log.closing_reply, _, _ = read_answer(self._redactor.hide_in(list(parts)))

    async def _take_answer(self, parts: Sequence[str]) -> None:
        """Ends the episode with the reply of an agent that has not called `finish`."""
        episode = self._episode
        reply, move, failure = read_answer(self._redactor.hide_in(list(parts)))
        if failure:
            episode.log.closing_reply = reply
            raise AgentFault(StopReason.AGENT_FAILED, failure)
        await episode.perform(Turn(move, reply, episode.shown, self._thinking_seconds))
        if episode.ending:
            episode.ending = Ending(episode.ending.reason, self._explained(episode.ending.detail))

    def _explained(self, detail: str) -> str:
        remark = "" if self._tools.was_reached else _NEVER_CONNECTED
        return f"{remark} {self._redactor.hide(detail)}".strip()
