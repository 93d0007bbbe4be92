"""The `shop` suite: every form of every kind of request, drawn afresh for each seed."""

from collections.abc import Mapping

from green_service.records.task import Reach, Task
from green_service.sites import site_url
from green_service.suites.shop.kinds import KINDS, tags_of

MAX_STEPS = 30


def tasks(environ: Mapping[str, str]) -> list[Task]:
    return [
        stub(f"shop.{kind}-{form}", tags_of(kind)).model_copy(update={"drawn_by": "shop"})
        for kind, (_, forms) in KINDS.items()
        for form in range(1, forms + 1)
    ]


def draw(task: Task, seed: int) -> Task:
    # Listing the suite does not need the generator, and stays quick without it.
    from green_service.suites.shop.drafts import draft_task
    from green_service.suites.shop.sampling import Inventory, UnfitDraw
    from green_service.suites.shop.site.params import ShopParams

    kind, _, form = task.name.removeprefix("shop.").rpartition("-")
    edition = seed
    while True:
        try:
            draft = draft_task(
                kind, int(form), Inventory(ShopParams(edition=edition)), f"{task.name} {seed}"
            )
        except UnfitDraw:  # In a rare edition, every category has a tie for the best rating.
            edition += 1
        else:
            return draft.fill(task, {"edition": edition})


def stub(name: str, tags: list[str]) -> Task:
    """A task on the shop, still without its goal, set-up and checks."""
    reach = Reach(origins=[site_url("shop")])
    return Task(name=name, reach=reach, max_steps=MAX_STEPS, tags=tags, site="shop")
