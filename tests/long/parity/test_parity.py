"""The same actions give the same rewards, endings and text in webassay and in stock BrowserGym.

CI plays a sample. `make parity` plays all 125 tasks.
"""

import asyncio
import difflib
import os
import random
import re
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from green_service.tasks.suite import suite_named
from tests.long.benchmarks.solver import TASKS, solve
from tests.long.parity import replay
from tests.support.episodes import message_for, playing
from white_service.baseline.agent import BaselineAgent

SAMPLE = ["use-autocomplete", "click-collapsible", "click-checkboxes"]
CHOSEN = os.environ.get("PARITY_TASKS", ",".join(SAMPLE))
NAMES = [
    t.name
    for t in suite_named("miniwob").tasks({})
    if CHOSEN == "all" or t.name[8:] in CHOSEN.split(",")
]
STOCK_PROCESSES = 3 if len(NAMES) > len(SAMPLE) else 2
ASPECTS = ("goal", "tree", "html", "reward", "end")
# One's cursor blinks and the other's price ticks, and the two sides look at different times.
TEXT_DIFFERS = {"miniwob.terminal", "miniwob.stock-market"}


def solving(hand):
    agent = BaselineAgent()
    for _ in range(10):
        if hand.task.name in TASKS:
            yield solve(hand.result.goal, hand.tree)
        elif not (
            reply := agent.act(message_for(hand.task, hand.result, ["axtree", "html"])[0])
        ).action.startswith("finish"):
            yield reply.action
        else:
            return


def wandering(hand):
    """Three actions at random, and then the last button."""
    draw = random.Random(hand.task.name)
    for _ in range(3):
        bids = re.findall(r'bid="(\d+)"', hand.result.view.pruned_html)[3:] or ["0"]
        boxes = re.findall(r"\[(\d+)\] textbox", hand.tree)
        choices = [
            f"click('{draw.choice(bids)}')",
            f"mouse_click({draw.randrange(240)}, {draw.randrange(75, 315)})",
        ] * 2
        choices += [f"fill('{box}', 'a', True)" for box in boxes[:2]] + [
            "scroll(0, 60)",
            "keyboard_press('Tab')",
        ]
        yield draw.choice(choices)
    yield from [f"click('{bid}')" for bid in re.findall(r"\[(\d+)\] button", hand.tree)[-1:]]


async def play_ours(pool, name, seed, player):
    def seen(result):
        return (
            result.goal,
            result.view.axtree_txt,
            result.view.pruned_html,
            result.reward,
            bool(result.stop_reason),
        )

    async with playing(pool, name, seed, ("axtree", "html", "screenshot")) as hand:
        actions, trace = [], [seen(hand.result)]
        for action in player(hand):
            actions.append(action)
            trace.append(seen(await hand.do(action)))
            if hand.result.stop_reason:
                break
    return actions, trace


def differing(one, other):
    return {
        a for n, a in enumerate(ASPECTS) if [seen[n] for seen in one] != [seen[n] for seen in other]
    }


def first_difference(ours, stock):
    for step, pair in enumerate(zip(ours, stock, strict=False)):
        lines = difflib.unified_diff(
            *("\n".join(map(str, seen)).splitlines() for seen in pair), n=0, lineterm=""
        )
        if changed := [line.strip()[:170] for line in lines if line[:2] not in ("--", "++", "@@")]:
            return f"step {step}: {changed[:4]}"
    return "the lengths differ"


@pytest.mark.slow
@pytest.mark.timeout(300 + 30 * len(NAMES))
async def test_rewards_endings_and_text_agree_with_stock(pool):
    loop, slots, found = asyncio.get_running_loop(), asyncio.Semaphore(4), defaultdict(list)

    async def compare(name, seed, player):
        async with slots:
            actions, ours = await play_ours(pool, name, seed, player)
            traces = [await loop.run_in_executor(processes, replay.replay, name, seed, actions)]
            # Stock races its own pages, so a difference counts only if stock repeats itself.
            while differing(ours, traces[-1]) and len(traces) < 3:
                traces.append(
                    await loop.run_in_executor(processes, replay.replay, name, seed, actions)
                )
        unsteady = set().union(*(differing(traces[0], trace) for trace in traces))
        found["observations"] += ours
        found["successes"] += [name] * (ours[-1][3] > 0)
        for aspect in differing(ours, traces[-1]):
            found[f"{aspect} {'varies in stock' if aspect in unsteady else 'differs'}"].append(name)
        if differing(ours, traces[-1]):
            print(name, actions, first_difference(ours, traces[-1]))

    with ProcessPoolExecutor(STOCK_PROCESSES, get_context("spawn"), replay.start) as processes:
        await asyncio.gather(
            *(compare(name, *way) for name in NAMES for way in ((1, solving), (2, wandering)))
        )
    counts = {key: len(found.pop(key)) for key in ("observations", "successes")}
    print(f"\n{len(NAMES)} tasks, {2 * len(NAMES)} episodes, {counts}")
    for key, names in sorted(found.items()):
        print(f"{key}: {', '.join(sorted(set(names)))}")
    assert counts["successes"] >= 3
    assert not (found["reward differs"] or found["end differs"] or found["goal differs"])
    assert set(found["tree differs"] + found["html differs"]) <= TEXT_DIFFERS
