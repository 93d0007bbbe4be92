"""How many steps a second one green process coordinates.

Stand-in environments answer at once with a real shop page, made new at each step. The loop, the A2A
client, the store and the agents, each in a process of its own, are real.
"""

import asyncio
import gc
import json
import os
import pickle
import resource
import sys
import tempfile
import time
from contextlib import asynccontextmanager, closing
from itertools import count
from pathlib import Path

from green_service.agents.transport import AgentAccess
from green_service.workers.pool import Pool
from green_service.workers.turns import Turns
from tests.support.episodes import playing, scored, task_from
from tests.support.processes import ROOT, environment, serving

STEPS = 10


class StandIn:
    """Both the pool and each of its environments."""

    def __init__(self, result):
        self._pickled, self._numbers = pickle.dumps(result), count()
        self.open = self.most = 0
        self.turns = Turns()

    @asynccontextmanager
    async def environment(self, spec, timeout):
        self.open += 1
        self.most = max(self.most, self.open)
        yield self
        self.open -= 1

    async def reset(self):
        return await self.step(None)

    async def step(self, action, is_last=False):
        await asyncio.sleep(0)
        result, mark = pickle.loads(self._pickled), str(next(self._numbers))
        result.view.axtree_txt += mark
        result.view.pruned_html += mark
        result.view.screenshot += mark.encode()
        return result


async def measure(white, task, result, in_flight):
    from green_service.agents.remote import RemoteAgent

    agent, pool = await RemoteAgent.connect(white.url, AgentAccess()), StandIn(result)
    settings = {"seeds": 2 * in_flight, "concurrency": in_flight, "observe": ["axtree", "html"]}
    with tempfile.TemporaryDirectory() as out:
        began, cpu = time.monotonic(), time.process_time()
        result = await scored(pool, [task], Path(out), agent, **settings)
        seconds, cpu = time.monotonic() - began, time.process_time() - cpu
    agents_cpu = sum(white.family()[0].cpu_times()[:2])
    steps = sum(episode.steps for episode in result.episodes)
    assert (result.score, steps, pool.most) == (2 * in_flight, 2 * in_flight * STEPS, in_flight)
    return {
        f"{result.agent}, steps a second": steps / seconds,
        f"{result.agent}, green's ms of CPU a step": 1000 * cpu / steps,
        f"{result.agent}, its own ms of CPU a step": 1000 * agents_cpu / steps,
    }


async def main(in_flight=256):
    # These two as the command sets them.
    os.environ["OTEL_INSTRUMENTATION_A2A_SDK_ENABLED"] = "false"
    gc.set_threshold(20_000)
    task = task_from(local_site="shop", checks=[{"url_contains": "shop"}], max_steps=STEPS)
    with closing(Pool(environment())) as pool:
        async with playing(pool, task, channels=("axtree", "html", "screenshot")) as hand:
            view = hand.result.view
    parts = {"tree": view.axtree_txt, "HTML": view.pruned_html, "screenshot": view.screenshot}
    figures = {f"kB of {name} a step": len(part) / 1000 for name, part in parts.items()}
    with serving(
        "-m", "tests.long.benchmarks.quick_agent", command=[sys.executable], cwd=ROOT
    ) as quick:
        figures |= await measure(quick, task, hand.result, in_flight)
    with serving("white", "--agent", "noop") as white:
        figures |= await measure(white, task, hand.result, in_flight)
    figures["green's most MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
