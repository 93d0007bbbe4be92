"""Tasks that share a deployment: their order, their turns and their resets."""

import asyncio
import json

import pytest

from green_service.agents.remote import RemoteAgent
from green_service.agents.transport import AgentAccess
from green_service.records.config import Config
from green_service.records.plan import AgentRecord
from green_service.records.task import Reach, Task
from green_service.runs.planning import make_plan
from green_service.runs.queue import EpisodeQueue, Reset
from green_service.runs.request import RunRequest
from green_service.store.folder import RunFolder
from green_service.tasks.catalogue import Catalogue
from green_service.workers.turns import Turns
from tests.support.agents import scripted_agent
from tests.support.episodes import play_folder
from tests.support.http import Response, site
from webassay.protocol import AgentProfile


def planned(tasks, **settings):
    config, agent = Config(**settings), AgentRecord(profile=AgentProfile())
    return make_plan(
        RunRequest(config=config, tasks=tasks, agent=None), agent, browser_version="", warnings=[]
    )


async def one_by_one(queue):
    jobs = []
    while job := await queue.take():
        jobs.append("reset" if isinstance(job, Reset) else job.task_name)
        queue.release(job)
    return jobs


async def test_a_slot_passes_over_a_busy_site_and_waits_only_when_nothing_can_start():
    sites = {"a1": ["a"], "a2": ["a"], "b1": ["b"], "both": ["a", "b"], "b2": ["b"], "free": []}
    plan = planned([Task(name=n, holds=h, rank=r) for r, (n, h) in enumerate(sites.items())])
    queue = EpisodeQueue(plan, plan.episodes)
    a1, b1, free = [await queue.take() for _ in range(3)]
    assert [job.task_name for job in (a1, b1, free)] == ["a1", "b1", "free"]
    queue.release(b1)
    waiting = asyncio.ensure_future(queue.take())
    await asyncio.sleep(0)
    assert not waiting.done()  # b is idle, but b2 comes after a task that also needs a.
    queue.release(a1)
    a2 = await waiting
    assert a2.task_name == "a2"
    queue.release(a2)
    assert await one_by_one(queue) == ["both", "b2"]


async def test_the_order_survives_a_filter_a_resume_and_repeats():
    environ = {"VWA_CLASSIFIEDS": "http://127.0.0.1:1", "VWA_FULL_RESET": "http://127.0.0.1:2"}
    # 0 depends on 223, and all three are on one chain of tasks, the rest of which is left out.
    names = [f"visualwebarena.{n}" for n in (0, 223, 4)]
    tasks = Catalogue(environ).choose(Config(tasks=names))
    order = [task.name for task in sorted(tasks, key=lambda task: task.rank)]
    assert order.index(names[1]) < order.index(names[0])
    plan = planned(tasks, repeats=2)
    assert await one_by_one(EpisodeQueue(plan, plan.episodes)) == ["reset", *order] * 2
    unfinished = [e for e in plan.episodes if (e.task_name, e.repeat) != (order[0], 0)]
    assert await one_by_one(EpisodeQueue(plan, unfinished)) == [
        "reset",
        *order[1:],
        "reset",
        *order,
    ]


def test_a_run_with_no_reset_or_with_shards_says_so():
    plan = planned(Catalogue({}).choose(Config(tasks=["webarena.0", "webarena.1"])), num_shards=2)
    assert [warning[:22] for warning in plan.warnings] == [
        "No reset is configured",
        "Shards do not take tur",
    ]


async def test_turns_taken_in_opposite_orders_neither_overlap_nor_jam():
    turns, events = Turns(), []

    async def use(*names):
        async with turns.holding(names):
            events.append("in")
            await asyncio.sleep(0)
            events.append("out")

    await asyncio.gather(use("a"), use("a", "b"), use("b", "a"))
    assert events == ["in", "out"] * 3


@pytest.mark.parametrize("status", [200, 500])
async def test_a_run_resets_retries_in_place_and_records_it(pool, tmp_path, monkeypatch, status):
    seen = []

    def page(request):
        seen.append(request.path)
        is_first_try = seen == ["/reset", "/first"]
        return Response(
            "Page", status if request.path == "/reset" else 503 if is_first_try else 200
        )

    pages = dict.fromkeys(["/first", "/second", "/reset"], page) | {"/status": "Ready for duty!"}
    with site(pages) as server, scripted_agent(lambda _: "finish()") as scripted:
        monkeypatch.setenv("SITE_RESET", server.url)
        tasks = [
            Task(
                name=name,
                goal="Look.",
                setup={"steps": [{"kind": "goto", "url": f"{server.url}/{name}"}]},
                reach=Reach(origins=[server.url]),
                holds=[server.url],
                rank=rank,
                reset="SITE_RESET",
                suite="webarena",
            )
            for name, rank in [("second", 1), ("first", 0)]
        ]
        folder = RunFolder.create(tmp_path, planned(tasks, concurrency=2))
        agent = await RemoteAgent.connect(scripted.url, AgentAccess(None))
        with folder.writing():
            await play_folder(folder, agent, pool)
    record = json.loads((folder.path / "resets.jsonl").read_text())
    if status == 200:
        assert (seen, record["problem"]) == (["/reset", "/first", "/first", "/second"], None)
    else:
        assert (seen, record["problem"], len(folder.unfinished())) == (["/reset"], "HTTP 500", 2)
        assert "The reset through SITE_RESET failed" in folder.status.reason
