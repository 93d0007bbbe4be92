"""Stock BrowserGym's half of the speed benchmark. These functions run in processes of their own."""

import time
from functools import cache

from tests.long.benchmarks.solver import TASKS, solve


def start():
    from tests.support import stock

    stock.start()


def play(job):
    """The reward, and the actions taken."""
    from tests.support import stock

    task, seed, with_html = job
    with stock.environment(task) as env:
        (observation, _), actions, done = env.reset(seed=seed), [], False
        while not done and len(actions) < 20:
            if with_html:
                stock.html(observation)
            actions.append(solve(observation["goal"], stock.tree(observation)))
            observation, reward, done, *_ = env.step(actions[-1])
    return reward, actions


def play_bare(jobs):
    """Loads each page and gives it as many clicks as it has steps, reading the tree before each.

    This is the least that Playwright could do for those episodes: one page for all of them, with no
    ids, no waits, no agent and no record.
    """
    from green_service.suites.miniwob import BUNDLED_URL

    page, session = _bare_page()
    for task, steps in jobs:
        page.goto(f"{BUNDLED_URL}{task.removeprefix('miniwob.')}.html")
        page.evaluate("core.EPISODE_MAX_TIME = 1e6; core.startEpisodeReal()")
        for _ in range(steps):
            assert session.send("Accessibility.getFullAXTree")["nodes"]
            page.click("#query")


@cache
def _bare_page():
    from browsergym.core import _get_global_playwright

    page = _get_global_playwright().chromium.launch(args=["--disable-gpu"]).new_page()
    return page, page.context.new_cdp_session(page)


def seconds_a_step(url, goal, with_html, steps):
    """The addresses that it saw, and the time for a step, with its fixed waits turned off."""
    from browsergym.core.task import OpenEndedTask

    from tests.support import stock

    with stock.environment(
        OpenEndedTask, {"start_url": url}, slow_mo=0, pre_observation_delay=0
    ) as env:
        (observation, _), began = env.reset(seed=0), time.perf_counter()
        seen = []
        for step in range(steps):
            if with_html:
                stock.html(observation)
            observation, *_ = env.step(solve(goal, stock.tree(observation), step))
            seen.append(observation["url"])
        return seen, (time.perf_counter() - began) / steps


if __name__ == "__main__":
    start()
    assert play((TASKS[0], 0, True))[0] == 1
