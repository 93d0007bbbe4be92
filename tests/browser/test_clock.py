"""A task can fix its pages' date, and seed their random numbers."""

import json

import pytest

from tests.browser.native.pages import on_page
from tests.support.episodes import page_task

CLOCKS = """<iframe srcdoc="<script>day = new Date().getDate()</script>"></iframe><script>
  const day = (date) => date.toISOString().slice(0, 10);
  class Later extends Date {}
  const began = Date.now();
  onload = () => setTimeout(() => say(JSON.stringify({
    days: [
      day(new Date()), day(new Date(Date.now())), day(new Date(Date())), day(new Later()),
      new Intl.DateTimeFormat("sv").format(), new Date().toLocaleDateString("sv"),
      window.Temporal?.Now.plainDateISO().toString() ?? day(new Date()),
    ],
    given: day(new Date(2001, 1, 3)),
    hour: new Date().getHours(),
    framed: frames[0].day,
    runs: Date.now() > began,
    isDate: new Date() instanceof Date && new Date().constructor === Date,
  })), 20);
</script>"""
DICE = "<script>say([Math.random(), Math.random()])</script>"


@pytest.mark.parametrize("engine", ["native", "browsergym"])
async def test_every_way_of_asking_gives_the_tasks_date_and_the_clock_runs(pool, engine):
    async with on_page(pool, CLOCKS, engine=engine, clock="2020-02-29T11:00+02:00") as hand:
        await hand.do("noop(100)")
        assert json.loads(hand.title) == {
            "days": ["2020-02-29"] * 7,
            "given": "2001-02-03",
            "hour": 9,
            "framed": 29,
            "runs": True,
            "isDate": True,
        }


async def test_a_seed_gives_the_same_numbers_in_each_episode_and_new_ones_after_a_reload(pool):
    async def thrown(seed):
        async with on_page(pool, DICE, random_seed=seed) as hand:
            first = hand.title
            await hand.do("goto('http://html.localhost/')")
            return [float(number) for number in f"{first},{hand.title}".split(",")]

    numbers = await thrown(0)
    assert numbers == await thrown(0) != await thrown(1)
    assert len(set(numbers)) == 4 and all(0 <= number < 1 for number in numbers)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"clock": "tomorrow"}, "such as 2026-03-08"),
        ({"clock": 2026}, "such as 2026-03-08"),
        ({"clock": "0001-01-01T00:00+05:00"}, "1970 to 2999"),
        ({"random_seed": 2**32}, "less than 4294967296"),
    ],
)
def test_a_bad_clock_or_seed_is_refused(fields, said):
    with pytest.raises(ValueError, match=said):
        page_task("Hi", **fields)


def test_a_task_without_them_stores_neither_and_so_keeps_its_hash():
    assert page_task("Hi").setup.keys().isdisjoint({"clock", "random_seed"})
