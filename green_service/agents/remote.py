"""Talks to an A2A agent, of either protocol version."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Self, TypeVar, cast
from uuid import uuid4

import httpx
from a2a.client import Client, ClientConfig, ClientFactory
from a2a.types import (
    AgentCard,
    Artifact,
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    Role,
    SendMessageConfiguration,
    SendMessageRequest,
    StreamResponse,
    Task,
    TaskState,
    TaskStatus,
)
from a2a.utils.errors import MethodNotFoundError, UnsupportedOperationError
from google.protobuf.json_format import MessageToDict

from green_service.agents import Act, AgentFault
from green_service.agents.card import BINDINGS, CARD_SECONDS, base_url, fetch_card, read_profile
from green_service.agents.streams import apply_event
from green_service.agents.transport import AgentAccess, Unavailable, check_agent_url, guarded_client
from green_service.net.routes import AddressRefused
from green_service.records import task as tasks
from green_service.records.episode import StopReason
from green_service.records.plan import AgentRecord
from webassay.clock import running_timeout
from webassay.errors import InputError, StopRun, WebassayError
from webassay.protocol import Observation
from webassay.redaction import Redactor
from webassay.text import clip
from webassay.wire import STOP_RUN_KEY, encode_step, part_text, state_name

T = TypeVar("T")

_BUSY_STATES = (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)
_ANSWERED_STATES = (TaskState.TASK_STATE_COMPLETED, TaskState.TASK_STATE_INPUT_REQUIRED)
_CANCEL_SECONDS = 2


class RemoteAgent:
    """An AgentClient for an A2A server. It remembers what the server has turned out to support."""

    def __init__(self, url: str, access: AgentAccess, card: AgentCard) -> None:
        self.url = url
        self.access = access
        self.card = card
        self.has_answered = False
        self.only_streams = False
        """Whether it has failed a plain message, and then answered that message as a stream."""
        # A short token could be an ordinary word, and hiding that would change the agent's actions.
        token = (access.token or "").strip()
        self.redactor = Redactor([], tokens={token: "[token]"} if len(token) >= 8 else {})
        self.record = AgentRecord(url=url, profile=read_profile(card), card=MessageToDict(card))

    @classmethod
    async def connect(cls, url: str, access: AgentAccess) -> Self:
        """Reads the agent's card, and returns its client. Raises InputError if it cannot be used."""
        check_agent_url(url, access)
        url = base_url(url)
        return cls(url, access, await fetch_card(url, access))

    async def is_gone(self) -> bool:
        """Returns whether the agent's card can no longer be fetched.

        An agent that still serves its card is running, and has failed only one step.
        """
        try:
            await fetch_card(self.url, self.access)
        except InputError:
            return True
        return False

    async def check_token(self) -> None:
        """Raises InputError if the agent refuses the token, or takes no calls.

        Most agents show their card to anyone. So this asks for a task that does not exist, which
        needs the token and gives the agent no work.
        """
        try:
            async with asyncio.timeout(CARD_SECONDS), guarded_client(self.url, self.access) as http:
                client = _new_client(self.card, http, streaming=False)
                await client.get_task(GetTaskRequest(id=uuid4().hex))
        except (Unavailable, AddressRefused, TimeoutError) as problem:
            reason = str(problem) or f"no answer within {CARD_SECONDS} s"
            raise InputError(f"A call to the address in its card failed: {reason}.") from None
        except Exception as error:  # Servers say in many ways that they have no such task.
            cause = error.__cause__
            if isinstance(cause, httpx.HTTPStatusError) and cause.response.status_code in (
                401,
                403,
            ):
                reason = "It refuses this token." if self.access.token else "It wants a token."
                raise InputError(reason) from None

    @asynccontextmanager
    async def conversation(
        self, context_id: str, timeout: float, task: tasks.Task
    ) -> AsyncIterator[Act]:
        """Opens one episode's conversation, on a connection of its own."""
        async with guarded_client(self.url, self.access) as http:
            conversation = _Conversation(self, http, context_id, timeout)
            try:
                yield conversation.act
            finally:
                await conversation.cancel_unanswered()


def _new_client(card: AgentCard, http: httpx.AsyncClient, *, streaming: bool) -> Client:
    config = ClientConfig(
        httpx_client=http, streaming=streaming, supported_protocol_bindings=list(BINDINGS)
    )
    return ClientFactory(config).create(card)


def _growing_pauses(pause: float, longest: float) -> Iterator[float]:
    while True:
        yield pause
        pause = min(pause * 1.5, longest)


class _Conversation:
    """Sends one episode's steps to a remote agent, and decides who is to blame for a failure."""

    def __init__(
        self, agent: RemoteAgent, http: httpx.AsyncClient, context_id: str, timeout: float
    ) -> None:
        self._agent = agent
        self._http = http
        self._client = _new_client(agent.card, http, streaming=False)
        self._context_id = context_id
        self._timeout = timeout
        self._task: Task | None = None
        self._unavailable: Unavailable | None = None

    async def act(self, observation: Observation, text: str) -> list[str]:
        """Sends a step, and returns the reply's texts. Raises AgentFault or StopRun."""
        message = Message(
            role=Role.ROLE_USER,
            message_id=uuid4().hex,
            context_id=self._context_id,
            parts=encode_step(observation, text, self._agent.record.profile.max_raw_bytes),
        )
        if self._task and self._task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED:
            message.task_id, message.context_id = self._task.id, self._task.context_id
        try:
            async with running_timeout(self._timeout):
                parts = await self._exchange(
                    message, is_long=bool(observation.cdp_url or observation.mcp_url)
                )
        except TimeoutError:
            raise await self._timeout_error() from None
        except (AgentFault, StopRun):
            raise
        except Exception as error:  # The SDK lets many kinds through when a reply is malformed.
            raise await self._error_for(error) from None
        self._agent.has_answered = True
        return parts

    async def cancel_unanswered(self) -> None:
        """Asks the agent to stop working on a step whose answer is no longer wanted."""
        if self._task and self._task.status.state in _BUSY_STATES:
            with suppress(Exception):  # The episode is over, whether or not this works.
                request = CancelTaskRequest(id=self._task.id)
                await asyncio.wait_for(self._client.cancel_task(request), _CANCEL_SECONDS)

    async def _exchange(self, message: Message, *, is_long: bool) -> list[str]:
        """Sends the message plainly, or as a stream to an agent that answers only those."""
        agent = self._agent
        earlier = self._task if message.task_id else None
        if agent.only_streams:
            return await self._stream(message, earlier)
        may_stream = agent.card.capabilities.streaming and not agent.has_answered
        try:
            return await self._send(message, earlier, is_long=is_long)
        except (AgentFault, StopRun):
            raise
        except Exception:  # Servers refuse a method that they lack in many ways.
            if not may_stream:
                raise
        parts = await self._stream(message, earlier)
        agent.only_streams = True
        return parts

    async def _send(self, message: Message, earlier: Task | None, *, is_long: bool) -> list[str]:
        # A tunnel cuts a request that is silent for 100 s, so through one we send and then poll.
        # That also gives a long task's id, without which it could not be canceled.
        configuration = SendMessageConfiguration(
            history_length=0, return_immediately=is_long or self._agent.url.startswith("https:")
        )
        request = SendMessageRequest(message=message, configuration=configuration)

        async def send() -> Message | Task:
            [response] = [event async for event in self._client.send_message(request)]
            return response.message if response.HasField("message") else response.task

        answer = await self._retrying(send)
        # Without blocking, the first answer may show the task as it was before this message.
        return await self._await_answer(answer, earlier, stale=configuration.return_immediately)

    async def _stream(self, message: Message, earlier: Task | None) -> list[str]:
        configuration = SendMessageConfiguration(history_length=0)
        request = SendMessageRequest(message=message, configuration=configuration)

        async def follow() -> Message | Task:
            task = Task(status=TaskStatus(state=TaskState.TASK_STATE_WORKING))
            events = _new_client(self._agent.card, self._http, streaming=True).send_message(request)
            async with aclosing(cast(AsyncGenerator[StreamResponse, None], events)):
                async for event in events:
                    if event.HasField("message"):
                        return event.message
                    apply_event(task, event)
                    self._task = task
                    # A server may leave the stream open after its answer.
                    if task.status.state not in _BUSY_STATES and task != earlier:
                        break
            return task

        return await self._await_answer(await self._retrying(follow), earlier, stale=False)

    async def _await_answer(
        self, answer: Message | Task, earlier: Task | None, *, stale: bool
    ) -> list[str]:
        """Polls a task until it has its answer. With `stale`, it must also differ from before."""
        if isinstance(answer, Message):
            self._task = None
            return self._texts(answer)
        self._task = answer
        pauses = _growing_pauses(0.02, 1)
        poll = GetTaskRequest(id=answer.id, history_length=0)
        while self._task.status.state in _BUSY_STATES or (stale and self._task == earlier):
            await asyncio.sleep(next(pauses))
            self._task = await self._retrying(lambda: self._client.get_task(poll))
        return self._read(self._task, earlier)

    async def _retrying(self, call: Callable[[], Awaitable[T]]) -> T:
        """Repeats a call while the agent is unavailable, until the step's deadline cancels it."""
        pauses = _growing_pauses(0.1, 5)
        while True:
            try:
                result = await call()
            except Unavailable as unavailable:
                self._unavailable = unavailable
                await asyncio.sleep(max(next(pauses), unavailable.retry_after))
            else:
                self._unavailable = None
                return result

    def _read(self, task: Task, earlier: Task | None) -> list[str]:
        """Returns the texts of a task that has ended, or raises the failure that it reports."""
        status = self._texts(task.status.message)
        if task.status.state in _ANSWERED_STATES:
            # A task that lasts for several steps keeps the artifacts of the earlier ones.
            fresh = [a for a in task.artifacts if not earlier or a not in earlier.artifacts]
            if not fresh and not status:  # The agent has sent the same action again.
                fresh = task.artifacts[-1:]
            return status + [text for artifact in fresh for text in self._texts(artifact)]
        reason = clip(" ".join(status), 600) or "It gave no reason."
        if MessageToDict(task.status.message.metadata).get(STOP_RUN_KEY) is True:
            raise StopRun(reason)
        state = state_name(task.status.state)
        raise AgentFault(StopReason.AGENT_FAILED, f"The agent's task ended as {state}: {reason}")

    def _texts(self, holder: Message | Artifact) -> list[str]:
        return [self._agent.redactor.hide(part_text(part)) for part in holder.parts]

    async def _timeout_error(self) -> WebassayError:
        """Returns the error for a step whose time ran out."""
        if self._unavailable is None:
            return AgentFault.no_reply(self._timeout)
        problem = f"for {self._timeout:g} s ({self._unavailable})"
        if await self._agent.is_gone():
            return StopRun(f"The agent at {self._agent.url} is gone: unreachable {problem}.")
        return AgentFault(StopReason.AGENT_TIMEOUT, f"The agent took no message {problem}.")

    async def _error_for(self, error: Exception) -> WebassayError:
        """Returns StopRun if no later step can succeed either, and otherwise AgentFault."""
        agent = self._agent
        detail = agent.redactor.hide(clip(str(error), 500)) or type(error).__name__
        is_unsupported = isinstance(error, MethodNotFoundError | UnsupportedOperationError)
        if is_unsupported and not agent.has_answered:
            return StopRun(
                f"The agent at {agent.url} takes no message ({detail}). If it only streams, "
                "its card must say so, with capabilities.streaming."
            )
        cause = error.__cause__
        if isinstance(cause, httpx.HTTPStatusError):
            status = cause.response.status_code
            detail = f"HTTP {status}"
            reason = f"The agent at {agent.url} answered HTTP {status}."
            if status == 401 or (status == 403 and not agent.has_answered):
                return StopRun(f"{reason} Give its token as agent_token (--agent-token).")
            if status in (404, 405) and not agent.has_answered:
                return StopRun(
                    f"{reason} Its card sends callers to {cause.request.url}: correct that."
                )
            if await agent.is_gone():
                return StopRun(f"{reason} Its card is gone too.")
        return AgentFault(StopReason.AGENT_FAILED, f"The agent's server failed: {detail}")
