import re
import subprocess
import sys

import pytest

from green_service.records.task import IMPOSSIBLE
from green_service.suites.shop import ShopSuite
from tests.suites.shop.shopper import Shopper
from tests.support.processes import environment

SUITE = ShopSuite("shop")
STUBS = {task.name.removeprefix("shop."): task for task in SUITE.tasks({})}
each_task = pytest.mark.parametrize("name", STUBS)


def drawn(name, seed=0):
    return SUITE.draw(STUBS[name], seed)


async def solved(task):
    return await (await Shopper.on(task)).do(*task.solution)


def test_there_are_enough_tasks_and_kinds():
    assert len(STUBS) >= 40
    assert len({name.rpartition("-")[0] for name in STUBS}) >= 10


@each_task
async def test_the_goal_is_met_by_the_whole_solution_and_no_sooner(name):
    for seed in range(4):
        task = drawn(name, seed)
        shopper = await Shopper.on(task)
        for reply in task.solution:
            assert shopper.outcome == "failed", (task.goal, reply)
            await shopper.do(reply)
        assert shopper.outcome == "passed", task.goal
        assert len(task.solution) < task.max_steps


@each_task
async def test_a_change_that_nobody_asked_for_fails(name):
    shopper = await solved(drawn(name))
    await shopper.http.post("/account", data={"city": "Elsewhere"})
    assert (await shopper.do("goto('/')")).outcome == "failed"


@each_task
def test_particulars_change_with_the_seed(name):
    assert len({str((t.goal, t.checks)) for t in (drawn(name, seed) for seed in range(12))}) > 5


@pytest.mark.parametrize("name", [n for n, t in STUBS.items() if {"cart", "edits"} & {*t.tags}])
async def test_near_misses_in_the_cart_fail(name):
    shopper = await solved(drawn(name, 5))
    right = shopper.cart
    products = (await shopper.http.get("/api/products")).json()
    extra = next(p["id"] for p in products if p["stock"] and p["id"] not in right)
    id, quantity = next(iter(right.items()))
    for action, product, number, outcome in [
        ("add", extra, 1, "failed"),
        ("remove", extra, 1, "passed"),
        ("update", id, quantity + 1, "failed"),
        ("update", id, quantity, "passed"),
        ("remove", id, 1, "failed"),
    ]:
        await shopper.http.post(
            f"/api/cart/{action}", json={"productId": product, "quantity": number}
        )
        assert (await shopper.do("goto('/')")).outcome == outcome, action
    assert f"as it did at step {len(shopper.steps) - 2}" in shopper.grading().verdicts[0].reason


@pytest.mark.parametrize("left_out", ["radio 'Express", "textbox 'Postcode", "spinbutton"])
async def test_an_order_that_is_nearly_right_fails(left_out):
    tasks = (drawn("checkout-3", seed) for seed in range(50))
    task = next(task for task in tasks if left_out in str(task.solution).replace("\\", ""))
    shopper = await (await Shopper.on(task)).do(*(r for r in task.solution if left_out not in r))
    assert (len(shopper.state["orders"]), shopper.outcome) == (1, "failed")


async def test_a_wrong_order_is_explained_by_name_beside_the_wanted_one():
    tasks = (drawn("checkout-1", seed) for seed in range(50))
    task = next(task for task in tasks if "express" in task.goal)
    shopper = await (await Shopper.on(task)).do(*(r for r in task.solution if "radio" not in r))
    [reason] = [verdict.reason for verdict in shopper.grading().verdicts if not verdict.passed]
    placed, wanted = reason.split("The task wants")
    name = task.goal.split('"')[1]
    assert f"of {name} (id" in placed and "by standard delivery" in placed
    assert f"of {name} (id" in wanted and "by express delivery" in wanted


async def test_what_is_done_and_then_undone_fails():
    ordered = await solved(drawn("checkout-1"))
    await ordered.do("""click("link 'Order 1")""", """click("button 'Cancel order'")""")
    changed = await solved(drawn("account-1"))
    await changed.do("""fill("textbox 'Email'", "mira@example.com")""", """click("button 'Save")""")
    assert (ordered.outcome, changed.outcome) == ("failed", "failed")


async def test_cancelling_every_order_fails():
    shopper = await solved(drawn("cancel-3"))
    for order in shopper.state["orders"]:
        await shopper.http.post(f"/orders/{order['id']}/cancel")
    assert (await shopper.do("goto('/')")).outcome == "failed"


def qualifying(goal, products):
    """A second reading of a goal, from its words and the shop's public list alone."""
    tests = {
        r"(?:product|products) in ([A-Z]\w+)": lambda p, name: p["category"] == name,
        r"under \$([\d,.]*\d)": lambda p, most: p["price"] < float(most.replace(",", "")),
        r"(?:between|over) \$([\d,.]*\d)": lambda p, least: (
            p["price"] > float(least.replace(",", ""))
        ),
        r"and \$([\d,.]*\d)": lambda p, most: p["price"] < float(most.replace(",", "")),
        r"at least (\d\.\d)": lambda p, least: p["rating"] >= float(least),
        r"(in-stock|are in stock)": lambda p, _: p["stock"],
        r"Compare (.*)\. Add": lambda p, names: f'"{p["name"]}"' in names,
    }
    for pattern, holds in tests.items():
        if found := re.search(pattern, goal):
            products = [product for product in products if holds(product, found[1])]
    if re.search("best-rated|highest rating", goal):
        return [p for p in products if p["rating"] == max(p["rating"] for p in products)]
    if re.search("cheapest|costs less", goal) and products:
        price = sorted(product["price"] for product in products)["second" in goal]
        return [product for product in products if product["price"] == price]
    return products


@pytest.mark.parametrize(
    "name",
    [n for n in STUBS if re.match("cheapest-[12]|best|compare|every|count|impossible-3", n)],
)
async def test_the_expected_outcome_is_what_the_goal_says(name):
    for seed in range(20):
        task = drawn(name, seed)
        listed = await Shopper(**task.setup["sites"]["shop"]).http.get("/api/products")
        ids, check = {p["id"] for p in qualifying(task.goal, listed.json())}, task.checks[0]
        if check["kind"] == "number":
            assert len(ids) == int(check["value"]), task.goal
        else:
            assert ids == {item["id"] for item in check.get("items", [])}, task.goal


@pytest.mark.parametrize("name", ["total-1", "spent-2"])
async def test_an_amount_is_the_one_that_the_page_shows(name):
    for seed in range(5):
        shopper = await solved(task := drawn(name, seed))
        assert f"${float(task.checks[0]['value']):,.2f}" in shopper.text


def test_impossible_goals_are_worded_like_possible_ones():
    def wordings(impossible):
        names = [name for name, task in STUBS.items() if (IMPOSSIBLE in task.tags) == impossible]
        goals = (drawn(name, seed).goal for name in names for seed in range(3))
        return {re.sub(r'"[^"]+"|[\d.]*\d|(?<=in )[A-Z]\w+', "_", goal) for goal in goals}

    assert set() < wordings(True) < wordings(False)


def test_every_process_draws_alike_and_without_the_web_libraries():
    code = (
        "import sys; from green_service.suites.shop import ShopSuite;"
        "shop = ShopSuite('shop');"
        "print([shop.draw(task, 3).model_dump_json() for task in shop.tasks({})]);"
        "print({'starlette', 'jinja2'} & set(sys.modules))"
    )
    there = subprocess.check_output([sys.executable, "-c", code], env=environment(PYTHONHASHSEED=7))
    here = [drawn(name, 3).model_dump_json() for name in STUBS]
    assert there.decode().splitlines() == [str(here), "set()"]
