"""What every back end promises. test_namespace.py runs it again, on Ray."""

import asyncio
import json
import os
from contextlib import asynccontextmanager, closing

import pytest
from websockets.asyncio.client import connect

from green_service.agents.local import LocalAgent
from green_service.episode.cdp_endpoints import on_loopback
from green_service.records.episode import StopReason
from green_service.records.plan import AgentRecord
from green_service.records.worker_messages import EpisodeSpec
from green_service.runs.live import ask_to_stop, frame_of
from green_service.store.folder import RunFolder
from green_service.suites.webarena_infinity.source import CHECKOUT_VARIABLE
from green_service.workers.pool import Pool
from tests.episode.test_mcp import SOLUTION, TASK, follow
from tests.suites.sheets.workbooks import xlsx
from tests.suites.webarena_infinity.notes import ADD, own_tasks, write_checkout
from tests.support.agents import bid_of
from tests.support.episodes import page_task, play_folder, playing, scored, task_from, task_named
from tests.support.processes import alive, environment, eventually, result_of
from tests.workers.nodes import IS_CLOSED, cluster
from webassay.processes import kill_trees
from webassay.protocol import AgentProfile

SECRET = {"SITE_PASSWORD": "known-to-green-alone"}
on_ray = pytest.mark.skipif(not IS_CLOSED, reason="test_namespace.py runs it")


@pytest.fixture(scope="module")
def nodes():
    if not IS_CLOSED:
        yield None
        return
    with cluster() as started:
        os.environ.update(started.variables)
        yield started


@pytest.fixture(scope="module")
async def pool(nodes):
    with closing(Pool(environment(**SECRET), ray=nodes and nodes.address)) as workers:
        yield workers


class Held:
    """It clicks the button, but after `free` replies only once it is released."""

    record = AgentRecord(profile=AgentProfile(observe=["axtree"]))

    def __init__(self, free=0):
        self.free, self.waiting, self.released = free, asyncio.Queue(), asyncio.Event()

    @asynccontextmanager
    async def conversation(self, *_):
        async def act(observation, _):
            self.free -= 1
            if self.free < 0:
                self.waiting.put_nowait(observation)
                await self.released.wait()
            return [f"click('{bid_of('button', observation.axtree_txt)}')"]

        yield act


async def test_an_agent_plays_through_mcp(pool, tmp_path):
    async def act(observation):
        await follow(observation.mcp_url, SOLUTION)
        return "Done."

    result = await scored(pool, [task_named(TASK)], tmp_path, LocalAgent(act), mcp=True)
    assert result.cup_rate == 100


async def test_a_task_brings_its_files_secrets_and_site(pool, nodes, tmp_path):
    home = nodes.greens_own if nodes else tmp_path
    (home / "cv.txt").write_text("My life")
    (home / "book.xlsx").write_bytes(xlsx({"Sheet1": [["kept"]]}))
    form = """<input type=file aria-label=CV onchange="files[0].text().then(t => a.textContent = files[0].name + t)">
        <input aria-label=Word oninput="b.textContent = value.length"><p id=a></p><p id=b></p>"""
    upload = task_from(
        home,
        setup=[{"load_html_content": form}],
        attachments=["cv.txt"],
        secrets={"word": "${SITE_PASSWORD}"},
        checks=[{"page_contains": ["cv.txtMy life", ">20<"]}],
        solution=["upload_file(\"button 'CV'\", 'cv.txt')", "fill(\"textbox 'Word'\", 'word')"],
    )
    sheet = task_from(
        home,
        setup=[{"sheets_from_xlsx": "book.xlsx"}],
        checks=[{"sheets_cell_values": {"A1": "kept"}}],
        solution=[],
    )
    result = await scored(pool, [upload, sheet.model_copy(update={"name": "sheet"})], tmp_path)

    assert [e.outcome for e in result.episodes] == ["passed", "passed"], result.episodes


async def test_a_webarena_infinity_task_brings_its_pages(pool, nodes, tmp_path, monkeypatch):
    home = nodes.greens_own if nodes else tmp_path
    monkeypatch.setenv(CHECKOUT_VARIABLE, str(write_checkout(home / "checkout")))
    task = own_tasks(home / "checkout", home / "cache")["task_e1"]
    task.solution = [ADD]

    assert (await scored(pool, [task], tmp_path / "runs")).score == 1


async def test_a_hung_page_meets_its_deadline_and_spares_the_others(pool):
    async with playing(pool, "miniwob.click-test") as calm:
        endless = page_task("<button onclick='for(;;);'>Go</button>")
        async with playing(pool, endless, timeout=8) as hung:
            assert (await hung.click("button")).stop_reason is StopReason.PAGE_HUNG
        assert (await calm.click("button")).reward == 1


async def test_a_run_is_watched_stopped_and_resumed(pool, tmp_path):
    agent, tasks = Held(free=1), [task_named("miniwob.click-test")]
    running = asyncio.create_task(scored(pool, tasks, tmp_path, agent, seeds=2, concurrency=1))
    await agent.waiting.get()
    [run] = tmp_path.iterdir()

    while not (frame := await frame_of(run, 1)):
        await asyncio.sleep(0.1)
    assert frame.startswith(b"\xff\xd8")
    assert await ask_to_stop(run)
    assert [e.outcome for e in (await running).episodes] == ["passed", "canceled"]
    result = await play_folder(RunFolder.open(run), Held(free=1), pool)
    assert (result.score, [e.attempts for e in result.episodes]) == (2, [1, 2])


async def test_a_driver_reaches_its_browser(pool):
    spec = EpisodeSpec(
        task=page_task("Hi"), seed=0, channels={"axtree"}, episode_timeout=60, drive=True
    )
    async with pool.environment(spec, 90) as env:
        await env.reset()
        async with on_loopback(env) as url, connect(url, proxy=None) as socket:
            await socket.send(json.dumps({"id": 1, "method": "Target.getTargets"}))
            targets = json.loads(await socket.recv())["result"]["targetInfos"]

    assert [t["url"] for t in targets if t["type"] == "page"] == ["http://html.localhost/"]


@on_ray
def test_the_command_joins_through_the_client_port(nodes):
    options = ["--ray", nodes.client_address, "--agent", "oracle", "--no-screenshots"]

    assert result_of("run", "shop.add-1", *options, env=nodes.variables)["score"] == 1


@on_ray
async def test_a_lost_node_costs_its_episodes_one_retry(pool, nodes, tmp_path):
    agent, tasks = Held(), [task_named("miniwob.click-test")]
    running = asyncio.create_task(scored(pool, tasks, tmp_path, agent, seeds=8, concurrency=4))
    for _ in range(4):
        await agent.waiting.get()
    hosts = [len(node.members("workers.host")) for node in nodes.workers]
    kill_trees(nodes.workers[hosts.index(max(hosts))].family())
    agent.released.set()
    result = await running

    assert result.score == 8
    assert max(e.attempts for e in result.episodes) == 2
    survivors = nodes.workers[1 - hosts.index(max(hosts))].members("workers.host")
    pool.close()
    eventually(lambda: survivors and not alive(survivors))
