"""Replays actions in stock BrowserGym. These functions run in processes of their own."""

import logging


def start():
    from browsergym.core import env

    from tests.support import stock

    logging.disable(logging.WARNING)
    stock.start()
    # On its Playwright, stock's screenshot resets the viewport, which moves every later coordinate.
    env.extract_screenshot = lambda page: None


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
