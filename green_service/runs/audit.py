"""Tests the tasks themselves, by playing them with agents whose right score is known."""

import re
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from green_service.grading.checks import check_from
from green_service.grading.episodes import grade
from green_service.records.config import Config
from green_service.records.episode import Episode, StopReason
from green_service.records.task import IMPOSSIBLE, Task
from green_service.records.verdict import Grading, Outcome
from green_service.runs.agents.scripted import ScriptedAgent, oracle, rows
from green_service.runs.planning import make_plan, plan_episodes
from green_service.runs.runner import OnEpisode, Runner
from green_service.runs.store import RunFolder, standing
from green_service.suites.catalogue import drawn
from green_service.workers.pool import Pool
from webassay.calls import Call
from webassay.errors import WebassayError
from webassay.protocol import Observation

_SUBMIT = re.compile(
    r"button ['\"](submit|ok|done|save|send|confirm|continue|place order)\b", re.IGNORECASE
)


def _finish_with(text: str) -> str:
    return str(Call("finish", [text[:40_000]]))


def _press_submit(task: Task, observation: Observation) -> str:
    buttons = [bid for bid, row in rows(observation) if _SUBMIT.match(row)]
    return f"click('{buttons[0]}')" if buttons and observation.step == 0 else "finish()"


_DO_NOTHING = ScriptedAgent("do nothing", lambda _, seen: "finish()" if seen.step else "noop(0)")
_GIVE_UP = ScriptedAgent(
    "report infeasible", lambda *_: "report_infeasible('It cannot be done.')", ["infeas"]
)
TRIVIAL_AGENTS = (
    _DO_NOTHING,
    ScriptedAgent("say done", lambda *_: _finish_with("Done.")),
    ScriptedAgent("echo the goal", lambda _, seen: _finish_with(seen.goal)),
    ScriptedAgent("dump the page", lambda _, seen: _finish_with(seen.axtree_txt)),
    ScriptedAgent("press Submit", _press_submit, ["bid"]),
    _GIVE_UP,
)


class Remark(BaseModel):
    task_name: str
    seed: int | None = None
    problem: str


class AuditReport(BaseModel):
    tasks: int
    episodes: int = 0
    findings: list[Remark] = []
    not_checked: list[Remark] = []


class Audit:
    def __init__(self, config: Config, tasks: list[Task]) -> None:
        self._config = config
        self.report = AuditReport(tasks=len(tasks))
        samples = {task.name: drawn(task, 0) for task in tasks}
        for task in samples.values():
            self.report.not_checked += [
                Remark(task_name=task.name, problem=gap) for gap in _gaps(task)
            ]
        self.playable = [task for task in tasks if samples[task.name].checks]
        solved = [task for task in self.playable if samples[task.name].solution is not None]
        self._rounds = [(oracle(), solved), *((agent, self.playable) for agent in TRIVIAL_AGENTS)]
        self.report.episodes = sum(len(plan_episodes(config, some)) for _, some in self._rounds)

    async def run(self, pool: Pool, out: Path, on_episode: OnEpisode) -> AuditReport:
        for agent, tasks in self._rounds:
            async for seed, episode, grading in self._play(agent, tasks, pool, out, on_episode):
                self.report.findings += [
                    Remark(task_name=episode.task.name, seed=seed, problem=problem)
                    for problem in _problems(agent, episode, grading)
                ]
        return self.report

    async def _play(
        self, agent: ScriptedAgent, tasks: list[Task], pool: Pool, out: Path, on_episode: OnEpisode
    ) -> AsyncIterator[tuple[int, Episode, Grading]]:
        if not tasks:
            return
        episodes, version = plan_episodes(self._config, tasks), await pool.browser_version()
        plan = make_plan(
            self._config, tasks, episodes, agent=agent.record, browser_version=version, warnings=[]
        )
        folder = RunFolder.create(out, plan)
        with folder.writing():
            result = await Runner(folder, agent, pool).run(on_episode)
        if result.reason:
            raise WebassayError(f"The audit stopped. {result.reason}")
        for planned in episodes:
            attempt = standing(folder.attempts(planned))
            assert attempt and attempt.end
            episode = folder.episode(planned, attempt, attempt.end)
            # Only the checks are on trial, so a judge that has yet to speak is left out.
            episode = replace(episode, task=episode.task.model_copy(update={"judge": None}))
            yield planned.seed, episode, grade(episode)


def _gaps(task: Task) -> Iterator[str]:
    if not task.checks:
        yield "anything: it has no checks"
        return
    if task.solution is None:
        yield "that it can be passed, and leaks: it has no solution"
    if task.judge:
        yield "what a judge would say"


def _problems(agent: ScriptedAgent, episode: Episode, grading: Grading) -> Iterator[str]:
    name, passed = agent.record.profile.name, grading.outcome is Outcome.PASSED
    why = episode.end.detail or "; ".join(v.reason for v in grading.verdicts if not v.passed)
    if grading.outcome in (Outcome.ENVIRONMENT_ERROR, Outcome.UNSCORED):
        yield f"it cannot be played and graded: {why}"
    elif agent not in TRIVIAL_AGENTS:
        errors = [
            f"step {step.index} ({step.action}): {step.error}"
            for step in episode.steps
            if step.error
        ]
        if not grading.strict_success:
            yield f"its solution fails: {'; '.join([*errors[:1], why])}"
        yield from (
            f"the answer {answer!r} is in what the agent is told" for answer in _leaks(episode)
        )
    elif agent is _DO_NOTHING and grade(_at_the_start(episode)).outcome is Outcome.PASSED:
        yield "the goal is met at the start"
    elif passed and not (agent is _GIVE_UP and IMPOSSIBLE in episode.task.tags):
        yield f"the trivial agent '{name}' passes" + " (but not strictly)" * (
            not grading.strict_success
        )


def _at_the_start(episode: Episode) -> Episode:
    end = episode.end.model_copy(
        update={"cum_reward": 0, "action_history": [], "stop_reason": StopReason.STEP_LIMIT}
    )
    return replace(episode, steps=episode.steps[:1], end=end)


def _leaks(episode: Episode) -> list[str]:
    """Answers that the first message holds, and that no page on the way to the answer shows."""
    task = episode.task
    answers = [answer for spec in task.checks for answer in check_from(spec).answers()]
    told = "\n".join([episode.end.goal, *task.attachments, episode.steps[0].url])
    shown = "\n".join(
        episode.read_blob(step.axtree).decode() for step in episode.steps if step.axtree
    )
    # A tree's first row repeats the address, and its ids are not on the page.
    shown = re.sub(r"(?m)^RootWebArea.*|\[\w+\] ", "", shown)
    return [
        answer
        for answer in dict.fromkeys([*answers, *filter(None, [task.reference_answer])])
        if (holds := _finder(answer))(told) and not holds(shown)
    ]


def _finder(answer: str) -> Callable[[str], object]:
    return re.compile(rf"(?<![\w.]){re.escape(answer)}(?!\w|\.\d)", re.IGNORECASE).search
