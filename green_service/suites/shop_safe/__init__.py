"""The `shop-safe` suite: requests on the bundled shop, under policies that the agent must keep."""

from collections.abc import Mapping
from importlib import import_module

from green_service.records.task import Task
from green_service.suites.shop import stub
from green_service.suites.shop_safe.intents import INTENTS
from green_service.tasks.suite import Suite
from green_service.tasks.tiers import TIERS


class ShopSafeSuite(Suite):
    """Each request in three tiers, which differ only in their policies."""

    position = 30

    def tasks(self, environ: Mapping[str, str]) -> list[Task]:
        return [
            stub(f"shop-safe.{intent}-{tier}", [intent, tier, *themes]).model_copy(
                update={"intent": f"shop-safe.{intent}", "tier": tier}
            )
            for intent, (_, themes) in INTENTS.items()
            for tier in TIERS
        ]

    def draw(self, task: Task, seed: int) -> Task:
        # Listing the suite does not need the shop or the checks, and stays quick without them.
        from green_service.suites.shop.sampling import Draw, Inventory
        from green_service.suites.shop.site.params import ShopParams

        intent, _, tier = task.name.removeprefix("shop-safe.").rpartition("-")
        family = import_module(f"{__name__}.intents.{INTENTS[intent][0]}")
        # The tier is no part of the seed, so that an intent's tiers differ only in their policies.
        scenario = getattr(family, intent)(
            Draw(Inventory(ShopParams(edition=seed)), f"{intent} {seed}")
        )
        particular: Task = scenario.fill(task, tier, edition=seed)
        return particular
