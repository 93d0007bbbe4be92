"""Serves a step-by-step web agent: one agent object for each episode."""

import asyncio
import inspect
import logging
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Protocol

from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.types import AgentExtension, AgentSkill, Message, Part
from google.protobuf.json_format import ParseDict

from webassay.errors import InputError, StopRun, WebassayError
from webassay.protocol import EXTENSION_URI, AgentProfile, Observation, Reply
from webassay.serving.card import new_card
from webassay.serving.server import ServerSettings, Service, serve
from webassay.serving.tasks import BoundedTaskStore, open_task, updater_for
from webassay.text import encodable
from webassay.wire import STOP_RUN_KEY, decode_step

MAX_CONTEXTS = 512
IDLE_SECONDS = 900
_MAX_REQUEST_BYTES = 10_000_000

logger = logging.getLogger(__name__)


class Agent(Protocol):
    """Plays one episode."""

    def act(self, observation: Observation) -> str | Reply | Awaitable[str | Reply]:
        """The next action. It may be `async`; a plain method runs in a thread.

        Raise `StopRun` when no further episode can succeed, such as on a wrong key.
        """


def serve_agent(
    make_agent: Callable[[], Agent],
    profile: AgentProfile | None = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8001,
    card_url: str | None = None,
    token: str | None = None,
    tunnel: bool = False,
) -> None:
    """Serves over A2A until interrupted, calling `make_agent` at the start of each episode."""
    profile = profile or AgentProfile()
    wishes = profile.model_dump(include={"observe", "actions", "model", "drive"}, exclude_none=True)
    extension = ParseDict({"uri": EXTENSION_URI, "params": wishes}, AgentExtension())
    skill = AgentSkill(
        id="browse", name="Operate a browser", description=profile.description, tags=["web"]
    )
    service = Service(
        card=new_card(profile.name, profile.description, skill, extension),
        executor=_StepExecutor(make_agent),
        tasks=BoundedTaskStore(listable=bool(token)),
        max_request_bytes=_MAX_REQUEST_BYTES,
    )
    serve(
        service, ServerSettings(host=host, port=port, card_url=card_url, token=token, tunnel=tunnel)
    )


@dataclass
class _Context:
    agent: Agent | None = None
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    last_used: float = 0
    last_answer: tuple[str, Reply] | None = None


class _StepExecutor(AgentExecutor):
    def __init__(self, make_agent: Callable[[], Agent]) -> None:
        self._make_agent = make_agent
        self._contexts: OrderedDict[str, _Context] = OrderedDict()
        # The default pool has a handful of threads, which would queue episodes behind each other.
        self._threads = ThreadPoolExecutor(max_workers=MAX_CONTEXTS)

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        task = await open_task(context, event_queue)
        try:
            reply = await self._answer(task.context_id, context.message or Message())
        except InputError as error:
            await task.reject(task.new_agent_message([Part(text=str(error))]))
        except WebassayError as error:
            metadata = {STOP_RUN_KEY: isinstance(error, StopRun)}
            await task.failed(task.new_agent_message([Part(text=str(error))], metadata))
        except Exception:
            logger.exception("The agent failed")
            note = Part(text="The agent raised an exception. Its server's log has the details.")
            await task.failed(task.new_agent_message([note]))
        else:
            # As JSON text, since a data part would turn the token counts into floats.
            await task.add_artifact([Part(text=reply.model_dump_json())], name="action")
            await task.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await updater_for(context, event_queue).cancel()

    async def _answer(self, context_id: str, message: Message) -> Reply:
        observation = decode_step(message.parts)
        context = self._context(context_id)
        async with context.turn:
            # Green sends a message again when the connection drops. That must not cost twice.
            if context.last_answer is None or context.last_answer[0] != message.message_id:
                context.last_answer = message.message_id, await self._act(context, observation)
            return context.last_answer[1]

    async def _act(self, context: _Context, observation: Observation) -> Reply:
        def call() -> str | Reply | Awaitable[str | Reply]:
            if context.agent is None:
                context.agent = self._make_agent()
            return context.agent.act(observation)

        answer = await asyncio.get_running_loop().run_in_executor(self._threads, call)
        if inspect.isawaitable(answer):
            answer = await answer
        reply = answer if isinstance(answer, Reply) else Reply(action=encodable(answer))
        reply.action, reply.reasoning = encodable(reply.action), encodable(reply.reasoning)
        return reply

    def _context(self, context_id: str) -> _Context:
        """The end of an episode is never announced, so idle contexts expire."""
        context = self._contexts.pop(context_id, None) or _Context()
        context.last_used = time.monotonic()
        self._contexts[context_id] = context
        while (
            len(self._contexts) > MAX_CONTEXTS
            or next(iter(self._contexts.values())).last_used < context.last_used - IDLE_SECONDS
        ):
            self._contexts.popitem(last=False)
        return context
