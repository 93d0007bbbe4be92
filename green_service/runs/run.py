"""A run: its start, its playing and its judging. Every front end goes through this class."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from green_service.agents import AgentClient
from green_service.agents.choice import connect_agent, default_model_warnings, recorded_agent
from green_service.episode.model_user import ModelUser
from green_service.records.agent_settings import AgentSettings
from green_service.records.config import Config
from green_service.records.judgement import JudgeSettings, JudgingStatus
from green_service.records.plan import AgentRecord, PlannedEpisode, RunState, Status
from green_service.records.result import Result
from green_service.runs.host import RunHost
from green_service.runs.judge_choice import make_judge, recorded_judge
from green_service.runs.planning import make_plan
from green_service.runs.preflight import preflight
from green_service.runs.request import RunRequest
from green_service.runs.reruns import restore_access
from green_service.runs.scheduler import Scheduler
from green_service.runs.settings import Values
from green_service.runs.slots import Slots
from green_service.store.drift import task_file_warnings
from green_service.store.folder import RunFolder
from green_service.store.results import build_result
from webassay.errors import InputError
from webassay.protocol import AgentProfile
from webassay.text import counted

if TYPE_CHECKING:
    from green_service.grading.judges.model import JudgeModel
    from green_service.runs.judging import JudgeJob, Judging

_CALLER = AgentProfile(name="Python environment", description="Stepped through green_service.gym.")
_AGENT_EDITED = "The agent's file was changed before a resume, so the score mixes two versions."


class Run:
    """A run whose folder this process has locked. `create` or `open` it, and then `play` it."""

    def __init__(self, folder: RunFolder, host: RunHost, held: AsyncExitStack) -> None:
        self.folder = folder
        self.judging: JudgingStatus | None = None
        """How this process's judging went, if it has done any."""
        self.user: ModelUser | None = None
        """The model that reads messages to the user, if the run has one."""
        self._host = host
        self._held = held
        self._config = folder.plan.config
        self._agent: AgentClient | None = None
        self._judge: JudgeModel | None = None
        self._slots = Slots()
        # With the lock held, a run that was killed would look as if it were still going.
        self._status = folder.current_status()
        held.enter_context(folder.writing())

    @classmethod
    @asynccontextmanager
    async def create(cls, request: RunRequest, out: Path, host: RunHost) -> AsyncIterator[Self]:
        """Tries the judge, the agent, the tasks and the browser, and then writes the plan.

        Raises InputError, and leaves no folder, if one of them cannot work.
        """
        warnings = list(request.warnings)
        async with AsyncExitStack() as held:
            judge = None
            if request.judge:
                judge = make_judge(request.judge, request.judge_key, host.environ)
                held.push_async_callback(judge.aclose)
                await judge.check()
                warnings += judge.notices
            host.pool.warm_up()  # The browser starts while the agent does.
            agent = None
            record = AgentRecord(profile=_CALLER)
            if request.agent:
                connecting = connect_agent(request.agent, request.config.step_timeout, host.environ)
                agent = await held.enter_async_context(connecting)
                record = agent.record
                warnings += default_model_warnings(request.agent, record)
            warnings += await preflight(request.tasks, host.environ, allow_code=host.allow_code)
            user = await _model_user(request.config, host, held)
            browser_version = await host.pool.browser_version()
            # Hashing the tasks of a large run would stall a server.
            plan = await asyncio.to_thread(make_plan, request, record, browser_version, warnings)
            plan.judge = judge.to_record if judge else None
            run = cls(RunFolder.create(out, plan), host, held)
            run._agent = agent
            run._judge = judge
            run.user = user
            yield run

    @classmethod
    @asynccontextmanager
    async def open(cls, folder: RunFolder, host: RunHost) -> AsyncIterator[Self]:
        """Locks a stored run, so that it can be resumed or judged."""
        async with AsyncExitStack() as held:
            yield cls(folder, host, held)

    async def resume(
        self,
        changes: Values,
        again: Sequence[PlannedEpisode] = (),
        agent: AgentClient | None = None,
        given_vars: Mapping[str, str] | None = None,
    ) -> Result:
        """Reconnects a stored run, and plays what is unfinished and the episodes in `again`."""
        await self.reconnect(changes, again, agent, given_vars)
        return await self.play()

    async def reconnect(
        self,
        changes: Values,
        again: Sequence[PlannedEpisode] = (),
        agent: AgentClient | None = None,
        given_vars: Mapping[str, str] | None = None,
    ) -> None:
        """Readies a stored run for `play`, with its agent and its judge.

        `changes` may give new limits and new addresses. `agent` is for a run whose agent was part
        of a Python program.
        """
        plan, host = self.folder.plan, self._host
        self._config = Config.from_values(changes, plan.config)
        self._judge = recorded_judge(plan, changes, host.environ)
        if self._judge:
            self._held.push_async_callback(self._judge.aclose)
        due = [*again, *self.folder.unfinished()]
        if not due:
            host.observer.note("Nothing is left to play.")
            return
        choice = agent or recorded_agent(
            plan.agent, AgentSettings.from_values(changes), host.environ
        )
        if self._judge:
            await self._judge.check()
        host.pool.warm_up()
        connecting = connect_agent(choice, self._config.step_timeout, host.environ)
        self._agent = await self._held.enter_async_context(connecting)
        _check_same_agent(plan.agent, self._agent.record)
        if self._agent.record.function_hash not in (None, plan.agent.function_hash):
            self.folder.add_warnings([_AGENT_EDITED])
        tasks = [plan.tasks_by_name[name] for name in dict.fromkeys(e.task_name for e in due)]
        restore_access(tasks, host.environ, given_vars or {})
        self.folder.add_warnings(await preflight(tasks, host.environ, allow_code=host.allow_code))
        self.user = await _model_user(plan.config, host, self._held)
        browser_version = await host.pool.browser_version()
        if browser_version != plan.versions["browser"]:
            host.observer.warn(
                f"The browser is now {browser_version}; the run began on {plan.versions['browser']}."
            )
        for warning in task_file_warnings(plan, host.environ) + _record_warnings(self.folder):
            host.observer.warn(warning)
        for episode in again:
            self.folder.reopen(episode)

    async def play(self) -> Result:
        """Plays the unfinished episodes, and has them judged if the plan names a judge.

        It returns when the run has finished or stopped. A run that stopped is judged once it has
        been resumed.
        """
        if self._agent:
            scheduler = Scheduler(
                self.folder, self._agent, self._config, self._host, self._slots, self.user
            )
            await self._host.observer.playing_starts(self, scheduler.remaining)
            self._status = await scheduler.run()
        else:
            self.mark_finished(self._status.seconds)
        result = await asyncio.to_thread(self.write_result)
        if self._judge and result.state is RunState.FINISHED:
            from green_service.runs.judging import Selection, select

            if jobs := select(self.folder, Selection()):
                return await self.judge(self._judge, jobs)
        return result

    async def judge(self, judge: "JudgeModel", jobs: "list[JudgeJob]") -> Result:
        """Asks the judge for these verdicts. `judging` then tells whether it gave them all."""
        from green_service.runs.judging import Judging

        judging = Judging(self.folder, judge, jobs, self._host.observer, self._slots)
        return await self._ask(judge, judging)

    async def calibrate(
        self, judge: "JudgeModel", jobs: "list[JudgeJob]", *, afresh: bool
    ) -> Result:
        """Measures the judge on these episodes. The folder then holds the calibration."""
        from green_service.runs.calibration import Calibrating

        observer = self._host.observer
        return await self._ask(
            judge, Calibrating(self.folder, judge, jobs, observer, self._slots, afresh=afresh)
        )

    async def _ask(self, judge: "JudgeModel", judging: "Judging") -> Result:
        verdicts = judging.status.total
        episodes = counted(judging.episodes, "episode")
        asked = f"{judge.settings.model} at {judge.host}"
        announcement = f"Asking {asked} for {counted(verdicts, 'verdict')} on {episodes}."
        await self._host.observer.judging_starts(self, verdicts, announcement)
        self.judging = judging.status
        self._judge = judge
        try:
            await judging.run()
        finally:
            # The result goes first, so that whoever polls the status finds it up to date.
            result = await asyncio.to_thread(self.write_result)
            judging.conclude()
        return result

    @property
    def judge_settings(self) -> JudgeSettings | None:
        """The model and the address of the judge in use, without any credentials."""
        return self._judge.to_record if self._judge else None

    def stop(self, reason: str, state: RunState = RunState.STOPPED) -> None:
        """Abandons the episodes or the verdicts in flight. A resume takes them up again."""
        self._slots.stop(reason, state)

    def interrupt(self) -> None:
        """Stops the run because the process has been told to end."""
        self._slots.interrupt()

    def mark_finished(self, seconds: float) -> None:
        """Records that the run is over, when no scheduler has played it."""
        self._status = Status(state=RunState.FINISHED, seconds=seconds)
        self.folder.write_status(self._status)

    def write_result(self) -> Result:
        """Derives the result from the records, and stores it."""
        return self.folder.write_result(build_result(self.folder, self._status))


async def _model_user(config: Config, host: RunHost, held: AsyncExitStack) -> ModelUser | None:
    """Returns the model that plays the user, once it has answered, if the config names one."""
    if not config.user_model:
        return None
    user = ModelUser(config.user_model, host.environ)
    held.push_async_callback(user.aclose)
    await user.check()
    return user


def _check_same_agent(recorded: AgentRecord, given: AgentRecord) -> None:
    if recorded.function and given.function and _short(recorded.function) != _short(given.function):
        raise InputError(
            f"This run is of {recorded.function!r}, and not of {given.function!r}. One score cannot "
            "mix the two: start a new run."
        )
    before, now = recorded.profile, given.profile
    if (before.name, before.model) != (now.name, now.model):
        raise InputError(
            f"This run is of {before.name!r} (model: {before.model}), and that agent is "
            f"{now.name!r} (model: {now.model}). One score cannot mix the two: start a new run."
        )


def _short(function: str) -> tuple[str, str]:
    """Returns a function's module and name, however its folder was written."""
    source, _, name = function.rpartition(":")
    return Path(source).name.removesuffix(".py").rpartition(".")[2], name


def _record_warnings(folder: RunFolder) -> list[str]:
    """Returns what is wrong with the folder of a run that is about to be resumed."""
    warnings = []
    if folder.plan_is_altered:
        warnings.append("plan.json is not as it was written. The run goes on with it as it is now.")
    if folder.status.state is RunState.FINISHED and (lost := folder.unfinished()):
        warnings.append(
            f"The run had finished, but the record of {counted(len(lost), 'episode')} is damaged, "
            f"such as {folder.episode_path(lost[0]).name}. What was lost is played again."
        )
    return warnings
