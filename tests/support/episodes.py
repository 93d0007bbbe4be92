"""Plays one episode by hand, in a real worker."""

import os
from contextlib import asynccontextmanager
from pathlib import Path

from green_service.actions.moves import Move, Vetter
from green_service.actions.replies import read_parts
from green_service.agents.scripted import FOLLOWERS, ScriptedAgent
from green_service.episode.observation import ObservationBuilder
from green_service.records.config import Config
from green_service.records.episode import Step
from green_service.records.worker_messages import EpisodeSpec
from green_service.runs.host import RunHost
from green_service.runs.planning import make_plan
from green_service.runs.request import RunRequest
from green_service.runs.scheduler import Scheduler
from green_service.runs.slots import Slots
from green_service.store.folder import RunFolder
from green_service.store.results import build_result
from green_service.tasks.catalogue import Catalogue
from green_service.tasks.formats import native
from tests.support.agents import bid_of
from webassay.actions import SIGNATURES

_CATALOGUE = Catalogue({})


def oracle():
    return ScriptedAgent("oracle", FOLLOWERS["oracle"])


def task_named(name):
    [task] = _CATALOGUE.choose(Config(tasks=[name]))
    return task


def task_from(folder=Path(), **fields):
    """A task in the native format."""
    return native.build("t", {"goal": "Do it."} | fields, folder / "tasks.yaml", os.environ)


def page_task(html, **fields):
    return task_from(setup=[{"load_html_content": html}], **fields)


def read_move(parts, task, allowed=tuple(SIGNATURES), **rules):
    """The one move in a reply."""
    reply = read_parts(parts)
    [move] = (
        Vetter(task, allowed, **rules).moves(*reply.calls)
        if reply.calls
        else [Move(error=reply.problem)]
    )
    return move


class Hand:
    """Every action is allowed, so that only the vetting stands in the way."""

    def __init__(self, env, task, result, engine):
        self.env, self.task, self.result, self.error = env, task, result, ""
        self.engine = engine

    @property
    def tree(self):
        return self.result.view.axtree_txt

    @property
    def title(self):
        view = self.result.view
        return view.open_pages_titles[view.active_page_index]

    def bid(self, row, nth=0):
        return bid_of(row, self.tree, nth)

    async def do(self, reply):
        move = read_move([reply], self.task, engine=self.engine)
        self.result = await self.env.step(move.action)
        self.error = move.error or self.result.error
        return self.result

    async def click(self, row, nth=0):
        return await self.do(f"click('{self.bid(row, nth)}')")


@asynccontextmanager
async def playing(
    pool, task, seed=0, channels=("axtree",), timeout=90, episode_timeout=600, engine=None
):
    task = task_named(task) if isinstance(task, str) else task
    spec = EpisodeSpec(
        task=task,
        seed=seed,
        channels=set(channels),
        episode_timeout=episode_timeout,
        engine=engine or task.default_engine,
    )
    async with pool.environment(spec, timeout) as env:
        result = await env.reset()
        assert not result.stop_reason, result.stop_detail
        yield Hand(env, task, result, spec.engine)


def plan_for(tasks, agent=None, **settings):
    request = RunRequest(config=Config(**settings), tasks=tasks, agent=None)
    return make_plan(request, (agent or oracle()).record, browser_version="", warnings=[])


def message_for(task, result, channels, steps=None):
    """The data and the text that an agent is sent."""
    plan = plan_for([task], observe=list(channels))
    return ObservationBuilder("e", task, plan, steps or [Step(index=0)]).message(result)


async def play_folder(folder, agent, pool, environ=os.environ):
    """Plays a planned run with no preflight, so that a test can play a task that it would refuse."""
    host = RunHost(pool, environ)
    status = await Scheduler(folder, agent, folder.plan.config, host, Slots()).run()
    return folder.write_result(build_result(folder, status))


async def scored(pool, tasks, out, agent=None, **settings):
    """The result of a whole run in this process, by default with the oracle."""
    agent = agent or oracle()
    return await play_folder(RunFolder.create(out, plan_for(tasks, agent, **settings)), agent, pool)
