"""The `shop` suite: requests on a bundled web shop, drawn afresh for each seed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from green_service.records.task import Reach, Task
from green_service.sites import site_url
from green_service.suites.shop.kinds import KINDS, tags_of
from green_service.tasks.suite import Suite

MAX_STEPS = 30


class ShopSuite(Suite):
    """One task for each wording of each kind of request. It also reads CAMEL's task file."""

    position = 20

    def tasks(self, environ: Mapping[str, str]) -> list[Task]:
        return [
            stub(f"shop.{kind}-{form}", tags_of(kind))
            for kind, (_, forms) in KINDS.items()
            for form in range(1, forms + 1)
        ]

    def draw(self, task: Task, seed: int) -> Task:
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

    def recognises(self, document: Any) -> bool:
        return isinstance(document, dict) and "ground_truth_cart" in document

    def read_file(self, document: Any, path: Path, environ: Mapping[str, str]) -> list[Task]:
        from green_service.suites.shop import camel_file

        return camel_file.read(document, path)

    def generate(
        self, count: int, seed: int, kinds: list[str], source: Path | None
    ) -> tuple[dict[str, Any], list[str]]:
        from green_service.suites.shop.catalogues import read_catalogue
        from green_service.suites.shop.generator import generate_tasks

        return generate_tasks(count, seed, kinds, read_catalogue(source) if source else None)


def stub(name: str, tags: list[str]) -> Task:
    """Returns a task on the shop, still without its goal, set-up and checks."""
    reach = Reach(origins=[site_url("shop")])
    return Task(name=name, reach=reach, max_steps=MAX_STEPS, tags=tags, site="shop")
