import pytest

from green_service.tasks.catalogue import drawn
from tests.support.episodes import playing, scored, task_named


async def played(pool, names, out, **settings):
    tasks = [task_named(name) for name in names]
    episodes = (await scored(pool, tasks, out, screenshots=False, **settings)).episodes
    assert [episode.task_name for episode in episodes] == names
    return episodes


@pytest.mark.parametrize(
    "names",
    [
        ["shop.checkout-2"],
        pytest.param(
            ["shop.account-3", "shop.spent-2", "shop.impossible-4"], marks=pytest.mark.sweep
        ),
    ],
)
async def test_solutions_work_in_a_real_browser(pool, tmp_path, names):
    for episode in await played(pool, names, tmp_path):
        assert episode.outcome == "passed" and episode.details.metrics["operations"] > 1


async def test_two_cart_tasks_as_ab_ba_and_at_once_give_the_same_verdicts(pool, tmp_path):
    async def verdicts(names, concurrency):
        episodes = await played(pool, names, tmp_path, concurrency=concurrency)
        return {e.task_name: (e.outcome, e.details.metrics) for e in episodes}

    a, b = "shop.compare-1", "shop.cheapest-1"
    first = await verdicts([a, b], 1)
    assert {outcome for outcome, _ in first.values()} == {"passed"}
    assert first == await verdicts([b, a], 1) == await verdicts([a, b], 2)


async def test_adding_keeps_the_place_in_the_list_and_enter_saves_the_whole_cart(pool):
    async with playing(pool, drawn(task_named("shop.add-1"), 0)) as hand:
        await hand.click("button 'Add ", 0)
        assert hand.result.view.viewport.scroll_y == 0
        await hand.click("button 'Add ", -1)
        assert hand.result.view.viewport.scroll_y > 300
        await hand.click("link 'Cart ")
        await hand.do(f"fill({hand.bid('spinbutton', 0)!r}, '2')")
        await hand.do(f"fill({hand.bid('spinbutton', 1)!r}, '3')")
        await hand.do("keyboard_press('Enter')")
        assert [line["quantity"] for line in hand.result.probes["site:shop"]["cart"]] == [2, 3]
