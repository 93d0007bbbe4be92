"""One attempt at one episode. Every way of playing goes through this class."""

import asyncio
import shutil
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from math import inf
from time import monotonic
from typing import Protocol
from uuid import uuid4

from green_service.actions.dialects import Screen
from green_service.actions.moves import Vetter
from green_service.actions.replies import read_parts
from green_service.episode.batch import Batch, last_point
from green_service.episode.cdp_endpoints import CdpEndpoint, on_loopback
from green_service.episode.model_user import ModelUser
from green_service.episode.observation import ObservationBuilder
from green_service.episode.tracing import is_private, keep_trace
from green_service.grading.code.functions import run_code
from green_service.grading.outcome import grade
from green_service.grading.policies import broken_so_far
from green_service.records.episode import EpisodeRecord, StopReason, last_reply_in, replies_in
from green_service.records.plan import PlannedEpisode
from green_service.records.verdict import Grading
from green_service.records.worker_messages import Action, EnvironmentFault, EpisodeSpec, StepResult
from green_service.store.folder import RunFolder
from green_service.store.log import EpisodeLog, Turn
from green_service.tasks.catalogue import drawn
from green_service.workers.environment import Environment
from green_service.workers.pool import Pool
from webassay.pictures import size_of
from webassay.protocol import Channel, Observation

UNUSABLE_IN_A_ROW = 3
"""So many replies without an action end an episode."""
_DEFAULT_WAIT_MS = 1000


class Steppable(Protocol):
    """What an episode is played on: a worker's browser, or a site that a person opens."""

    async def reset(self) -> StepResult: ...

    async def step(self, action: Action | None, *, is_last: bool = False) -> StepResult: ...

    async def sample(self, *, thorough: bool = False) -> StepResult: ...


@dataclass(frozen=True)
class Ending:
    """Why an episode stopped."""

    reason: StopReason
    detail: str = ""


class Episode:
    """Plays and records one attempt: `open` it, `step` until it has an `ending`, and `finish` it.

    Call `close` last. Finishing comes first, so that a stop during the teardown loses nothing.
    """

    def __init__(
        self, folder: RunFolder, planned: PlannedEpisode, user: ModelUser | None = None
    ) -> None:
        plan = folder.plan
        listed = plan.tasks_by_name[planned.task_name]
        self.planned = planned
        self.task = drawn(listed, planned.seed)
        self.log = EpisodeLog(folder, folder.new_attempt(planned))
        if listed.drawn_by:
            self.log.attempt.keep_task(self.task)
        self.id = uuid4().hex
        """The agent knows the episode by this, which gives away neither the task nor the seed."""
        self.latest = StepResult()
        self.ending: Ending | None = None
        self.grading: Grading | None = None
        """It is set by `finish`."""
        self.cdp_url: str | None = None
        self._folder = folder
        self._user = user
        self.spec = self._make_spec()
        self.shown = ""
        """In MCP mode, the text that the agent was given last."""
        self._observations = ObservationBuilder(self.id, self.task, plan, self.log.steps)
        self._pointer: tuple[float, float] | None = None
        self._message: tuple[Observation, str] | None = None
        self._looking_seconds = 0.0
        """The time that `look_again` has taken since the last step."""
        self._browser: Environment | None = None
        self._teardown = AsyncExitStack()

    async def open(self, pool: Pool, cdp_endpoint: CdpEndpoint = on_loopback) -> None:
        """Sets the task up in a browser. If that fails, the episode ends with the fault."""
        enter = self._teardown.enter_async_context
        timeout = self._folder.plan.config.browser_timeout
        try:
            self._browser = await enter(pool.environment(self.spec, timeout))
        except EnvironmentFault as fault:
            self.ending = Ending(StopReason.ENVIRONMENT_FAULT, str(fault))
            return
        await self.open_on(self._browser)
        if self.spec.drive:
            self.cdp_url = await enter(cdp_endpoint(self._browser))

    async def open_on(self, environment: Steppable) -> None:
        """Sets the task up in an environment that the caller provides."""
        self._environment = environment
        began = monotonic()
        self._record(await environment.reset(), monotonic() - began, Turn())

    @property
    def message(self) -> tuple[Observation, str]:
        """The data and the text that the agent is sent for its next step."""
        if self._message is None:
            self._message = self._observations.message(self.latest)
        return self._message

    def drive_message(self) -> tuple[Observation, str]:
        """Returns the one message that a driving agent is sent."""
        assert self.cdp_url
        return self._observations.drive_message(
            self.latest, self.cdp_url, self.spec.episode_timeout
        )

    def mcp_message(self, url: str) -> tuple[Observation, str]:
        """Returns the one message that an agent which acts through MCP is sent."""
        return self._observations.mcp_message(self.latest, url, self.spec.episode_timeout)

    @property
    def tool_names(self) -> list[str]:
        """The actions to offer as MCP tools."""
        return self._observations.tool_names()

    def tool_result(self, *, with_task: bool) -> tuple[Observation, str]:
        """Returns the data and the text that an MCP tool answers with."""
        observation, self.shown = self._observations.tool_result(self.latest, with_task=with_task)
        return observation, self.shown

    async def step(
        self, parts: Sequence[str], agent_seconds: float = 0, seconds_left: float = inf
    ) -> None:
        """Reads the agent's reply to `message`, and carries its actions out until one fails.

        `seconds_left` is how long the reply's own waits may take before the agent is out of time.
        """
        seen = self.latest.view.document
        reply = read_parts(parts, self._observations.max_batch)
        sent = self.shown or self.message[1]
        batch = Batch(reply, sent, agent_seconds, lambda: self._vetter(seen))
        self.shown = ""
        is_last_reply = len(replies_in(self.log.steps)) + 1 >= self._observations.max_steps
        for turn in batch.turns():
            if turn.continues and self.seconds_waited >= seconds_left:
                return  # The caller, who keeps the time, ends the episode.
            if turn.move.action:
                turn.move.action.is_in_last_reply = is_last_reply
            await self.perform(turn, is_last=is_last_reply and batch.is_at_its_end)
            if self.ending or turn.move.error or self.latest.cuts_reply_short:
                break
        self.ending = self.ending or self._limit_reached()

    @property
    def seconds_waited(self) -> float:
        """The time that the latest reply has asked to wait, or to hold a key."""
        steps = last_reply_in(self.log.steps)
        waits = [s.arguments.get("wait_ms", _DEFAULT_WAIT_MS) for s in steps if s.name == "noop"]
        waits += [step.held_ms for step in steps]
        return sum(wait for wait in waits if isinstance(wait, int | float)) / 1000

    async def perform(self, turn: Turn, *, is_last: bool = False) -> None:
        """Carries out a move that has been vetted, and records it."""
        began = monotonic()
        action = turn.move.action
        has_a_user = self.task.user or self.task.policies
        if self._user and has_a_user and action and action.name == "send_msg_to_user":
            action.user_reply = await self._user.reply(self.task, action.arguments["text"])
        if self.ending:
            # A driving agent answers after its task has ended. The reward must not count twice.
            result = self.latest.model_copy(update={"reward": 0, "navigations": []})
        else:
            result = await self._environment.step(action, is_last=is_last)
        if action and not result.error:
            self._pointer = last_point(action) or self._pointer
        self._record(result, monotonic() - began, turn)

    async def look_again(self, after_seconds: float) -> None:
        """Pauses, and then brings `message` up to date with the page. That takes no step."""
        assert self._browser
        began = monotonic()
        await asyncio.sleep(after_seconds)
        result = await self._browser.look_again()
        self._looking_seconds += monotonic() - began
        if result.stop_reason:
            self._record(result, 0, Turn())
        else:
            self.latest = self.latest.model_copy(update={"view": result.view})
            self._message = None

    async def sample(self, *, thorough: bool = False) -> None:
        """Records what someone else has done to the page. A quick sample is kept only if it differs."""
        result = await self._environment.sample(thorough=thorough)
        if thorough or _has_changed(self.latest, result):
            self._record(result, 0, Turn())

    def record(self) -> EpisodeRecord:
        """Returns the record so far, as if the agent had finished here."""
        ending = self.ending or Ending(StopReason.AGENT_FINISHED)
        end = self.log.end(ending.reason, ending.detail)
        return EpisodeRecord(self.task, self.log.steps, end, self._folder.read_blob)

    async def record_to_grade(self) -> EpisodeRecord:
        """Returns `record`, with what the task's own functions say of it."""
        record = self.record()
        if not (self.task.functions and record.steps):
            return record
        return replace(record, code_verdicts=await run_code(record))

    async def finish(self, *, may_retry: bool = False) -> bool:
        """Grades the attempt and writes its end. Returns whether it should be played again."""
        return await asyncio.to_thread(self._write_end, await self.record_to_grade(), may_retry)

    def _write_end(self, record: EpisodeRecord, may_retry: bool) -> bool:
        is_faulted = record.end.stop_reason is StopReason.ENVIRONMENT_FAULT
        # A second try would wipe out a broken rule.
        record.end.retried = may_retry and is_faulted and not broken_so_far(record)
        self.grading = grade(record)
        self.log.attempt.finish(record.end, self.grading)
        return record.end.retried

    async def close(self) -> None:
        """Keeps the trace of a finished episode, and gives the browser back."""
        async with self._teardown:
            if self._browser and self.spec.trace and self.grading:
                await keep_trace(self._browser, self.log.attempt.path)

    async def discard(self) -> None:
        """Closes the episode, and removes all record of it."""
        await self.close()
        shutil.rmtree(self._folder.episode_path(self.planned))

    @property
    def was_driven(self) -> bool:
        """Whether a CDP client has connected to the browser."""
        return bool(self._browser and self._browser.was_driven)

    async def frame(self) -> bytes:
        """Returns the page as a JPEG for the live view, or nothing if there is no page yet."""
        return await self._browser.frame() if self._browser else b""

    def _vetter(self, seen_document: str) -> Vetter:
        """Returns the rules for the next action, of a reply that was written for that document."""
        view = self.latest.view
        width, height = size_of(view.screenshot) if view.screenshot else (0, 0)
        return Vetter(
            self.task,
            self._observations.allowed(self.latest),
            engine=self.spec.engine,
            is_published=self.spec.published,
            dialect=self._folder.plan.config.dialect,
            screen=Screen(width, height, self._pointer),
            dialog=self.latest.dialog,
            has_new_ids=view.document != seen_document,
        )

    def _make_spec(self) -> EpisodeSpec:
        plan = self._folder.plan
        config = plan.config
        channels: set[Channel] = {"axtree", *plan.observe}  # The tree is always kept as evidence.
        if config.screenshots or config.dialect:  # A dialect's points need the screenshot's size.
            channels.add("screenshot")
        return EpisodeSpec(
            task=self.task.model_copy(update={"functions": {}}),  # They run here, and not there.
            seed=self.planned.seed,
            channels=channels,
            engine=plan.engine(self.task),
            viewport=config.screenshot_size,
            stock_waits=config.stock_waits,
            published=plan.is_published(self.task),
            trace=config.trace and not is_private(self.task),
            drive=bool(config.drive),
            episode_timeout=plan.episode_timeout(self.task),
        )

    def _record(self, result: StepResult, environment_seconds: float, turn: Turn) -> None:
        self.log.append(result, environment_seconds + self._looking_seconds, turn)
        self._looking_seconds = 0
        self._observations.note(result)
        self.latest = result
        self._message = None
        self.ending = Ending(result.stop_reason, result.stop_detail) if result.stop_reason else None

    def _limit_reached(self) -> Ending | None:
        replies = replies_in(self.log.steps)
        recent = replies[-UNUSABLE_IN_A_ROW:]
        is_stuck = len(recent) == UNUSABLE_IN_A_ROW and not any(step.action for step in recent)
        if is_stuck and not self.spec.published:  # BrowserGym plays on to the step limit.
            return Ending(StopReason.UNUSABLE_REPLIES, recent[-1].error)
        if len(replies) >= self._observations.max_steps:
            return Ending(StopReason.STEP_LIMIT)
        return None


def _has_changed(before: StepResult, now: StepResult) -> bool:
    """Screenshots are not compared, since a blinking caret alone is no change."""
    if now.navigations or now.downloads or now.reward or now.stop_reason:
        return True
    return (before.view.url, before.view.axtree_txt, before.probes, before.dialog) != (
        now.view.url,
        now.view.axtree_txt,
        now.probes,
        now.dialog,
    )
