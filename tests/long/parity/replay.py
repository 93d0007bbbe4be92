"""Replays actions in stock BrowserGym. These functions run in processes of their own."""

import logging
from types import SimpleNamespace


def start():
    from browsergym.core import env

    from tests.support import stock

    logging.disable(logging.WARNING)
    stock.start()
    take_screenshot = env.extract_screenshot

    # On Playwright 1.44, detaching resets the viewport, which moves every later coordinate.
    def without_detaching(page):
        session = SimpleNamespace(send=page.context.new_cdp_session(page).send, detach=lambda: None)
        context = SimpleNamespace(new_cdp_session=lambda _: session)
        scale, viewport = page._bgym_scale_factor, page.viewport_size
        return take_screenshot(
            SimpleNamespace(context=context, viewport_size=viewport, _bgym_scale_factor=scale)
        )

    env.extract_screenshot = without_detaching


def replay(task_name, seed, actions):
    """The goal, tree, HTML, reward and end, after the reset and each action."""
    from tests.support import stock

    def seen(observation, reward=0, done=False, *_):
        return (
            observation["goal"],
            stock.tree(observation),
            stock.html(observation),
            reward,
            bool(done),
        )

    with stock.environment(task_name, locale="en-US", timezone_id="UTC") as env:
        trace = [seen(env.reset(seed=seed)[0])]
        for action in actions:
            if not trace[-1][-1]:
                trace.append(seen(*env.step(action)))
    return trace
