"""Plays a run's unfinished episodes: slots, retries, spending limits and early stops."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from time import monotonic

from green_service.agents import Act, AgentClient, AgentFault
from green_service.agents.local import LocalAgent
from green_service.episode.agent_time import AgentTime
from green_service.episode.cdp_endpoints import CdpEndpoint, on_loopback
from green_service.episode.driving import drive
from green_service.episode.loop import play
from green_service.episode.spec import staged
from green_service.episode.tracing import keeping_trace
from green_service.grading.outcome import grade
from green_service.grading.policies import broken_so_far
from green_service.records.config import Config
from green_service.records.episode import End, EpisodeRecord, StopReason
from green_service.records.plan import INTERRUPTED, PlannedEpisode, RunState, Status
from green_service.records.result import EpisodeResult, Result
from green_service.records.task import Task
from green_service.records.worker_messages import EnvironmentFault
from green_service.runs.live import answering
from green_service.runs.queue import EpisodeQueue, Reset
from green_service.runs.resets import deployments, restore, warm_up
from green_service.store.attempts import Attempt
from green_service.store.folder import RunFolder
from green_service.store.log import EpisodeLog
from green_service.store.progress import ProgressWriter
from green_service.store.results import build_result, episode_result, spent_on
from green_service.tasks.catalogue import drawn
from green_service.workers.environment import Environment
from green_service.workers.pool import Pool
from webassay.errors import InputError, StopRun
from webassay.protocol import Observation, Usage

ATTEMPTS = 3
"""Plays of one episode, when it is the environment that fails."""

_DRIVER_GRACE = 5
"""Seconds past its deadline in which a driving agent can still hand in its log."""

OnEpisode = Callable[[EpisodeResult], Awaitable[None]]


class _LimitReached(StopRun):
    pass


@dataclass
class Playing:
    """An episode in flight."""

    log: EpisodeLog
    env: Environment | None = None


class Scheduler:
    """The caller holds the folder's lock."""

    def __init__(
        self,
        folder: RunFolder,
        agent: AgentClient,
        pool: Pool,
        config: Config | None = None,
        endpoint: CdpEndpoint = on_loopback,
    ) -> None:
        self._folder = folder
        self._plan = folder.plan
        self._agent = agent
        self._pool = pool
        self._endpoint = endpoint
        self._config = config or folder.plan.config
        self._status = Status(seconds=folder.status.seconds)
        self._spent = Usage.total(spent_on(folder.attempts(e)) for e in folder.plan.episodes)
        self.playing: dict[int, Playing] = {}
        self._queue = EpisodeQueue(folder.plan, folder.unfinished())
        self._tally = ProgressWriter(folder, self._queue)
        self._slots: list[asyncio.Task[None]] = []
        self._has_deployments = asyncio.Event()

    @property
    def remaining(self) -> int:
        return len(self._queue)

    async def run(self, on_episode: OnEpisode) -> Result:
        """Returns once the run has finished or stopped. Its folder can then be resumed."""
        self._began = monotonic() - self._status.seconds
        slots = min(self._config.concurrency or self._pool.default_concurrency, len(self._queue))
        if self._status.state is RunState.RUNNING:
            self._slots = [asyncio.create_task(self._slot(on_episode)) for _ in range(slots)]
        self._save_status()
        ticking = asyncio.create_task(self._tick())
        holding = asyncio.create_task(self._hold_deployments())
        try:
            async with answering(self._folder.path, self._frame, self.stop):
                endings = await asyncio.gather(*self._slots, return_exceptions=True)
        except asyncio.CancelledError:
            self.stop(INTERRUPTED)
            self._save_status()
            raise
        finally:
            ticking.cancel()
            holding.cancel()
        if self._status.state is RunState.RUNNING:
            self._status.state = RunState.FINISHED
        self._save_status()
        if bugs := [ending for ending in endings if isinstance(ending, Exception)]:
            raise bugs[0]
        result = await asyncio.to_thread(build_result, self._folder, self._status)
        return self._folder.write_result(result)

    def stop(self, reason: str, state: RunState = RunState.STOPPED) -> None:
        """Abandons the episodes in flight. They stay unplayed."""
        if self._status.state is RunState.RUNNING:
            self._status.state, self._status.reason = state, reason
        for slot in self._slots:
            if not slot.cancelling():
                slot.cancel()

    async def _slot(self, on_episode: OnEpisode) -> None:
        await self._has_deployments.wait()
        try:
            while job := await self._queue.take():
                try:
                    if isinstance(job, Reset):
                        await self._reset(job)
                        continue
                    episode = await self._play_with_retries(job)
                finally:
                    self._queue.release(job)
                self._tally.add(episode.outcome)
                await on_episode(episode)
        except _LimitReached as limit:
            # The other slots stop at their own next step, so that no reply is paid for and lost.
            self._status.state, self._status.reason = RunState.STOPPED, str(limit)
        except (StopRun, InputError) as reason:
            self.stop(str(reason))
        except OSError as error:
            self.stop(f"The run could not be written: {error.strerror or error}.")
        except Exception:
            self.stop("webassay itself failed. Its log has the details.")
            raise

    async def _reset(self, reset: Reset) -> None:
        self._check_limits()
        task = self._plan.tasks_by_name[reset.task_name]
        async with self._pool.turns.holding(reset.sites):
            await restore(reset, task, os.environ, self._folder.path)
        if self._config.protocol == "published":
            await warm_up(self._pool, task, os.environ, self._config.browser_timeout)

    async def _hold_deployments(self) -> None:
        """Keeps other runs off this run's benchmark sites, until it is canceled.

        Their episodes and resets would otherwise land in the middle of this run's pass.
        """
        async with self._pool.turns.holding(deployments(self._plan.tasks)):
            self._has_deployments.set()
            await asyncio.Future()

    async def _play_with_retries(self, planned: PlannedEpisode) -> EpisodeResult:
        task = drawn(self._plan.tasks_by_name[planned.task_name], planned.seed)
        for tries in range(1, ATTEMPTS + 1):
            if not (await self._attempt(planned, task, may_retry=tries < ATTEMPTS)).retried:
                break
            await asyncio.sleep(0.5 * tries)
        return episode_result(self._plan, planned, self._folder.attempts(planned))

    async def _attempt(self, planned: PlannedEpisode, task: Task, *, may_retry: bool) -> End:
        self._check_limits()
        attempt = self._folder.new_attempt(planned)
        if self._plan.tasks_by_name[planned.task_name].drawn_by:
            attempt.keep_task(task)
        log = EpisodeLog(self._folder, attempt)
        playing = self.playing[planned.index] = Playing(log)
        # The end is written before the teardown, so that a stop during it loses nothing.
        async with AsyncExitStack() as teardown:
            try:
                stop_reason, detail = await self._play(task, planned.seed, playing, teardown)
            finally:
                del self.playing[planned.index]
                self._spent = Usage.total([self._spent, *(step.usage for step in log.steps)])
            end = log.end(stop_reason, detail)
            episode = EpisodeRecord(task, log.steps, end, self._folder.read_blob)
            # A second try would wipe out a broken rule.
            is_faulted = stop_reason is StopReason.ENVIRONMENT_FAULT
            end.retried = may_retry and is_faulted and not broken_so_far(episode)
            await _conclude(attempt, episode)
        return end

    async def _play(
        self, task: Task, seed: int, playing: Playing, teardown: AsyncExitStack
    ) -> tuple[StopReason, str]:
        config, log = self._config, playing.log
        briefing, spec = staged(self._plan, config, task, seed)
        seconds = spec.episode_timeout
        enter = teardown.enter_async_context
        try:
            env = playing.env = await enter(self._pool.environment(spec, config.browser_timeout))
            if spec.trace:
                await enter(keeping_trace(env, log.attempt.path))
            patience = seconds + _DRIVER_GRACE if spec.drive else config.step_timeout
            act = await enter(self._agent.conversation(briefing.episode_id, patience, task))
            if spec.drive:
                url = await enter(self._endpoint(env))
                return await drive(env, self._within_limits(act), log, briefing, url, seconds)
            time = AgentTime(seconds, is_in_process=isinstance(self._agent, LocalAgent))
            return await play(env, self._within_limits(act), log, briefing, time)
        except AgentFault as fault:
            return fault.stop_reason, str(fault)
        except EnvironmentFault as fault:
            return StopReason.ENVIRONMENT_FAULT, str(fault)

    def _within_limits(self, act: Act) -> Act:
        async def limited(observation: Observation, text: str) -> Sequence[str]:
            self._check_limits()
            return await act(observation, text)

        return limited

    def _check_limits(self) -> None:
        max_tokens, max_cost = self._config.max_tokens, self._config.max_cost
        if not (max_tokens or max_cost):
            return
        spent = self._spent_so_far
        tokens = (spent.input_tokens or 0) + (spent.output_tokens or 0)
        if max_tokens and tokens >= max_tokens:
            raise _LimitReached(f"It used {tokens} tokens, and max_tokens is {max_tokens}.")
        if max_cost and spent.cost_usd and spent.cost_usd >= max_cost:
            raise _LimitReached(f"It cost ${spent.cost_usd:.4g}, and max_cost is ${max_cost:g}.")

    @property
    def _spent_so_far(self) -> Usage:
        in_flight = (step.usage for one in self.playing.values() for step in one.log.steps)
        return Usage.total([self._spent, *in_flight])

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(0.5)
            self._save_status()

    async def _frame(self, index: int) -> bytes:
        playing = self.playing.get(index)
        return await playing.env.frame() if playing and playing.env else b""

    def _save_status(self) -> None:
        self._tally.write(self.playing, self._spent_so_far.cost_usd)
        self._status.seconds = monotonic() - self._began
        with suppress(OSError):  # On a full disk, the next step's record stops the run.
            self._folder.write_status(self._status)


async def _conclude(attempt: Attempt, episode: EpisodeRecord) -> None:
    """Grades and writes in a thread. A stop waits for it, so that no finished episode is lost."""
    writing = asyncio.ensure_future(
        asyncio.to_thread(lambda: attempt.finish(episode.end, grade(episode)))
    )
    try:
        await asyncio.shield(writing)
    finally:
        await writing
