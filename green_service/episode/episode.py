"""One attempt at one episode. Every way of playing goes through this class."""

import asyncio
import shutil
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from time import monotonic
from typing import Protocol
from uuid import uuid4

from green_service.actions.moves import Move, read_move
from green_service.episode.cdp_endpoints import CdpEndpoint, on_loopback
from green_service.episode.model_user import ModelUser
from green_service.episode.observation import ObservationBuilder
from green_service.episode.tracing import is_private, keep_trace
from green_service.grading.code.functions import run_code
from green_service.grading.outcome import grade
from green_service.grading.policies import broken_so_far
from green_service.records.episode import EpisodeRecord, StopReason
from green_service.records.plan import PlannedEpisode
from green_service.records.task import DEFAULT_ACTIONS
from green_service.records.verdict import Grading
from green_service.records.worker_messages import Action, EnvironmentFault, EpisodeSpec, StepResult
from green_service.store.folder import RunFolder
from green_service.store.log import EpisodeLog
from green_service.tasks.catalogue import drawn
from green_service.workers.environment import Environment
from green_service.workers.pool import Pool
from webassay.actions import names_in
from webassay.protocol import Channel, Observation

UNUSABLE_IN_A_ROW = 3
"""So many replies without an action end an episode."""


class Steppable(Protocol):
    """What an episode is played on: a worker's browser, or a site that a person opens."""

    async def reset(self) -> StepResult: ...

    async def step(self, action: Action | None) -> StepResult: ...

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
        self._observations = ObservationBuilder(
            self.id,
            self.task,
            plan.max_steps(self.task),
            plan.observe,
            names_in(self._action_subsets()),
        )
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
        self._record(await environment.reset(), monotonic() - began)

    @property
    def message(self) -> tuple[Observation, str]:
        """The data and the text that the agent is sent for its next step."""
        if self._message is None:
            self._message = self._observations.message(self.latest, self.log.steps)
        return self._message

    def drive_message(self) -> tuple[Observation, str]:
        """Returns the one message that a driving agent is sent."""
        assert self.cdp_url
        return self._observations.drive_message(
            self.latest, self.cdp_url, self.spec.episode_timeout
        )

    async def step(self, reply: Sequence[str], agent_seconds: float = 0) -> None:
        """Reads the agent's reply to `message`, and carries out the action in it."""
        observation, text = self.message
        move = read_move(
            reply,
            observation.actions,
            self.task,
            may_leave=self.spec.published,
            engine=self.spec.engine,
        )
        await self.perform(move, text, agent_seconds)

    async def perform(self, move: Move, sent: str, agent_seconds: float) -> None:
        """Carries out a move that has been vetted, and records it with the text that was sent."""
        began = monotonic()
        has_a_user = self.task.user or self.task.policies
        if self._user and has_a_user and move.action and move.action.name == "send_msg_to_user":
            move.action.user_reply = await self._user.reply(
                self.task, move.action.arguments["text"]
            )
        if self.ending:
            # A driving agent answers after its task has ended. The reward must not count twice.
            result = self.latest.model_copy(update={"reward": 0, "navigations": []})
        else:
            result = await self._environment.step(move.action)
        self._record(result, monotonic() - began, move, sent, agent_seconds)

    async def look_again(self, after_seconds: float) -> None:
        """Pauses, and then brings `message` up to date with the page. That takes no step."""
        assert self._browser
        began = monotonic()
        await asyncio.sleep(after_seconds)
        result = await self._browser.look_again()
        self._looking_seconds += monotonic() - began
        if result.stop_reason:
            self._record(result, 0)
        else:
            self.latest = self.latest.model_copy(update={"view": result.view})
            self._message = None

    async def sample(self, *, thorough: bool = False) -> None:
        """Records what someone else has done to the page. A quick sample is kept only if it differs."""
        result = await self._environment.sample(thorough=thorough)
        if thorough or _has_changed(self.latest, result):
            self._record(result, 0)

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

    def _action_subsets(self) -> list[str]:
        """Returns the subsets that the run, the agent's card or the task asks for.

        `download` is added only to the default list, so whoever names a list gets just that.
        """
        if asked_for := self._folder.plan.actions:
            return asked_for
        has_own_rules = self.spec.engine == "native" and not self.spec.published
        if has_own_rules and self.task.actions == DEFAULT_ACTIONS:
            return [*DEFAULT_ACTIONS, "download"]
        return self.task.actions

    def _make_spec(self) -> EpisodeSpec:
        plan = self._folder.plan
        config = plan.config
        channels: set[Channel] = {"axtree", *plan.observe}  # The tree is always kept as evidence.
        if config.screenshots:
            channels.add("screenshot")
        return EpisodeSpec(
            task=self.task.model_copy(update={"functions": {}}),  # They run here, and not there.
            seed=self.planned.seed,
            channels=channels,
            engine=plan.engine(self.task),
            max_steps=plan.max_steps(self.task),
            stock_waits=config.stock_waits,
            # A task that is data has no rules but webassay's own.
            published=config.protocol == "published" and not self.task.is_data,
            trace=config.trace and not is_private(self.task),
            drive=bool(config.drive),
            episode_timeout=plan.episode_timeout(self.task),
        )

    def _record(
        self,
        result: StepResult,
        environment_seconds: float,
        move: Move | None = None,
        sent: str = "",
        agent_seconds: float = 0,
    ) -> None:
        environment_seconds += self._looking_seconds
        self._looking_seconds = 0
        self.log.append(result, environment_seconds, move, sent, agent_seconds)
        self.latest = result
        self._message = None
        self.ending = self._find_ending()

    def _find_ending(self) -> Ending | None:
        if self.latest.stop_reason:
            return Ending(self.latest.stop_reason, self.latest.stop_detail)
        replies = [step for step in self.log.steps if step.sent]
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
