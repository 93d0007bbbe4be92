"""Plays one episode by hand, in a real worker."""

from contextlib import asynccontextmanager

from green_service.actions.moves import read_move
from green_service.records.config import Config
from green_service.records.scene import Staging
from green_service.suites.catalogue import Catalogue
from tests.support.agents import bid_of
from webassay.actions import SIGNATURES

_CATALOGUE = Catalogue({})


def task_named(name):
    [task] = _CATALOGUE.choose(Config(tasks=[name]))
    return task


class Hand:
    """Every action is allowed, so that only the vetting stands in the way."""

    def __init__(self, env, task, scene):
        self.env, self.task, self.scene, self.error = env, task, scene, ""

    @property
    def tree(self):
        return self.scene.view.axtree_txt

    def bid(self, row, nth=0):
        return bid_of(row, self.tree, nth)

    async def do(self, reply):
        move = read_move([reply], list(SIGNATURES), self.task)
        self.scene = await self.env.step(move.action)
        self.error = move.error or self.scene.error
        return self.scene

    async def click(self, row, nth=0):
        return await self.do(f"click('{self.bid(row, nth)}')")


@asynccontextmanager
async def playing(pool, task, seed=0, channels=("axtree",), timeout=90, episode_timeout=600):
    task = task_named(task) if isinstance(task, str) else task
    staging = Staging(task=task, seed=seed, channels=set(channels), episode_timeout=episode_timeout)
    async with pool.environment(staging, timeout) as env:
        scene = await env.reset()
        assert not scene.stop_reason, scene.stop_detail
        yield Hand(env, task, scene)
