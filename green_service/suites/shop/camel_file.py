"""Reads a `task.json` that was written for the mock shop of CAMEL, an agent framework.

Such a file holds products, and the cart to end with.
"""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from green_service.records.task import Task
from green_service.suites.shop import replies, stub
from green_service.suites.shop.checks import ShopCart
from green_service.suites.shop.drafts import TaskDraft, items_of
from green_service.suites.shop.sampling import Basket, Inventory
from green_service.suites.shop.site.params import (
    MAX_PRODUCTS,
    Line,
    Product,
    ShopParams,
    refuse_repeats,
)
from webassay.errors import InputError, explain


class _File(BaseModel):
    products: list[Product] = Field(min_length=1, max_length=MAX_PRODUCTS)
    ground_truth_cart: list[Line] = Field(min_length=1)


def read(document: Any, path: Path) -> list[Task]:
    """Returns the file's one task. The file has no goal, so one is written from its cart."""
    try:
        file = _File.model_validate(document)
        params = ShopParams(products=file.products)
        inventory = Inventory(params)
        target = _target(file.ground_truth_cart, inventory)
    except ValueError as error:
        raise InputError(f"{explain(error)}.") from None
    draft = TaskDraft(
        goal=f"Add {inventory.describe(target)} to the cart, and nothing else. Do not check out.",
        solution=replies.change_cart(inventory, {}, target),
        checks=[ShopCart(items=items_of(target))],
    )
    task = stub(f"{path.stem}.0", ["cart"])
    task.max_steps = max(task.max_steps, 2 * len(draft.solution))
    return [draft.fill(task, params.model_dump(mode="json", exclude_defaults=True))]


def _target(lines: list[Line], inventory: Inventory) -> Basket:
    refuse_repeats("ground_truth_cart: the id", (line.id for line in lines))
    for index, line in enumerate(lines):
        if line.id not in inventory.products:
            raise ValueError(f"ground_truth_cart.{index}.id: no product has the id {line.id}")
        if line.quantity > inventory.products[line.id].limit:
            raise ValueError(f"ground_truth_cart.{index}.quantity: it is more than the stock")
    return {line.id: line.quantity for line in lines}
