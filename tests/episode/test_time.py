"""The agent is charged for its own time, and a page for its own scripts."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from green_service.agents.local import LocalAgent
from green_service.records.episode import StopReason
from green_service.workers.pool import Pool
from tests.support.agents import click_the_button, scripted_agent
from tests.support.episodes import page_task, playing, scored, task_from
from tests.support.http import site
from tests.support.processes import alive, environment, started

LINK = {"checks": {"page_contains": "Arrived"}}
HEAVY = """<button onclick="big.innerHTML = '<p><a href=#>Row</a></p>'.repeat({rows}); textContent = 'Grown'">Grow</button>
<div id=big></div>"""


def endings(result):
    return [(episode.outcome, episode.stop_reason, episode.attempts) for episode in result.episodes]


@contextmanager
def busy_machine(burners_per_core):
    with ExitStack() as stack:
        for _ in range(burners_per_core * len(os.sched_getaffinity(0))):
            burner = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(burner.kill)
        yield


async def test_a_slow_site_uses_up_neither_the_episodes_time_nor_the_browsers(pool, tmp_path):
    pages = {"/": "<a href=/slow>Go</a>", "/slow": lambda _: time.sleep(7) or "Arrived"}
    with site(pages) as server:
        task = task_from(start_url=server.url, solution=["click('link')", "finish()"], **LINK)
        result = await scored(pool, [task], tmp_path, episode_timeout=3, browser_timeout=5)
    assert endings(result) == [("passed", "agent_finished", 1)]
    assert result.episodes[0].details.environment_seconds > 7


async def test_the_agents_replies_add_up_to_the_episodes_limit(pool, tmp_path):
    async def ponder(_):
        await asyncio.sleep(0.6)
        return "scroll(0, 1)"

    task = page_task("Hello", **LINK)
    result = await scored(pool, [task], tmp_path, LocalAgent(ponder), episode_timeout=1.5)
    assert endings(result) == [("agent_error", "episode_timeout", 1)]
    assert result.episodes[0].steps >= 2


def test_a_suspended_green_does_not_blame_an_agent_that_answered(tmp_path):
    def answer_while_green_sleeps(step):
        run.process.send_signal(signal.SIGSTOP)
        threading.Timer(7, run.process.send_signal, [signal.SIGCONT]).start()
        time.sleep(1)
        return click_the_button(step)

    limits = ("--step-timeout", 5, "--episode-timeout", 5)
    with (
        scripted_agent(answer_while_green_sleeps) as agent,
        started("run", "miniwob.click-test", "--agent", agent.url, *limits, "--json") as run,
    ):
        [episode] = json.loads(run.process.stdout.read())["episodes"]
    assert (episode["outcome"], episode["attempts"]) == ("passed", 1)
    assert episode["details"]["agent_seconds"] < 5


@pytest.mark.parametrize(
    "script",
    [
        "(async () => { for (;;) await 0 })()",
        "const x = new XMLHttpRequest(); x.open('GET', '/never', false); x.send()",
        "new MutationObserver(() => { for (;;); }).observe(document.body, {attributes: true, subtree: true}); document.body.append(document.createElement('p'))",
        pytest.param("location = '/'; for (;;);", marks=pytest.mark.sweep),
        pytest.param("window.open('/spin')", marks=pytest.mark.sweep),
        "big.innerHTML = '<p>Some words in a row of text</p>'.repeat(500); for (let i = 0; ; i++) { big.style.width = 300 + i % 200 + 'px'; big.offsetHeight }",
        "for (;;) { for (const end = performance.now() + 0.05; performance.now() < end; ); big.append(document.createElement('p')) }",
    ],
    ids=[
        "in a promise",
        "on a request",
        "as it is read",
        "as it leaves",
        "in a popup",
        "forcing layouts",
        "adding nodes",
    ],
)
async def test_a_page_that_hangs_earns_no_retry(pool, script):
    pages = {
        "/": f'<button onclick="{script}">Hang</button><div id=big></div>',
        "/never": lambda _: server.closing.wait() and "",
        "/spin": "<p>Wait</p><script>setTimeout(() => { for (;;); }, 100)</script>",
    }
    # Only BrowserGym's reading sets an observer off.
    engine = "browsergym" if "MutationObserver" in script else "native"
    with site(pages) as server:
        async with playing(pool, task_from(start_url=server.url), timeout=5, engine=engine) as hand:
            result = await hand.click("button")
            if not result.stop_reason:  # It began to hang only after it had been read.
                result = await hand.do("noop(500)")
    assert result.stop_reason is StopReason.PAGE_HUNG, result.stop_detail


@pytest.mark.sweep
async def test_a_large_page_and_its_neighbour_outlast_the_limit_unharmed(new_pool):
    heavy = page_task(HEAVY.format(rows=25_000))
    async with (
        playing(new_pool, "miniwob.click-test", timeout=8) as neighbour,
        playing(new_pool, heavy, channels=["axtree", "html"], timeout=8) as hand,
    ):
        growing = asyncio.ensure_future(hand.click("button"))
        with busy_machine(1):
            while not growing.done():
                assert not (await neighbour.do("noop(0)")).stop_reason
        assert not growing.result().stop_reason, growing.result().stop_detail
        assert "Grown" in hand.tree
        assert (await neighbour.click("button")).reward == 1


@pytest.mark.sweep
async def test_a_busy_machine_neither_hangs_a_sound_page_nor_excuses_a_hung_one(new_pool):
    # It takes a fixed amount of work, which the page first measures out as about two seconds.
    working = """<button onclick="work(rounds * 20); textContent = 'Done'">Work</button><script>
        function work(n) { let x = 0; for (let i = 0; i < n * 1e5; i++) x += Math.sqrt(i); return window.x = x }
        let rounds = 0; for (const end = Date.now() + 100; Date.now() < end; rounds++) work(1)</script>"""
    async with (
        playing(new_pool, page_task(working), timeout=6) as sound,
        playing(
            new_pool, page_task("<button onclick='for (;;);'>Hang</button>"), timeout=6
        ) as hung,
    ):
        with busy_machine(2):
            assert not (await sound.click("button")).stop_reason
            assert (await hung.click("button")).stop_reason is StopReason.PAGE_HUNG


async def test_a_suspended_page_is_the_environments_fault():
    before = set(psutil.Process().children(recursive=True))
    with Pool(environment()) as pool:
        async with playing(pool, "miniwob.click-test", timeout=8) as hand:
            for process in set(psutil.Process().children(recursive=True)) - before:
                if "--type=renderer" in " ".join(process.cmdline()):
                    process.suspend()
            assert (await hand.click("button")).stop_reason is StopReason.ENVIRONMENT_FAULT


async def test_an_idle_worker_is_ended_and_a_later_episode_gets_a_new_one():
    before = set(psutil.Process().children(recursive=True))
    with Pool(environment(), idle_seconds=1) as pool:
        async with playing(pool, "miniwob.click-test") as hand:
            await asyncio.sleep(2)  # An episode that waits for its agent is not idle.
            assert (await hand.click("button")).reward == 1
            family = set(psutil.Process().children(recursive=True)) - before
        async with asyncio.timeout(60):
            while alive(family):
                await asyncio.sleep(0.1)
        async with playing(pool, "miniwob.click-test") as hand:
            assert (await hand.click("button")).reward == 1
    assert family


async def test_an_async_function_that_blocks_is_charged_and_its_neighbour_is_not(pool, tmp_path):
    async def agent(observation):
        if observation.goal == "Block.":
            time.sleep(1.5)
        else:
            await asyncio.sleep(0.1)
        return "finish('Hi')" if observation.step == 3 else "noop(0)"

    tasks = [
        page_task("<p>Page", goal=goal, checks={"response_is": "Hi"}).model_copy(
            update={"name": goal}
        )
        for goal in ("Block.", "Wait.")
    ]
    result = await scored(pool, tasks, tmp_path, LocalAgent(agent), episode_timeout=4)
    assert [episode.stop_reason for episode in result.episodes] == [
        "episode_timeout",
        "agent_finished",
    ]
