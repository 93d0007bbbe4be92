"""Runs each assessment request as one A2A task."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.tasks import TaskUpdater
from a2a.types import Message, Part, TaskState

from green_service.agents.keys import remember
from green_service.agents.remote import RemoteAgent
from green_service.agents.transport import AgentAccess, check_agent_url
from green_service.episode.cdp_endpoints import CdpRoutes
from green_service.records.plan import Plan, RunState
from green_service.records.result import EpisodeResult, Result
from green_service.runs.planning import make_plan, plan_episodes
from green_service.runs.preflight import preflight
from green_service.runs.scheduler import Scheduler
from green_service.server.outcomes import RESULT_ARTIFACT, ending, result_parts
from green_service.server.requests import EXAMPLE, Request, read_request
from green_service.server.unstarted import UnstartedTasks
from green_service.store.folder import RunFolder
from green_service.store.results import violation_lines
from green_service.tasks.catalogue import Catalogue
from green_service.workers.pool import Pool
from webassay.errors import InputError
from webassay.serving.card import OWN_ADDRESS
from webassay.serving.tasks import open_task, updater_for
from webassay.text import encodable

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What the operator has decided."""

    out: Path
    max_running: int
    max_queued: int
    max_episodes: int
    max_concurrency: int
    access: AgentAccess
    bare_config: Mapping[str, Any]
    allow_drive: bool


@dataclass
class _Job:
    """An assessment, from its request to its end."""

    task: TaskUpdater
    waiting: asyncio.Future[Any] | None = None
    runner: Scheduler | None = None
    is_canceled: bool = False
    ended: asyncio.Event = field(default_factory=asyncio.Event)

    async def say(self, text: str, state: TaskState = TaskState.TASK_STATE_WORKING) -> None:
        await self.task.update_status(
            state, self.task.new_agent_message([Part(text=encodable(text))])
        )


@contextmanager
def _with_an_example() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{error}\nAn example request: {EXAMPLE}") from None


class Assessments(AgentExecutor):
    def __init__(
        self, rules: Rules, catalogue: Catalogue, pool: Pool, unstarted: UnstartedTasks
    ) -> None:
        self._rules = rules
        self._catalogue = catalogue
        self._pool = pool
        self._unstarted = unstarted
        self.cdp_routes = CdpRoutes()
        self._jobs: dict[str, _Job] = {}
        self._turns = asyncio.Semaphore(rules.max_running)

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        job = _Job(updater_for(context, event_queue))
        self._jobs[job.task.task_id] = job
        try:
            await open_task(context, event_queue)
            await self._assess(job, context.message or Message())
        except InputError as error:
            await job.say(str(error), TaskState.TASK_STATE_REJECTED)
        except Exception:
            logger.exception("Assessment %s failed", job.task.task_id)
            await job.say("Green failed. Its log has the details.", TaskState.TASK_STATE_FAILED)
        finally:
            del self._jobs[job.task.task_id]
            job.ended.set()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        job = self._jobs.get(context.task_id or "")
        if job:
            job.is_canceled = True
        if job and job.runner:
            job.runner.stop("It was canceled.", RunState.CANCELED)
            if job.waiting:
                job.waiting.cancel()
            await job.ended.wait()
        else:  # No run has been made yet, and the SDK now cancels `execute`.
            await updater_for(context, event_queue).cancel()

    async def _assess(self, job: _Job, message: Message) -> None:
        rules = self._rules
        if len(self._jobs) > rules.max_running + rules.max_queued:
            raise InputError(
                f"This server is full: it runs {rules.max_running} assessments at once and queues "
                f"{rules.max_queued}. Try again later."
            )
        plan, agent = await self._prepare(message, job.task)
        if job.is_canceled:  # The cancellation is on its way, and must not leave a run behind.
            return
        folder = RunFolder.create(rules.out, plan)
        self._unstarted.mark_started(job.task.task_id)
        with folder.writing():
            job.runner = Scheduler(
                folder, agent, self._pool, endpoint=self.cdp_routes.at(OWN_ADDRESS.get())
            )
            for warning in folder.plan.warnings:
                await job.say(warning)
            result = await self._run_in_turn(job, job.runner, folder.plan.run_id)
        await job.task.add_artifact(result_parts(result), name=RESULT_ARTIFACT)
        await job.say(*ending(result))

    async def _prepare(self, message: Message, task: TaskUpdater) -> tuple[Plan, RemoteAgent]:
        rules = self._rules
        with _with_an_example():
            request = self._within_rules(read_request(message.parts, rules.bare_config))
        access = AgentAccess(request.agent_token or rules.access.token, rules.access.allowed_hosts)
        # A caller whose agent is not allowed must not be able to make the server work.
        check_agent_url(request.agent_url, access)
        with _with_an_example():
            tasks = await asyncio.to_thread(self._catalogue.choose, request.config)
            episodes = await asyncio.to_thread(
                plan_episodes, request.config, tasks, rules.max_episodes
            )
        agent = await RemoteAgent.connect(request.agent_url, access)
        if not request.agent_token:  # The operator gave this token for the agents that it allows.
            remember(access.token, agent.url, self._catalogue.environ)
        request.warnings.extend(await preflight(tasks, self._catalogue.environ))
        plan = await asyncio.to_thread(
            make_plan,
            request.config,
            tasks,
            episodes,
            agent=agent.record,
            browser_version=await self._pool.browser_version(),
            warnings=request.warnings,
            a2a_task_id=task.task_id,
            a2a_context_id=task.context_id,
        )
        if plan.config.drive and not rules.allow_drive:
            raise InputError(
                "Drive mode is off on this server, since it lets an agent read the server's files. "
                "Its operator can turn it on with --allow-drive."
            )
        return plan, agent

    def _within_rules(self, request: Request) -> Request:
        most = self._rules.max_concurrency
        if (request.config.concurrency or 0) > most:
            request.warnings.append(f"Lowered concurrency to {most}, this server's limit.")
        request.config.concurrency = min(
            request.config.concurrency or self._pool.default_concurrency, most
        )
        return request

    async def _run_in_turn(self, job: _Job, runner: Scheduler, run_id: str) -> Result:
        total, finished, passed = runner.remaining, 0, 0

        async def report(episode: EpisodeResult) -> None:
            nonlocal finished, passed
            finished, passed = finished + 1, passed + episode.success
            await job.say(
                f"{finished}/{total} {episode.task_name} seed {episode.seed}: {episode.outcome} "
                f"({episode.stop_reason}). {passed} passed so far."
                + "".join(f"\nViolation: {line}" for line in violation_lines(episode))
            )

        if self._turns.locked():
            await job.say("Queued behind other assessments.", TaskState.TASK_STATE_SUBMITTED)
        job.waiting = turn = asyncio.ensure_future(self._turns.acquire())
        if job.is_canceled:  # before there was a wait to cancel
            turn.cancel()
        try:
            await asyncio.wait([turn])
            if not turn.cancelled():
                await job.say(f"Run {run_id} is playing {total} episodes.")
            return await runner.run(report)
        finally:
            if not turn.cancel() and not turn.cancelled():
                self._turns.release()
