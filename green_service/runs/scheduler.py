"""Plays a run's unfinished episodes, several at a time, with retries and spending limits."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from time import monotonic

from green_service.agents import Act, AgentClient, AgentFault
from green_service.agents.local import LocalAgent
from green_service.episode.driving import GRACE_SECONDS, play_by_driving
from green_service.episode.episode import Ending, Episode
from green_service.episode.model_user import ModelUser
from green_service.episode.stepping import play_by_steps
from green_service.records.config import Config
from green_service.records.episode import StopReason
from green_service.records.plan import PlannedEpisode, Status
from green_service.records.worker_messages import EnvironmentFault
from green_service.runs.host import RunHost
from green_service.runs.interleaving import Interleaver
from green_service.runs.live import serve_live_view
from green_service.runs.queue import EpisodeQueue, Reset
from green_service.runs.resets import deployments, restore, warm_up
from green_service.runs.slots import Slots
from green_service.store.folder import RunFolder
from green_service.store.progress import ProgressWriter
from green_service.store.results import episode_result, spent_on
from webassay.errors import InputError, StopRun
from webassay.protocol import Observation, Usage

ATTEMPTS = 3
"""The most plays of one episode, when it is the environment that fails."""
_STATUS_SECONDS = 0.5
_NO_DEADLINE_SECONDS = 7 * 86_400


class _LimitReached(StopRun):
    """The agent has used the tokens or the money that the run allows."""


class Scheduler:
    """Plays a run's unfinished episodes, several at a time, and retries environment faults.

    The caller must hold the run folder's lock. `config` may differ from the plan's in its
    concurrency and its spending limits.
    """

    def __init__(
        self,
        folder: RunFolder,
        agent: AgentClient,
        config: Config,
        host: RunHost,
        slots: Slots,
        user: ModelUser | None = None,
    ) -> None:
        self._folder = folder
        self._plan = folder.plan
        self._agent = agent
        self._config = config
        self._host = host
        self._slots = slots
        self._user = user
        self._status = Status(seconds=folder.status.seconds)
        self._spent = Usage.total(spent_on(folder.attempts(e)) for e in folder.plan.episodes)
        self._playing: dict[int, Episode] = {}
        self._queue = EpisodeQueue(folder.plan, folder.unfinished())
        self._progress = ProgressWriter(folder, self._queue)
        self._has_deployments = asyncio.Event()
        self._concurrency = config.concurrency or host.pool.default_concurrency
        self._interleaver = host.interleaver or Interleaver(self._concurrency)

    @property
    def remaining(self) -> int:
        """The number of episodes that have not been started."""
        return len(self._queue)

    async def run(self) -> Status:
        """Plays until the run has finished or stopped, and returns its status."""
        self._began = monotonic() - self._status.seconds
        self._save_status()
        background = [
            asyncio.create_task(self._keep_saving_status()),
            asyncio.create_task(self._hold_deployments()),
        ]
        try:
            async with serve_live_view(self._folder.path, self._frame, self._slots.stop):
                await self._slots.run(min(self._concurrency, self.remaining), self._work)
        except asyncio.CancelledError:
            self._slots.interrupt()  # It may come before the slots have started.
            raise
        finally:
            self._interleaver.leave(self)
            for task in background:
                task.cancel()
            self._status.state = self._slots.end_state
            self._status.reason = self._slots.stop_reason
            self._status.was_interrupted = self._slots.was_interrupted
            self._save_status()
        return self._status

    async def _work(self) -> None:
        await self._has_deployments.wait()
        try:
            while job := await self._queue.take():
                try:
                    if isinstance(job, Reset):
                        await self._reset(job)
                        continue
                    async with self._interleaver.place_for(self):
                        await self._play_with_retries(job)
                finally:
                    self._queue.release(job)
                result = episode_result(self._plan, job, self._folder.attempts(job))
                self._progress.add(result)
                await self._host.observer.episode_ended(result)
        except _LimitReached as limit:
            # The other slots stop at their own next step, so that no reply is paid for and lost.
            self._slots.mark_stopped(str(limit))
        except (StopRun, InputError) as reason:
            self._slots.stop(str(reason))

    async def _reset(self, reset: Reset) -> None:
        self._check_limits()
        host = self._host
        task = self._plan.tasks_by_name[reset.task_name]
        async with host.pool.turns.holding(reset.sites):
            await restore(reset, task, host.environ, self._folder.path)
        if self._config.protocol == "published":
            await warm_up(host.pool, task, host.environ, self._config.browser_timeout)

    async def _hold_deployments(self) -> None:
        """Keeps other runs off this run's benchmark sites, until it is canceled.

        Their episodes and resets would otherwise land in the middle of this run's pass.
        """
        async with self._host.pool.turns.holding(deployments(self._plan.tasks)):
            # Only now, since a run that waits for those sites must not hold the others up.
            self._interleaver.join(self, already_played=len(self._plan.episodes) - self.remaining)
            self._has_deployments.set()
            await asyncio.Future()

    async def _play_with_retries(self, planned: PlannedEpisode) -> None:
        for number in range(1, ATTEMPTS + 1):
            should_retry = await self._attempt(planned, may_retry=number < ATTEMPTS)
            if not should_retry:
                return
            await asyncio.sleep(0.5 * number)

    async def _attempt(self, planned: PlannedEpisode, *, may_retry: bool) -> bool:
        """Plays the episode once. Returns whether it should be played again."""
        self._check_limits()
        episode = Episode(self._folder, planned, self._user)
        self._playing[planned.index] = episode
        async with AsyncExitStack() as teardown:
            teardown.push_async_callback(episode.close)
            try:
                await self._play(episode, teardown)
            except AgentFault as fault:
                episode.ending = Ending(fault.stop_reason, str(fault))
            except EnvironmentFault as fault:
                episode.ending = Ending(StopReason.ENVIRONMENT_FAULT, str(fault))
            finally:
                del self._playing[planned.index]
                self._spent = Usage.total([self._spent, episode.log.usage])
            finishing = asyncio.create_task(episode.finish(may_retry=may_retry))
            try:
                return await asyncio.shield(finishing)
            finally:
                await finishing  # A stop waits for it, so that no finished episode is lost.

    async def _play(self, episode: Episode, teardown: AsyncExitStack) -> None:
        await episode.open(self._host.pool, self._host.cdp_endpoint)
        if episode.ending:
            return
        conversation = self._agent.conversation(
            episode.id, self._reply_seconds(episode), episode.task
        )
        act = self._within_limits(await teardown.enter_async_context(conversation))
        if episode.spec.drive:
            await play_by_driving(episode, act)
        elif self._config.mcp:
            from green_service.episode.mcp_playing import McpPlayer  # Its SDK is slow to import.

            await McpPlayer(episode, self._check_limits).play(act, self._host.mcp_endpoint)
        else:
            await play_by_steps(episode, act, is_in_process=isinstance(self._agent, LocalAgent))

    def _reply_seconds(self, episode: Episode) -> float:
        """Returns how long the agent has to answer one message."""
        if episode.spec.drive:
            return episode.spec.episode_timeout + GRACE_SECONDS
        if self._config.mcp:  # The player keeps the deadline, which leaves the browser's time out.
            return _NO_DEADLINE_SECONDS
        return self._config.step_timeout

    def _within_limits(self, act: Act) -> Act:
        async def limited(observation: Observation, text: str) -> Sequence[str]:
            self._check_limits()
            return await act(observation, text)

        return limited

    def _check_limits(self) -> None:
        max_tokens, max_cost = self._config.max_tokens, self._config.max_cost
        if not (max_tokens or max_cost):
            return
        spent = self._spent_so_far()
        tokens = (spent.input_tokens or 0) + (spent.output_tokens or 0)
        if max_tokens and tokens >= max_tokens:
            raise _LimitReached(f"It used {tokens} tokens, and max_tokens is {max_tokens}.")
        if max_cost and spent.cost_usd and spent.cost_usd >= max_cost:
            raise _LimitReached(f"It cost ${spent.cost_usd:.4g}, and max_cost is ${max_cost:g}.")

    def _spent_so_far(self) -> Usage:
        in_flight = (episode.log.usage for episode in self._playing.values())
        return Usage.total([self._spent, *in_flight])

    async def _frame(self, index: int) -> bytes:
        episode = self._playing.get(index)
        return await episode.frame() if episode else b""

    async def _keep_saving_status(self) -> None:
        while True:
            await asyncio.sleep(_STATUS_SECONDS)
            self._save_status()

    def _save_status(self) -> None:
        self._progress.write(self._playing, self._spent_so_far().cost_usd)
        self._status.seconds = monotonic() - self._began
        with suppress(OSError):  # On a full disk, the next step's record stops the run.
            self._folder.write_status(self._status)
