"""Serves a step-by-step web agent: one agent object for each episode."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.types import AgentExtension, AgentSkill, Message, Part
from google.protobuf.json_format import ParseDict

from webassay.answers import Answer, reply_parts
from webassay.errors import InputError, StopRun, WebassayError
from webassay.protocol import EXTENSION_URI, AgentProfile, Observation, Reply
from webassay.serving.card import new_card
from webassay.serving.episodes import EpisodeState, EpisodeStates, short_hash
from webassay.serving.server import ServerSettings, Service, serve
from webassay.serving.tasks import BoundedTaskStore, open_task, updater_for
from webassay.text import clip, encodable
from webassay.wire import MAX_RAW_BYTES, STOP_RUN_KEY, decode_step, message_limit

MAX_HELD_EPISODES = 4096
"""Enough for four runs at green's highest concurrency."""
IDLE_SECONDS = 900
_REQUEST_MARGIN_BYTES = 2_000_000
"""For what a request holds beside the message, and for callers that write JSON less tightly."""

logger = logging.getLogger(__name__)


class Agent(Protocol):
    """Plays one episode."""

    def act(self, observation: Observation) -> Answer | Awaitable[Answer]:
        """Returns the next action: a string, a `Reply`, a CLA action, or a list of actions.

        It may be `async`; a plain method runs in a thread.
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
    max_episodes: int = MAX_HELD_EPISODES,
    idle_seconds: float = IDLE_SECONDS,
) -> None:
    """Serves over A2A until interrupted, calling `make_agent` at the start of each episode.

    It holds the agent objects of at most `max_episodes` episodes, each until `idle_seconds` after
    its last step. A later step of an episode whose object was dropped stops green's run.
    """
    if max_episodes < 1 or idle_seconds <= 0:
        raise InputError("max_episodes and idle_seconds must be greater than 0.")
    profile = profile or AgentProfile()
    if "raw" in (profile.observe or []) and profile.max_raw_bytes is None:
        profile = profile.model_copy(update={"max_raw_bytes": MAX_RAW_BYTES})
    params = profile.model_dump(exclude={"name", "description"}, exclude_none=True)
    extension = ParseDict({"uri": EXTENSION_URI, "params": params}, AgentExtension())
    skill = AgentSkill(
        id="browse", name="Operate a browser", description=profile.description, tags=["web"]
    )
    service = Service(
        card=new_card(profile.name, profile.description, skill, extension),
        executor=_StepExecutor(
            make_agent, EpisodeStates(max_episodes, idle_seconds), profile.max_raw_bytes
        ),
        # Every episode may have an answered step that green has yet to poll for.
        tasks=BoundedTaskStore(
            listable=bool(token), kept_tasks=max(max_episodes, MAX_HELD_EPISODES)
        ),
        max_request_bytes=message_limit(profile.max_raw_bytes) + _REQUEST_MARGIN_BYTES,
    )
    serve(
        service, ServerSettings(host=host, port=port, card_url=card_url, token=token, tunnel=tunnel)
    )


class _StepExecutor(AgentExecutor):
    """Answers each step message with the next action of its episode's agent."""

    def __init__(
        self,
        make_agent: Callable[[], Agent],
        episodes: EpisodeStates[Agent],
        max_raw_bytes: int | None,
    ) -> None:
        self._make_agent = make_agent
        self._episodes = episodes
        self._max_raw_bytes = max_raw_bytes
        # The default pool has a handful of threads, which would queue episodes behind each other.
        self._threads = ThreadPoolExecutor(max_workers=MAX_HELD_EPISODES)

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        task = await open_task(context, event_queue)
        try:
            parts = await self._answer(task.context_id, context.message or Message())
        except InputError as error:
            await task.reject(task.new_agent_message([Part(text=encodable(str(error)))]))
        except WebassayError as error:
            metadata = {STOP_RUN_KEY: isinstance(error, StopRun)}
            reason = Part(text=encodable(str(error)))
            await task.failed(task.new_agent_message([reason], metadata))
        except Exception:
            logger.exception("The agent failed")
            note = Part(text="The agent raised an exception. Its server's log has the details.")
            await task.failed(task.new_agent_message([note]))
        else:
            await task.add_artifact([Part(text=text) for text in parts], name="action")
            await task.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await updater_for(context, event_queue).cancel()

    async def _answer(self, context_id: str, message: Message) -> list[str]:
        # In a thread, since unpacking a large page would hold up every other episode.
        observation = await asyncio.get_running_loop().run_in_executor(
            self._threads, decode_step, message.parts, self._max_raw_bytes
        )
        message_hash = short_hash(message.message_id)
        async with self._episodes.step(context_id, observation) as state:
            # Green sends a message again when the connection drops. That must not cost twice.
            if state.last_reply is None or state.last_message_hash != message_hash:
                state.last_reply = await self._act(state, observation)
                state.last_message_hash = message_hash
            return state.last_reply

    async def _act(self, state: EpisodeState[Agent], observation: Observation) -> list[str]:
        """Calls the episode's agent, and returns the text of each part of its reply."""

        def call() -> Answer | Awaitable[Answer]:
            if state.agent is None:
                logger.debug("Episode %r has started", clip(observation.episode_id, 100))
                state.agent = self._make_agent()
            return state.agent.act(observation)

        answer = await asyncio.get_running_loop().run_in_executor(self._threads, call)
        if inspect.isawaitable(answer):
            answer = await answer
        if isinstance(answer, str):  # Callers of the plain routes look for the field `action`.
            answer = Reply(action=encodable(answer))
        try:
            return reply_parts(answer)
        except (TypeError, ValueError) as error:
            raise WebassayError(f"The agent returned no action. {error}") from None
