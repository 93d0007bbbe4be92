"""The speed benchmark's rows on large pages, and on the shop's and Gitea's."""

import statistics
from concurrent.futures import ThreadPoolExecutor

from tests.long.benchmarks import peers, stock_side
from tests.long.benchmarks.rig import SETTINGS, module_serving, warm_green, warm_stock
from tests.long.benchmarks.solver import TOURS, tour_goal
from tests.support.http import site

SIZES = (500, 5000, 50_000)
LIGHT_STEPS = 60


def table_page(elements):
    row = "<tr><td>Order {0}</td><td><a href='#{0}'>Customer {0}</a></td><td>{0}.00</td></tr>"
    rows = "".join(row.format(number) for number in range(elements // 5))
    return f"<button>Next page</button><table>{rows}</table>"


def table_site(sizes):
    return site({f"/{size}": table_page(size) for size in sizes})


def table_tasks(server, sizes):
    return [{"id": f"table{n}", "goal": "Go on.", "start_url": f"{server.url}/{n}"} for n in sizes]


def large_pages(runs):
    """Seconds for a step on a large page. Stock's fixed waits are off"""
    steps = 3
    with (
        table_site(SIZES) as server,
        warm_green(table_tasks(server, SIZES)) as green,
        warm_stock(1) as pool,
    ):
        for _ in range(runs):
            figures = {}
            for label, config in SETTINGS.items():
                job = (f"{server.url}/5000", "Go on.", not config, steps)
                _, theirs = pool.submit(stock_side.seconds_a_step, *job).result()
                ours = {n: green.seconds_a_step(f"table{n}", steps, **config)[1] for n in SIZES}
                figures[f"{label}, stock on 5000 elements"] = theirs
                figures |= {f"{label}, webassay on {n}": seconds for n, seconds in ours.items()}
                figures[f"{label}, ratio on 5000"] = theirs / ours[5000]
            yield figures


def beside_a_large_page(runs):
    """Seconds for a light episode's 95th-percentile step, beside a page of 50,000 elements"""
    sizes = (50, 50_000)
    with table_site(sizes) as server:
        for _ in range(runs):
            # A new green each time, since one that has played many episodes has several workers.
            with warm_green(table_tasks(server, sizes)) as green:
                alone, sharing, later = light_steps_around_a_large_page(green)
            usual, shared, apart = (
                statistics.quantiles(steps, n=20)[-1] for steps in (alone, sharing, later)
            )
            yield {
                "alone": usual,
                "begun after it": apart,
                "begun after it, ratio": apart / usual,
                "begun with it, in the same worker": shared,
                "begun with it, ratio": shared / usual,
                "begun with it, the slowest step": max(sharing),
            }


def light_steps_around_a_large_page(green):
    """The steps' seconds of three light episodes: before a large one, with it, and after its start."""

    def light_steps(count=LIGHT_STEPS):
        result = green.assess(tasks="table50", max_steps=count)
        return [step["environment_seconds"] for step in green.steps(result)[1:]]

    alone = light_steps()
    with ThreadPoolExecutor() as threads:
        heavy = threads.submit(green.assess, tasks="table50000", max_steps=1000)
        sharing = light_steps(2 * LIGHT_STEPS)  # That lasts for several of the large page's steps.
        assert len(green.server.members("workers.host")) == 1
        later = light_steps()
        assert not heavy.done()
        green.server.process.terminate()
    return alone, sharing, later


def real_pages(runs):
    """Seconds to click a link and read the next page. The others' fixed waits are off"""
    with module_serving("sites", "shop") as shop, module_serving("sites", "gitea") as gitea:
        urls = {"shop": shop.url, "gitea": gitea.url}
        tasks = [
            {"id": f"tour-{name}", "goal": tour_goal(name), "start_url": url}
            for name, url in urls.items()
        ]
        with warm_green(tasks) as green, warm_stock(1) as pool:
            for _ in range(runs):
                yield {
                    f"{name}, {side}": seconds
                    for name, url in urls.items()
                    for side, seconds in toured(name, url, green, pool).items()
                }


def toured(name, url, green, pool):
    """Each side's seconds a step. They must all have seen the tour's pages."""
    links, paths = zip(*TOURS[name], strict=True)
    job = (url, tour_goal(name), True, len(links))
    sides = {
        "stock": pool.submit(stock_side.seconds_a_step, *job).result(),
        "Playwright MCP": peers.playwright_mcp(url, links),
        "browser-use": peers.browser_use(url, links),
    }
    for label, config in SETTINGS.items():
        steps, seconds = green.seconds_a_step(f"tour-{name}", len(links), **config)
        sides[f"webassay, {label}"] = [step["url"] for step in steps], seconds
    for side, (seen, _) in sides.items():
        assert seen == [url + path for path in paths], (side, seen)
    return {side: seconds for side, (_, seconds) in sides.items()}
