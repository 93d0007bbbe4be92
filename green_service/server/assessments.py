"""Runs each assessment request as one A2A task."""

import asyncio
import logging
import shutil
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
from green_service.episode.mcp_endpoints import McpRoutes
from green_service.records.judgement import JudgeSettings
from green_service.records.plan import CANCELED, RunState
from green_service.records.result import EpisodeResult, Result
from green_service.runs.host import RunHost, RunObserver
from green_service.runs.planning import count_episodes
from green_service.runs.request import RunRequest
from green_service.runs.run import Run
from green_service.server.outcomes import RESULT_ARTIFACT, final_status, result_parts
from green_service.server.requests import EXAMPLE, read_request
from green_service.server.unstarted import UnstartedTasks
from green_service.store.results import summary, violation_lines
from green_service.tasks.catalogue import Catalogue
from green_service.workers.pool import Pool
from webassay.errors import InputError
from webassay.serving.card import OWN_ADDRESS
from webassay.serving.tasks import open_task, updater_for
from webassay.text import counted, encodable

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class OperatorRules:
    """The limits and the defaults that the server's operator has set."""

    out: Path
    max_running: int
    max_queued: int
    max_episodes: int
    max_concurrency: int
    access: AgentAccess
    bare_config: Mapping[str, Any]
    allow_drive: bool
    judge: JudgeSettings
    judge_key: str | None = field(repr=False)
    allow_code: bool = False
    user_model: str | None = None


@dataclass
class _Assessment(RunObserver):
    """One request from its arrival to its end. It tells the caller how the run is going."""

    task: TaskUpdater
    run: Run | None = None
    turn: asyncio.Future[Any] | None = None
    """Its wait for a place among the running assessments."""
    is_canceled: bool = False
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    total: int = 0
    finished: int = 0
    passed: int = 0

    async def say(self, text: str, state: TaskState = TaskState.TASK_STATE_WORKING) -> None:
        """Sends the caller a status update."""
        message = self.task.new_agent_message([Part(text=encodable(text))])
        await self.task.update_status(state, message)

    async def playing_starts(self, run: Run, episodes: int) -> None:
        self.total = episodes
        if not self.is_canceled:
            await self.say(f"Run {run.folder.plan.run_id} is playing {episodes} episodes.")

    async def episode_ended(self, episode: EpisodeResult) -> None:
        self.finished += 1
        self.passed += episode.success
        await self.say(
            f"{self.finished}/{self.total} {episode.task_name} seed {episode.seed}: "
            f"{episode.outcome} ({episode.stop_reason}). {self.passed} passed so far."
            + "".join(f"\nViolation: {line}" for line in violation_lines(episode))
        )

    async def judging_starts(self, run: Run, verdicts: int, announcement: str) -> None:
        await self.say(announcement)


@contextmanager
def _with_an_example() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{error}\nAn example request: {EXAMPLE}") from None


class Assessments(AgentExecutor):
    """Answers assessment requests, a few at a time, each with a run of its own."""

    def __init__(
        self, rules: OperatorRules, catalogue: Catalogue, pool: Pool, unstarted: UnstartedTasks
    ) -> None:
        self._rules = rules
        self._catalogue = catalogue
        self._pool = pool
        self._unstarted = unstarted
        self.cdp_routes = CdpRoutes()
        self.mcp_routes = McpRoutes()
        self._assessments: dict[str, _Assessment] = {}
        self._turns = asyncio.Semaphore(rules.max_running)

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assessment = _Assessment(updater_for(context, event_queue))
        task_id = assessment.task.task_id
        self._assessments[task_id] = assessment
        try:
            await open_task(context, event_queue)
            await self._assess(assessment, context.message or Message())
        except InputError as error:
            # The reason is not logged, since it may quote what the caller sent.
            logger.info("Assessment %s was rejected", task_id)
            await assessment.say(str(error), TaskState.TASK_STATE_REJECTED)
        except Exception:
            logger.exception("Assessment %s failed", task_id)
            await assessment.say(
                "Green failed. Its log has the details.", TaskState.TASK_STATE_FAILED
            )
        finally:
            del self._assessments[task_id]
            assessment.ended.set()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        assessment = self._assessments.get(context.task_id or "")
        if assessment:
            assessment.is_canceled = True
        if assessment and assessment.run:
            assessment.run.stop(CANCELED, RunState.CANCELED)
            if assessment.turn:
                assessment.turn.cancel()
            await assessment.ended.wait()
        else:  # No run has been made yet, and the SDK now cancels `execute`.
            await updater_for(context, event_queue).cancel()

    async def _assess(self, assessment: _Assessment, message: Message) -> None:
        rules = self._rules
        task = assessment.task
        if len(self._assessments) > rules.max_running + rules.max_queued:
            raise InputError(
                f"This server is full: it runs {rules.max_running} assessments at once and queues "
                f"{rules.max_queued}. Try again later."
            )
        request = await self._run_request(message, task)
        cdp_endpoint = self.cdp_routes.at(OWN_ADDRESS.get())
        host = RunHost(
            self._pool,
            self._catalogue.environ,
            assessment,
            cdp_endpoint,
            self._rules.allow_code,
            self.mcp_routes.at(OWN_ADDRESS.get()),
        )
        async with Run.create(request, rules.out, host) as run:
            if assessment.is_canceled:  # The caller has been told that no run was made.
                shutil.rmtree(run.folder.path)
                return
            assessment.run = run
            self._unstarted.mark_started(task.task_id)
            plan = run.folder.plan
            episodes = counted(len(plan.episodes), "episode")
            logger.info("Assessment %s began: run %s, %s", task.task_id, plan.run_id, episodes)
            for warning in plan.warnings:
                await assessment.say(warning)
            result = await self._play_in_turn(assessment, run)
        logger.info("Assessment %s ended: %r", task.task_id, summary(result))
        await task.add_artifact(result_parts(result), name=RESULT_ARTIFACT)
        await assessment.say(*final_status(result, run.judging))

    async def _run_request(self, message: Message, task: TaskUpdater) -> RunRequest:
        """Holds the caller's request to the operator's rules, and connects to its agent."""
        rules = self._rules
        with _with_an_example():
            asked = read_request(message.parts, rules.bare_config)
        config = asked.config
        if (config.concurrency or 0) > rules.max_concurrency:
            asked.warnings.append(
                f"Lowered concurrency to {rules.max_concurrency}, this server's limit."
            )
        config.user_model = rules.user_model
        wanted = config.concurrency or self._pool.default_concurrency
        config.concurrency = min(wanted, rules.max_concurrency)
        access = AgentAccess(asked.agent_token or rules.access.token, rules.access.allowed_hosts)
        # A caller whose agent is not allowed must not be able to make the server work.
        check_agent_url(asked.agent_url, access)
        with _with_an_example():
            tasks = await asyncio.to_thread(self._catalogue.choose, config)
            count_episodes(config, tasks, rules.max_episodes)
        agent = await RemoteAgent.connect(asked.agent_url, access)
        if not asked.agent_token:  # The operator gave this token for the agents that it allows.
            remember(access.token, agent.url, self._catalogue.environ)
        drives = agent.record.profile.drive if config.drive is None else config.drive
        if drives and not rules.allow_drive:
            raise InputError(
                "Drive mode is off on this server, since it lets an agent read the server's files. "
                "Its operator can turn it on with --allow-drive."
            )
        return RunRequest(
            config=config,
            tasks=tasks,
            agent=agent,
            judge=rules.judge if asked.auto_judge else None,
            judge_key=rules.judge_key,
            warnings=asked.warnings,
            a2a_task_id=task.task_id,
            a2a_context_id=task.context_id,
        )

    async def _play_in_turn(self, assessment: _Assessment, run: Run) -> Result:
        """Waits for a place, and plays. A run that was canceled meanwhile only writes its result."""
        if self._turns.locked():
            await assessment.say("Queued behind other assessments.", TaskState.TASK_STATE_SUBMITTED)
        turn = asyncio.ensure_future(self._turns.acquire())
        assessment.turn = turn
        if assessment.is_canceled:  # That happened before there was a wait to cancel.
            turn.cancel()
        try:
            await asyncio.wait([turn])
            return await run.play()
        finally:
            turn.cancel()
            if turn.done() and not turn.cancelled():
                self._turns.release()
